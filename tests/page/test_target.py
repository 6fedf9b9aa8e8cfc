"""Choosing a target, and changing the mapping onto it."""

import json

from playwright.sync_api import expect

from tests.page.browsing import downloaded, edit, editor, in_chromium, open_sample, press, settle, switch

SCHEMA = b"""
required: [id, shop]
properties:
  id: {type: integer, description: <b>The order</b>}
  shop: {enum: [north, south]}
  weight: {type: number}
  buyer: {properties: {phone: {type: string}}}
"""


def choose_schema(page, schema):
    page.set_input_files("#target-file", {"name": "orders.yaml", "mimeType": "", "buffer": schema})


@in_chromium
def test_a_mapping_is_answered_changed_and_edited(page, served):
    open_sample(page, served, "id,weight_kg,home,work,note\n1,2.5,,w1,a\n2,3.5,h2,w2,b\n")
    choose_schema(page, SCHEMA)
    expect(page.locator("#mapping")).to_contain_text("<b>The order</b>")
    expect(page.locator("[data-state=missing] th code")).to_have_text("shop")
    edit(page, "[north, south]", "[north, south]\n        value: north")
    page.locator("[data-state=asked]").get_by_role("button", name="weight_kg").click()
    press(page, "Change: buyer.phone")
    page.locator("#sources select").nth(0).select_option("home")
    page.locator("#sources select").nth(1).select_option("work")
    expect(page.locator("#unmapped li")).to_have_text(["note"])
    expect(page.locator("#tally")).to_have_text("4 of 4 fields filled in the target")
    first = json.loads(downloaded(page, "JSON lines").splitlines()[0])
    assert first == {
        "id": 1,
        "shop": "north",
        "weight": 2.5,
        "buyer": {"phone": "w1"},
        "unmapped": {"note": "a"},
    }
    choose_schema(page, b"[]")
    expect(page.locator("#target .problem")).to_contain_text("must be a JSON Schema")
    expect(page.locator("#answers")).to_contain_text("map.buyer.phone = home or work")


@in_chromium
def test_ecs_folds_its_empty_fields_and_takes_its_answers_with_it(page, served):
    line = "<38>1 2025-01-02T03:04:05Z gate sshd 7 - - Failed password for root from 192.0.2.7 port 5000\n"
    open_sample(page, served, line * 3)
    plain = editor(page).input_value()
    press(page, "ECS")
    expect(page.locator("#preview")).to_contain_text('"source":{"ip":"192.0.2.7"')
    settle(page)
    expect(page.locator("#whole [data-label=host]")).to_have_text("gate")
    expect(page.get_by_role("columnheader", name="host object")).to_contain_text("made by a step")
    expect(page.locator("#mapping")).not_to_contain_text("destination.port")
    page.get_by_role("button", name="fields with no source").click()
    press(page, "Change: destination.port")
    page.locator("#sources select").select_option("priority")
    switch(page, "Drop unmapped").click()
    expect(page.locator("#preview")).to_contain_text('"destination":{"port":38}')
    expect(page.locator("#preview")).not_to_contain_text("unmapped")
    press(page, "None")
    expect(editor(page)).to_have_value(plain)
    expect(page.locator("#answers")).to_be_empty()

// The selected record: its text with each part coloured, and what each step does to it.

import { el } from "../dom.js";
import { state } from "../state.js";
import { counted, figure } from "../words.js";
import { card, muted, problemAt } from "./parts.js";

const COLOURS = 6;

const title = () =>
  `Record ${figure(state.row.index + 1)}${state.files.length > 1 ? ` of ${state.files[state.row.file].name}` : ""}`;

export function wholeRecord() {
  const pieces = state.record?.pieces ?? [];
  const fields = [...new Set(pieces.map((piece) => piece.field).filter(Boolean))];
  const part = (field, text) => el("mark", { class: `part-${fields.indexOf(field) % COLOURS}`, title: field }, text);
  return (
    pieces.length > 0 &&
    el(
      "div",
      { id: "whole" },
      el("h3", {}, title()),
      el(
        "pre",
        {},
        pieces.map(({ field, text }) => (field ? part(field, text) : text)),
      ),
      el(
        "div",
        { class: "row legend" },
        fields.map((field) => part(field, field)),
      ),
    )
  );
}

const change = ({ field, was, now }) =>
  el(
    "li",
    {},
    el("b", {}, field),
    " ",
    was !== null && el("del", {}, was),
    was !== null && now !== null && " → ",
    now !== null && el("ins", {}, now),
  );

function outcomeOf({ error, skipped, events, changes }) {
  if (error) return el("span", { class: "bad" }, error);
  if (skipped) return "skipped";
  if (events !== 1) return events ? `${counted(events, "event")}; the first:` : "no event comes out";
  return changes.length ? "" : "no change";
}

const step = (each) =>
  el(
    "li",
    {},
    el("b", {}, each.step === "source" ? "As read" : `${each.number}. ${each.step}`),
    " ",
    el("span", { class: "muted" }, outcomeOf(each)),
    el("ul", {}, each.changes.map(change)),
  );

export function trace() {
  const { row, record, problems } = state;
  if (!row) return card("trace", "Trace", muted("Select a row to see it step by step."));
  return card(
    "trace",
    [title(), el("span", { class: record?.outcome === "failed" ? "muted bad" : "muted" }, record?.outcome)],
    problemAt("record") ??
      el("ol", { class: `scroll ${problems.yaml ? "stale" : ""}`, tabindex: 0 }, record?.steps.map(step)),
  );
}

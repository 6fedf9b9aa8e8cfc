// The list of saved pipelines, and the view of one.

import { el } from "../dom.js";
import {
  discardDraft,
  editDraft,
  feedsOf,
  hasDraft,
  hasRecords,
  isAheadOnDisk,
  refresh,
  remove,
  saveDraft,
} from "../saved.js";
import { state } from "../state.js";
import { costsOf, effectsOf } from "../trials.js";
import { countsText, figure } from "../words.js";
import { changesIn, drift } from "./drift.js";
import { editor } from "./editor.js";
import { feedTable } from "./feeds.js";
import { alert, button, card, muted, mutedSpan, notes, problemAt, quietButton, table } from "./parts.js";
import { versions } from "./versions.js";

const CHANGES_LISTED = 4;

const refreshButton = () => quietButton("Refresh", refresh);

function news(pipeline) {
  const { name, problems } = pipeline;
  const report = state.drifts[name]?.report;
  if (problems.length) return el("span", { class: "bad" }, problems.join(" "));
  if (!report) return state.drifts[name]?.problem ?? (hasRecords(pipeline) ? "…" : "No records yet");
  return report.drifted ? notes(changesIn(report).slice(0, CHANGES_LISTED)) : "None";
}

export function savedList() {
  const rows = (state.pipelines ?? []).map((each) => [
    el("a", { href: `#pipelines/${each.name}` }, el("b", {}, each.name)),
    ...["received", "emitted", "failed", "dropped"].map((name) => figure(each.counts[name])),
    news(each),
  ]);
  return card(
    "saved",
    ["Saved pipelines", refreshButton()],
    problemAt("saved"),
    rows.length
      ? table(["Name", "Received", "Emitted", "Failed", "Dropped", "Drift"], rows)
      : state.pipelines && muted("None yet. Scrutinize a sample, then save its pipeline."),
  );
}

function feeds(name) {
  const own = feedsOf(name);
  const isSaved = state.pipelines?.some((each) => each.name === name);
  if (!own.length && !isSaved) return null;
  return card("feeds", "Feeds", own.length ? feedTable(own) : muted(`None. It takes data at POST /enrich/${name}.`));
}

function trial(name) {
  const { report, draft } = state.trial?.name === name ? state.trial : {};
  return (
    report &&
    el(
      "div",
      { id: "trial", class: draft !== state.drafts[name].draft && "stale" },
      el("h3", {}, "If you save this"),
      notes(costsOf(report)),
      effectsOf(report).map((sentence) => muted(sentence)),
    )
  );
}

function rivalOf(name) {
  const { rival } = state.drafts[name];
  return (
    rival &&
    el(
      "div",
      { id: "rival" },
      el(
        "p",
        { class: "notice" },
        rival.tag ? "It was changed on lines that you have edited. It now reads:" : "It has been deleted.",
      ),
      rival.tag && el("pre", { class: "scroll", tabindex: 0 }, rival.text),
      button(rival.tag ? "Save mine over that" : "Save mine anew", () => saveDraft(name, true)),
    )
  );
}

function text(name) {
  const isChanged = hasDraft(name);
  const maySave = isChanged || isAheadOnDisk(name);
  return card(
    "pipeline",
    ["Pipeline", mutedSpan(isChanged ? "not saved" : "as saved")],
    isAheadOnDisk(name) &&
      el(
        "p",
        { class: "notice" },
        "Its file has been edited, and an earlier version still runs. Save to run this text.",
      ),
    editor(state.drafts[name].draft, state.problems.draft, (draft) => editDraft(name, draft)),
    el(
      "div",
      { class: "row" },
      button("Save", () => saveDraft(name), { class: "primary", "aria-disabled": !maySave }),
      isChanged && button("Take back my edits", () => confirm("Take back all your edits?") && discardDraft(name)),
      button("Delete", () => remove(name), { class: "bad" }),
    ),
    problemAt("delete"),
    isChanged && rivalOf(name),
    maySave && trial(name),
  );
}

export function savedPipeline(name) {
  const listed = state.pipelines?.find((each) => each.name === name);
  const isGone = state.pipelines && !listed && !state.drafts[name];
  const cure = state.versions?.length ? "Restore a version." : "Scrutinize a sample, and save it under this name.";
  return [
    el(
      "section",
      { id: "opened", class: "card" },
      el("a", { href: "#" }, state.files.length ? "← Back to the sample" : "← Back"),
      el("h2", { id: "summary" }, name, refreshButton()),
      listed && el("p", { id: "counts" }, countsText(listed.counts), listed.stateful && " · it keeps state"),
      isGone && alert([`There is no saved pipeline ${name}. ${cure}`]),
      listed?.problems.length > 0 && alert(listed.problems),
      problemAt("saved"),
    ),
    feeds(name),
    el(
      "div",
      { class: "pair" },
      state.drafts[name] && text(name),
      el("div", { class: "stack" }, listed && drift(listed), versions(name)),
    ),
  ];
}

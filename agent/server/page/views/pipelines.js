// The list of saved pipelines, and the view of one.

import { el } from "../dom.js";
import { discardDraft, editDraft, hasDraft, refresh, remove, saveDraft } from "../saved.js";
import { state } from "../state.js";
import { countsText, figure } from "../words.js";
import { changesIn, drift } from "./drift.js";
import { editor } from "./editor.js";
import { alert, button, card, muted, notes, problemAt, table } from "./parts.js";

const CHANGES_LISTED = 4;

const refreshButton = () => button("Refresh", refresh, { class: "quiet" });

function news({ name, problems, counts }) {
  const report = state.drifts[name]?.report;
  if (problems.length) return el("span", { class: "bad" }, problems.join(" "));
  if (!report) return state.drifts[name]?.problem ?? (counts.received ? "…" : "No records yet");
  return report.drifted ? notes(changesIn(report).slice(0, CHANGES_LISTED)) : "None";
}

export function savedList() {
  const rows = (state.pipelines ?? []).map((each) => [
    el("a", { href: `#pipelines/${each.name}` }, el("b", {}, each.name)),
    ...Object.values(each.counts).map(figure),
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

function feedState({ problems, last_error: last }) {
  if (Object.keys(problems).length) return el("span", { class: "bad" }, Object.values(problems).join(" "));
  return ["Flowing", last && muted(`Last error, ${new Date(last.time).toLocaleString()}: ${last.message}`)];
}

function feeds(name) {
  const rows = state.status.feeds
    .filter((feed) => feed.pipeline === name)
    .map((feed) => [
      el("b", {}, feed.name),
      [
        ["From", feed.input],
        ["To", feed.output],
        ["Failures to", feed.errors],
      ].map(([word, place]) => el("div", {}, `${word} `, el("code", {}, place))),
      `${countsText(feed.counts)} · ${figure(feed.backlog)} waiting`,
      feedState(feed),
    ]);
  return card(
    "feeds",
    "Feeds",
    rows.length
      ? table(["Name", "Ends", "Records", "State"], rows)
      : muted(`None. It takes data at POST /enrich/${name}.`),
  );
}

function failures(name, counts) {
  const report = state.drifts[name]?.report;
  const rows = report?.failures.map((each) => [figure(each.count), each.step, report.reasons[each.step]]) ?? [];
  return card(
    "failures",
    "Failures",
    rows.length > 0 && table(["Records", "At", "A recent reason"], rows),
    muted(counts.failed ? "The records themselves went back to their senders, or to each feed's failures." : "None."),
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
  return card(
    "pipeline",
    ["Pipeline", el("span", { class: "muted" }, isChanged ? "not saved" : "as saved")],
    editor(state.drafts[name].draft, state.problems.draft, (draft) => editDraft(name, draft)),
    el(
      "div",
      { class: "row" },
      button("Save", () => saveDraft(name), { class: "primary", "aria-disabled": !isChanged }),
      isChanged && button("Take back my edits", () => confirm("Take back all your edits?") && discardDraft(name)),
      button("Delete", () => remove(name), { class: "bad" }),
    ),
    problemAt("delete"),
    isChanged && rivalOf(name),
  );
}

export function savedPipeline(name) {
  const listed = state.pipelines?.find((each) => each.name === name);
  const isGone = state.pipelines && !listed;
  return [
    el(
      "section",
      { id: "opened", class: "card" },
      el("a", { href: "#" }, state.files.length ? "← Back to the sample" : "← Back"),
      el("h2", { id: "summary" }, name, refreshButton()),
      listed && el("p", { id: "counts" }, countsText(listed.counts), listed.stateful && " · it keeps state"),
      alert(isGone ? [`There is no saved pipeline ${name}.`] : listed?.problems.length ? listed.problems : undefined),
      problemAt("saved"),
    ),
    el(
      "div",
      { class: "pair" },
      state.drafts[name] && text(name),
      listed && el("div", { class: "stack" }, drift(name, listed.counts.received > 0), failures(name, listed.counts)),
    ),
    listed && feeds(name),
  ];
}

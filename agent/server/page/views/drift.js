// How a saved pipeline's feed has changed, and the revision for that.

import { el } from "../dom.js";
import { answerDrift, hasRecords, isAheadOnDisk, refresh, takeRevision } from "../saved.js";
import { state } from "../state.js";
import { asText, counted, figure, percent } from "../words.js";
import { button, card, difference, muted, notes, problemAt, quietButton } from "./parts.js";

export const changesIn = (drift) => [
  ...drift.source.map((each) => `The ${each.key} was ${asText(each.was)}, and is now ${asText(each.now)}`),
  ...drift.renamed.map((each) => `${each.field} is now called ${each.now}`),
  ...drift.new.map((each) => `${each.field} is new`),
  ...drift.missing.map((each) => `${each.field} is missing`),
  ...drift.retyped.map(
    (each) =>
      `${each.field} ${each.was === each.now ? "has values in another form" : `was ${each.was}, and has ${each.now} values`}`,
  ),
  ...drift.nulls.map((each) => `${each.field} went from ${percent(each.was)} to ${percent(each.now)} null`),
  ...drift.templates.map((each) => `A new template: ${each.template}`),
  ...drift.failures.flatMap(({ step, reasons }) =>
    reasons.map(({ count, reason }) => `${counted(count, "record")} failed at ${step}: ${reason}`),
  ),
  ...(drift.caught ? [`A try caught ${counted(drift.caught, "failure")}`] : []),
];

const unmended = ({ retyped, missing, proof }) => [
  ...retyped.filter((each) => !each.revised).map((each) => `The ${each.now} values of ${each.field}`),
  ...missing.map((each) => `That ${each.field} is missing`),
  ...(proof.failed_after
    ? [`${figure(proof.failed_after)} of the ${counted(proof.records, "kept record")} would still fail`]
    : []),
];

function questions(name, { report, answers }) {
  const asked = report.questions.map(({ text, choices }) =>
    el(
      "div",
      { key: text, class: "card question" },
      el("h2", {}, text),
      el(
        "div",
        { class: "row" },
        choices
          .filter(({ query }) => Object.keys(query).length)
          .map(({ label, query }) => button(label, () => answerDrift(name, query))),
      ),
    ),
  );
  const given = Object.entries(answers).map((pair) => pair.join(" = "));
  return [
    asked,
    given.length > 0 &&
      muted(
        `With ${given.join(", ")}.`,
        quietButton("Take back the answers", () => answerDrift(name, null)),
      ),
  ];
}

function revision(name, report) {
  const left = unmended(report);
  const isAnswering = Boolean(state.running.saved);
  return [
    el("h3", {}, report.difference.length ? "The revision" : "No revision would change anything"),
    notes(report.edits),
    report.difference.length > 0 && difference(report.difference, { id: "difference" }),
    left.length > 0 && el("div", { id: "unmended" }, el("h3", {}, "What it does not mend"), notes(left)),
    isAheadOnDisk(name) &&
      el(
        "p",
        { class: "notice" },
        "The pipeline's file has an edit that does not run yet, and that this revision lacks. ",
        el("a", { href: `#pipelines/${name}` }, "Save that edit, or restore the version that runs."),
      ),
    report.difference.length > 0 &&
      !isAheadOnDisk(name) &&
      button("Take the revision", () => isAnswering || takeRevision(name), {
        class: "primary",
        "aria-disabled": isAnswering,
      }),
    problemAt("revision"),
  ];
}

export function drift(pipeline) {
  const { name } = pipeline;
  const found = state.drifts[name];
  const body = () => {
    if (!found) return muted(hasRecords(pipeline) ? "Looking…" : "No records yet.");
    if (found.problem) return problemAt(`drift of ${name}`);
    const { drifted, received } = found.report;
    if (!drifted) return muted(received ? `None in ${counted(received, "record")}.` : "No records since it was saved.");
    return [notes(changesIn(found.report)), questions(name, found), revision(name, found.report)];
  };
  return card("drift", ["Drift", !state.opened && quietButton("Refresh", refresh)], body());
}

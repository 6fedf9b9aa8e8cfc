// How the sample is read, with each setting open to correction.

import { hasAnswers, isIdle, wanted } from "../answers.js";
import { el } from "../dom.js";
import { answer, isEdited, reset } from "../sample.js";
import { state } from "../state.js";
import { asText } from "../words.js";
import { everyColumn } from "./column.js";
import { button, notes, problemAt, quietButton, setting, table } from "./parts.js";
import { filesTable } from "./series.js";

const FILES_NAMED = 3;

function written(key, value) {
  if (Array.isArray(value)) return value.join(key.name === "record_path" ? "/" : ",");
  return { "\t": "tab", " ": "space" }[value] ?? String(value ?? key.choices[0] ?? "");
}

const keysOf = (format) => state.formats.find(({ name }) => name === format)?.keys;
const everyKey = () => state.formats.flatMap((format) => format.keys);

const withTitles = (sentence) =>
  sentence.replace(
    /^source: (\w+):/,
    (whole, name) => `${everyKey().find((key) => key.name === name)?.title ?? name}:`,
  );
const sourceIn = (text) => text.match(/^source:.*(\n .*)*/m)?.[0];

// A key that the format lacks goes with it.
function set(name, value) {
  const isForeign = (key) => name === "format" && !keysOf(value).some((own) => own.name === key.name);
  const gone = everyKey().filter(isForeign);
  answer("source", { ...Object.fromEntries(gone.map((key) => [key.name, null])), [name]: value });
}

function keySetting(key, query) {
  const offered = state.report?.source_choices[key.name];
  const choices = offered
    ? offered.values.map((name) => [name, name === "*" ? "All that are alike" : name])
    : key.choices;
  const value = query.get(key.name) ?? offered?.chosen ?? written(key, state.report?.source[key.name]);
  return setting(key.title, value, (given) => set(key.name, given), { choices, title: key.description });
}

function settings(query) {
  const isShared = ({ name }) => state.formats.every(({ keys }) => keys.some((key) => key.name === name));
  const keys = (
    keysOf(query.get("format") ?? state.report?.source.format) ??
    state.formats[0]?.keys.filter(isShared) ??
    []
  ).filter((key) => key.title);
  const isAChoice = (key) => state.report?.source_choices[key.name]?.values.length > 2;
  const fields = (some) =>
    some.length > 0 &&
    el(
      "div",
      { class: "fields" },
      some.map((key) => keySetting(key, query)),
    );
  return [
    fields(keys.filter(isAChoice)),
    problemAt("source", withTitles),
    el(
      "details",
      { id: "reading", ...(!state.report && { open: true }) },
      el("summary", {}, "Correct how it is read"),
      fields(keys.filter((key) => !isAChoice(key))),
      scores(state.report?.readings ?? []),
    ),
  ];
}

function scores(readings) {
  if (!readings.length) return null;
  const terms = Object.keys(readings[0].terms).map((term) => term.replace("_", " "));
  const rows = readings.map((each) => [
    each.summary,
    ...[each.score, ...Object.values(each.terms)].map((n) => (+asText(n)).toFixed(2)),
  ]);
  return el("div", { id: "scores" }, table(["Reading", "score", ...terms], rows));
}

function givenAnswers(query) {
  const chips = [...query]
    .filter(([name]) => name !== "apply" && name !== "skip")
    .map(([name, value]) =>
      button(`${name} = ${value} ✕`, () => answer("answers", { [name]: null }), {
        class: isIdle(name) ? "chip idle" : "chip",
        "aria-label": `Undo ${name} = ${value}`,
      }),
    );
  const canReset = hasAnswers() || isEdited();
  return el("div", { id: "answers", class: "row", tabindex: -1 }, chips, canReset && quietButton("Reset all", reset));
}

const inWords = ([name, value]) => (name === "apply" ? value.replace(/[:_]/g, " ") : `${name} = ${value}`);

function waitingAnswers({ idle, otherSheets }) {
  const notice = (id, lead, items) =>
    items.length > 0 && el("p", { id, class: "notice", role: "status" }, `${lead}: ${items.join(", ")}.`);
  return [
    notice("idle", "These do not fit the sample as it is read now, and are left out until they do", idle.map(inWords)),
    notice("other-sheets", "Your answers about other sheets are kept for when you go back", [...otherSheets.keys()]),
  ];
}

export function source() {
  const { report, files } = state;
  const query = wanted();
  const assumptions = everyColumn(report?.columns ?? []).map((column) => column.assumption);
  const names =
    files
      .slice(0, FILES_NAMED)
      .map((file) => file.name)
      .join(", ") + (files.length > FILES_NAMED ? ", …" : "");
  return el(
    "section",
    { id: "found", class: "card", tabindex: -1, "aria-labelledby": "summary" },
    el("p", { id: "sample-name", class: "muted" }, names),
    el(
      "h2",
      { id: "summary", "aria-live": "polite" },
      report?.summary ?? (state.pending.length ? "Reading…" : "This sample could not be read."),
    ),
    notes([...new Set([...(report?.warnings ?? []), ...assumptions.filter(Boolean)])]),
    filesTable(state),
    givenAnswers(query),
    problemAt("answers"),
    waitingAnswers(state),
    report &&
      sourceIn(state.text) !== sourceIn(report.pipeline_yaml) &&
      el(
        "p",
        { class: "notice" },
        "You have edited the pipeline's source. This is the suggested one; the rows below follow yours.",
      ),
    (report || !state.pending.length || query.size > 0) && settings(query),
  );
}

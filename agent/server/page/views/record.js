// One record, from a reply of `/preview/record`: its text with each part named, and what each step does to it.

import { el } from "../dom.js";
import { counted, hasInIt } from "../words.js";
import { mutedSpan } from "./parts.js";

const COLOURS = 6;
const KEPT_AT_AN_END = 3; // of a long list
const FEWEST_FOLDED = 6;
const LONGEST_OPTIONS = 90; // characters

// A part that others have cut up is named once.
export function recordParts({ pieces }) {
  const fields = [...new Set(pieces.map((piece) => piece.field).filter(Boolean))];
  const part = ({ field, text }, place) => {
    const isFirst = pieces.findIndex((piece) => piece.field === field) === place;
    const look = { class: `part-${fields.indexOf(field) % COLOURS}`, title: field, "data-label": isFirst && field };
    return el("mark", look, text);
  };
  return el(
    "pre",
    { class: "parts" },
    pieces.map((piece, place) => (piece.field ? part(piece, place) : piece.text)),
  );
}

// The items of a list, with the middle of a long one behind a summary.
function folded(items, noun) {
  const middle = items.slice(KEPT_AT_AN_END, -KEPT_AT_AN_END);
  if (middle.length < FEWEST_FOLDED) return items;
  const more = el("details", {}, el("summary", {}, counted(middle.length, `more ${noun}`)), el("ol", {}, middle));
  return [items.slice(0, KEPT_AT_AN_END), el("li", { key: "more" }, more), items.slice(-KEPT_AT_AN_END)];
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
  if (events === null) return "not shown, as a mask follows";
  if (events !== 1) return events ? `${counted(events, "event")}; the first:` : "no event comes out";
  return changes.length ? "" : "no change";
}

function options(text) {
  if (text.length <= LONGEST_OPTIONS) return text && el("div", { class: "options" }, text);
  return el("details", { class: "options" }, el("summary", {}, text.slice(0, LONGEST_OPTIONS)), text);
}

const step = (each, changes) =>
  el(
    "li",
    {},
    el("b", {}, each.step === "source" ? "As read" : `${each.number}. ${each.step}`),
    " ",
    mutedSpan(outcomeOf(each)),
    options(each.options),
    el("ul", {}, folded(changes.map(change), "field")),
  );

// `search` narrows the list to the fields with that in their names. A step that fails, drops or multiplies always shows.
export function recordSteps({ steps }, search = "") {
  const [items, usual] = [[], []];
  for (const each of steps) {
    const changes = each.changes.filter(({ field }) => hasInIt(field, search));
    if (each.error || (each.events ?? 1) !== 1) items.push(folded(usual.splice(0), "step"), step(each, changes));
    else if (changes.length || !search.trim()) usual.push(step(each, changes));
  }
  return el("ol", { class: "steps" }, items, folded(usual, "step"));
}

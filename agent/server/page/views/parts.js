// The pieces that several views are made of.

import { el } from "../dom.js";
import { canTryAgain, state, tryAgain } from "../state.js";

export const card = (id, title, ...content) =>
  el(
    "section",
    { id, class: "card", tabindex: -1, "aria-labelledby": `${id}-title` },
    el("h2", { id: `${id}-title` }, title),
    content,
  );

export const muted = (...content) => el("p", { class: "muted" }, content);
export const mutedSpan = (...content) => el("span", { class: "muted" }, content);
export const button = (label, onclick, more = {}) =>
  el("button", { type: "button", key: label, onclick, ...more }, label);
export const quietButton = (label, onclick, more = {}) => button(label, onclick, { class: "quiet", ...more });
export const notes = (sentences) =>
  sentences.length > 0 &&
  el(
    "ul",
    { class: "notes" },
    sentences.map((text) => el("li", {}, text)),
  );
export const retryButton = (sentences) => canTryAgain(sentences) && button("Try again", () => tryAgain(sentences));
export const alert = (sentences, reworded = (sentence) => sentence) =>
  sentences &&
  el(
    "p",
    { key: "problem", class: "problem", role: "alert" },
    sentences.map(reworded).join("\n"),
    retryButton(sentences),
  );
export const problemAt = (place, reworded) => alert(state.problems[place], reworded);

const LINES = { "+": "added", "-": "removed", "@": "muted" };

// Shows the lines of a unified diff.
export const difference = (lines, more = {}) =>
  el(
    "pre",
    { class: "difference scroll", tabindex: 0, ...more },
    lines.map((line) => el("div", { class: LINES[line[0]] }, line.startsWith("@") ? "⋯" : line)),
  );

// A panel beside a grid or a list. Closing it, also by Escape, takes the focus back to what it was about.
export function panel(id, title, close, ...content) {
  const leave = () => {
    document.querySelector(`[aria-controls="${id}"][tabindex="0"]`)?.focus();
    close();
  };
  return el(
    "aside",
    {
      id,
      class: "panel",
      tabindex: -1,
      "aria-labelledby": `${id}-title`,
      onkeydown: ({ key }) => {
        if (key === "Escape") leave();
      },
    },
    el("div", { class: "row spread" }, el("h3", { id: `${id}-title` }, title), quietButton("Close", leave)),
    content,
  );
}

export function table(headings, rows) {
  const head = el(
    "tr",
    {},
    headings.map((text) => el("th", { scope: "col" }, text)),
  );
  const body = rows.map((cells) =>
    el(
      "tr",
      {},
      cells.map((cell, place) => el("td", { "data-heading": headings[place] }, cell)),
    ),
  );
  return el("div", { class: "scroll" }, el("table", { class: "list" }, el("thead", {}, head), el("tbody", {}, body)));
}

// A list if there are `choices`, each a value or a pair of a value and its label; and else a box to type in.
export function setting(label, value, onchange, { choices = [], ...more } = {}) {
  const options = choices
    .map((choice) => [choice].flat())
    .map(([own, text = own]) => el("option", { key: own, value: own }, text));
  const properties = { ...more, value, onchange: (event) => onchange(event.target.value) };
  return el(
    "label",
    { key: label },
    el("span", {}, label),
    el(choices.length ? "select" : "input", properties, options),
  );
}

// Scrolls to an element once it is drawn. After a click, drawing waits for a timer, so the next frame is too early.
export const bringIntoView = (id, takesTheFocus = false) =>
  setTimeout(() => {
    const element = document.getElementById(id);
    element?.scrollIntoView({ block: "nearest" });
    if (takesTheFocus) element?.focus({ preventScroll: true });
  });

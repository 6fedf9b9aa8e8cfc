// Where a sample comes in.

import { call } from "../api.js";
import { el } from "../dom.js";
import { open } from "../sample.js";
import { state, update } from "../state.js";
import { button, mutedSpan, problemAt, quietButton } from "./parts.js";

const EXAMPLES = {
  "a bank export": "bank-export.csv",
  "a log with stack traces": "orders.log",
  "a nested feed": "firewall.jsonl",
  parcels: "parcels.csv",
};

const example = async (name) => [new File([(await call(`/static/examples/${name}`, { isFile: true })).blob], name)];

function chosen({ target }) {
  const files = [...target.files];
  if (files.length) open(() => files);
  target.value = "";
}

function pasted(event) {
  event.preventDefault();
  const file = new File([event.target.elements.pasted.value], "pasted.txt");
  open(() => [file]);
}

function togglePasting() {
  update({ isPasting: !state.isPasting });
  requestAnimationFrame(() => document.getElementById("pasted")?.focus());
}

export const intake = () =>
  el(
    "section",
    {
      id: "intake",
      class: `${state.files.length ? "small" : ""} ${state.isDropping ? "dropping" : ""}`,
      "aria-label": "Intake",
    },
    el("h2", {}, "What is in this feed?"),
    el(
      "p",
      { class: "lead" },
      "Drop a sample anywhere on this page: a file, several, or a folder. " +
        "You get its columns, their types and meanings, and a pipeline that has already run on it.",
    ),
    el(
      "div",
      { class: "row" },
      button("Choose files", () => document.getElementById("file").click(), { class: "primary" }),
      el("input", { id: "file", type: "file", multiple: true, hidden: true, onchange: chosen }),
      button("Paste text", togglePasting, { "aria-expanded": state.isPasting }),
      mutedSpan("or try"),
      Object.entries(EXAMPLES).map(([label, name]) => quietButton(label, () => open(() => example(name)))),
    ),
    el(
      "form",
      { id: "pasting", hidden: !state.isPasting, onsubmit: pasted },
      el("textarea", { id: "pasted", rows: 6, "aria-label": "Sample", spellcheck: "false", required: true }),
      el("button", { class: "primary" }, "Scrutinize"),
    ),
    problemAt("intake"),
  );

// The mapping in two columns: each field of the target, beside the sample's fields that fill it.

import { el, remembering } from "../dom.js";
import { answer } from "../sample.js";
import { state, update } from "../state.js";
import { constantOf, isAnswered, setSources, wantedSources } from "../target.js";
import { asText, shortened } from "../words.js";
import { everyColumn } from "./column.js";
import { bringIntoView, button, muted, mutedSpan, problemAt, quietButton, setting } from "./parts.js";

const LONGEST_EXAMPLE = 60; // characters

export const isFilled = (field) => field.sources.length > 0 || field.state === "matched" || constantOf(field) !== null;
export const isMissing = (field) => field.required && !isFilled(field);
export const isEmpty = (field) => field.state === "none" && !field.required && !isFilled(field);

// The commonest value of each field of the sample.
const examplesIn = remembering(({ columns }) => {
  const filled = everyColumn(columns).filter(({ top }) => top.length);
  return new Map(filled.map(({ field, top }) => [field, shortened(asText(top[0].value), LONGEST_EXAMPLE)]));
});

const described = (field) => [
  el("code", {}, field.field),
  " ",
  el(
    "span",
    { class: "tags" },
    mutedSpan(field.type),
    field.required && el("span", { class: isMissing(field) ? "bad" : "muted" }, "required"),
  ),
  field.description && muted(field.description),
];

function sources(field) {
  const [examples, constant] = [examplesIn(state.report), constantOf(field)];
  const source = (name, place) =>
    el(
      "p",
      {},
      place > 0 && "or else ",
      el("code", {}, name),
      examples.has(name) && mutedSpan(` such as ${examples.get(name)}`),
    );
  return [
    field.sources.map(source),
    constant !== null && el("p", {}, "Your value in the pipeline: ", el("code", {}, asText(constant))),
    isMissing(field) && el("p", { class: "bad" }, "No source, and it is required."),
    !field.required && !isFilled(field) && muted(field.state === "asked" ? "No source yet" : "No source"),
    field.why && muted(`Why: ${field.why}`),
  ];
}

// The choice goes once it is made, so the row's own button takes the focus.
function question(field, focusRow) {
  const asked = state.report.questions.find(({ choices }) => `map.${field.field}` in (choices[0]?.query ?? {}));
  const choice = ({ label, query }) =>
    button(label, () => {
      focusRow();
      answer(`field ${field.field}`, query);
    });
  return (
    asked &&
    el(
      "div",
      { class: "row", role: "group", "aria-label": asked.text },
      el("b", { class: "asked" }, asked.text),
      asked.choices.map(choice),
    )
  );
}

// A list for each source, and one for a further source. Only one row has them, as a log has hundreds of fields.
function lists(field) {
  const chosen = wantedSources(field);
  const list = (name, place) => {
    const offered = new Set([...state.report.target.columns, name || []].flat());
    const others = [...offered].filter((each) => each === name || !chosen.includes(each));
    return setting(
      place ? `Source ${place + 1}, for records that lack those before` : "Source",
      name,
      (value) => setSources(field, chosen.toSpliced(place, 1, value)),
      { choices: [["", "no column"], ...others] },
    );
  };
  const isLeftEmpty = field.state === "answered" && !chosen.length;
  return el(
    "div",
    { id: "sources", role: "group", tabindex: -1, "aria-label": `Sources of ${field.field}` },
    el("div", { class: "fields" }, [...chosen, ""].map(list)),
    !isLeftEmpty && quietButton("Leave it empty", () => setSources(field, [])),
    isAnswered(field) && quietButton("Undo my answer", () => setSources(field, null)),
  );
}

function row(field) {
  const id = `change-${encodeURIComponent(field.field)}`;
  const isOpen = state.changedField === field.field;
  const focusRow = () => document.getElementById(id).focus({ preventScroll: true });
  const toggle = () => {
    focusRow();
    update({ changedField: isOpen ? null : field.field });
    if (!isOpen) bringIntoView("sources");
  };
  const onkeydown = ({ key }) => {
    if (isOpen && key === "Escape") toggle();
  };
  const label = isOpen ? "Done" : "Change";
  return el(
    "tr",
    {
      key: field.field,
      "data-state": field.state !== "asked" && isMissing(field) ? "missing" : field.state,
      onkeydown,
    },
    el("th", { scope: "row" }, described(field)),
    el(
      "td",
      {},
      el(
        "div",
        { class: "filled" },
        el("div", {}, sources(field)),
        quietButton(label, toggle, {
          id,
          "aria-label": `${label}: ${field.field}`,
          "aria-expanded": isOpen,
        }),
      ),
      isOpen && lists(field),
      question(field, focusRow),
      problemAt(`field ${field.field}`),
    ),
  );
}

export function mappingTable(fields) {
  const headings = ["Field of the target", "From the sample"].map((text) => el("th", { scope: "col" }, text));
  return el(
    "table",
    { id: "mapping", class: "list", "aria-label": "Mapping", hidden: !fields.length },
    el("thead", {}, el("tr", {}, headings)),
    el("tbody", {}, fields.map(row)),
  );
}

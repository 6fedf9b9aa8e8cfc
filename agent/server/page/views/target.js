// Choosing a target, and how the sample maps onto it as a whole.

import { el } from "../dom.js";
import { indentedLike, mapStepIn } from "../merge.js";
import { targetAfter } from "../sample.js";
import { state, update } from "../state.js";
import { chooseTarget } from "../target.js";
import { counted, figure } from "../words.js";
import { isEmpty, isFilled, isMissing, mappingTable } from "./mapping.js";
import { button, card, muted, mutedSpan, problemAt, quietButton } from "./parts.js";

const FEWEST_FOLDED = 8;
const UNMAPPED_LISTED = 24;

function fileChosen({ target: input }) {
  if (input.files.length) chooseTarget(input.files[0]);
  input.value = "";
}

function chooser() {
  const chosen = targetAfter(state.pending);
  const named = (label, name, title) =>
    button(label, () => chooseTarget(name), { "aria-pressed": chosen === name, title });
  return el(
    "div",
    { id: "targets", class: "row", role: "group", "aria-label": "Target" },
    named("None", null),
    named("ECS", "ecs", "The Elastic Common Schema, for logs"),
    button(
      chosen instanceof File ? `JSON Schema: ${chosen.name}` : "JSON Schema file…",
      () => document.getElementById("target-file").click(),
      { key: "file", "aria-pressed": chosen instanceof File },
    ),
    el("input", { id: "target-file", type: "file", hidden: true, onchange: fileChosen }),
    mutedSpan("For a database's table, give its URL to --target on the command line."),
  );
}

function tally({ name, fields }) {
  const count = (test) => fields.filter(test).length;
  const [filled, asked, missing] = [isFilled, (field) => field.state === "asked", isMissing].map(count);
  const failed = state.result?.counts.failed;
  return el(
    "p",
    { id: "tally", role: "status" },
    `${figure(filled)} of ${counted(fields.length, "field")} filled in ${name}`,
    asked > 0 && [" · ", el("b", { class: "asked" }, `${figure(asked)} in doubt`)],
    missing > 0 && [" · ", el("b", { class: "bad" }, `${figure(missing)} required with no source`)],
    failed > 0 && [" · ", el("b", { class: "bad" }, counted(failed, "failed record"))],
  );
}

function difference({ report, text }) {
  const written = mapStepIn(text);
  if (written && written === mapStepIn(indentedLike(text, report.pipeline_yaml))) return null;
  const sentence = written
    ? "You have edited the pipeline's map step. This is the suggested one; the rows below follow yours."
    : "The pipeline has no map step, so this mapping is not applied. Switch it on under Suggestions.";
  return el("p", { class: "notice" }, sentence);
}

function unmapped(names) {
  if (!names.length) return muted("Every field of the sample has a place in the target.");
  const isDropped = state.report.suggestions.some(({ id, applied }) => id === "drop:unmapped" && applied);
  return el(
    "details",
    { id: "unmapped", open: names.length <= UNMAPPED_LISTED },
    el("summary", {}, `${isDropped ? "Dropped with" : "Kept under"} unmapped: ${counted(names.length, "field")}`),
    el(
      "ul",
      { class: "row" },
      names.map((name) => el("li", {}, el("code", {}, name))),
    ),
  );
}

function mapping(target) {
  const { areEmptyFieldsShown: isOpen, changedField } = state;
  const empty = target.fields.filter(isEmpty).length;
  const isFoldable = empty >= FEWEST_FOLDED;
  const isShown = (field) => isOpen || !isFoldable || !isEmpty(field) || field.field === changedField;
  return [
    tally(target),
    difference(state),
    isFoldable &&
      quietButton(
        `${isOpen ? "Hide" : "Show"} the ${counted(empty, "field")} with no source`,
        () => update({ areEmptyFieldsShown: !isOpen }),
        { key: "fold", "aria-expanded": isOpen, "aria-controls": "mapping" },
      ),
    mappingTable(target.fields.filter(isShown)),
    unmapped(target.unmapped),
  ];
}

export const target = () =>
  card(
    "target",
    ["Target", mutedSpan("The fields that the events should have.")],
    chooser(),
    problemAt("target"),
    state.report.target && mapping(state.report.target),
  );

// The switches. A switch is on only if its step stands in the editor just as it was suggested, or is about to.

import { el, remembering } from "../dom.js";
import { indentedLike, piecesOf } from "../merge.js";
import { isEdited, toggle } from "../sample.js";
import { state } from "../state.js";
import { card, muted, problemAt } from "./parts.js";

const stepsIn = (text) => piecesOf(text.slice(text.search(/^steps:/m))).filter((piece) => /^\s*- /.test(piece));

// The applied suggestions are the suggested pipeline's steps, in their order.
const stillWritten = remembering(({ suggestions, pipeline_yaml: suggested }, text) => {
  const [own, written] = [stepsIn(indentedLike(text, suggested)), new Set(stepsIn(text))];
  return new Set(suggestions.filter((each) => each.applied).filter((_, place) => written.has(own[place])));
});

// A step's kind and first field, which stay the same when its options are edited.
function subject(step) {
  const [[kind, options]] = Object.entries(step);
  if (kind === "map") return kind;
  return JSON.stringify([
    kind,
    options?.as,
    [options?.field ?? options?.fields ?? Object.keys(options?.tokenizers ?? {})].flat()[0],
  ]);
}

function item(suggestion) {
  const wish = state.pending.findLast((each) => each.id === suggestion.id);
  const isOn = wish?.isOn ?? stillWritten(state.report, state.text).has(suggestion);
  const isByHand =
    !wish &&
    !isOn &&
    isEdited() &&
    !state.running.report &&
    !state.running.rows &&
    Boolean(state.result?.steps.some((step) => subject(step) === subject(suggestion.step)));
  const onchange = (event) => toggle(suggestion, event.target.checked);
  return el(
    "li",
    { key: suggestion.id },
    el(
      "label",
      {},
      el("input", { type: "checkbox", role: "switch", checked: isOn, disabled: isByHand, onchange }),
      el("span", {}, suggestion.text, isByHand && el("b", {}, " (your own version is in the pipeline)")),
    ),
  );
}

export function suggestions() {
  const offered = state.report.suggestions;
  return card(
    "switches",
    "Suggestions",
    problemAt("suggestions"),
    offered.length ? el("ul", { id: "suggestions" }, offered.map(item)) : muted("Nothing needs converting."),
  );
}

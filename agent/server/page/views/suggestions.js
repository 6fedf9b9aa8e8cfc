// The switches. Each shows whether its step is in the editor's pipeline, or is about to be.

import { el } from "../dom.js";
import { isEdited, toggle } from "../sample.js";
import { state } from "../state.js";
import { card, muted, problemAt } from "./parts.js";

const sorted = (key, value) => (value?.constructor === Object ? Object.fromEntries(Object.entries(value).sort()) : value);

// A step on one field is still the same with other options. Any other, such as a mask, must be just as suggested.
function identity(step) {
  const [[kind, options]] = Object.entries(step);
  return JSON.stringify([kind, options?.field ? [options.field, options.as] : options], sorted);
}

export function suggestions() {
  // Steps that were read before the latest report would show its switches as they were.
  const written = isEdited() && state.result?.report === state.report && new Set(state.result.steps.map(identity));
  const isOn = ({ id, step, applied }) =>
    state.pending.findLast((each) => each.id === id)?.isOn ?? (written ? written.has(identity(step)) : applied);
  const item = (suggestion) => el("li", { key: suggestion.id }, el("label", {},
    el("input", { type: "checkbox", role: "switch", checked: isOn(suggestion), onchange: (event) => toggle(suggestion, event.target.checked) }),
    el("span", {}, suggestion.text)));
  const { suggestions } = state.report;
  return card("switches", "Suggestions",
    problemAt("suggestions"),
    suggestions.length ? el("ul", { id: "suggestions" }, suggestions.map(item)) : muted("Nothing needs converting."));
}

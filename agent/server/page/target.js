// The sample's target, and the answers that say which columns fill its fields.

import { wanted } from "./answers.js";
import { copiesOf } from "./files.js";
import { answer, change, targetAfter } from "./sample.js";
import { latest, state, update } from "./state.js";

const OR = " or ";
const ITS_SWITCHES = ["map", "drop:unmapped"];

const isAboutTheTarget = ([name, value]) =>
  name.startsWith("map.") || (["apply", "skip"].includes(name) && ITS_SWITCHES.includes(value));

function forgetMapping(query, otherSheets) {
  for (const entry of [...query].filter(isAboutTheTarget)) query.delete(...entry);
  for (const [sheet, answers] of otherSheets) {
    const kept = answers.filter((entry) => !isAboutTheTarget(entry));
    if (kept.length) otherSheets.set(sheet, kept);
    else otherSheets.delete(sheet);
  }
}

// `chosen` is null, the name of a target that ships with the agent, or a file.
export function chooseTarget(chosen) {
  const work = async (signal) => {
    const [target] = chosen instanceof File ? await copiesOf([chosen]) : [chosen];
    signal.throwIfAborted();
    if (target === targetAfter(state.pending)) return;
    update({ changedField: null, areEmptyFieldsShown: false });
    change({ place: "target", edit: forgetMapping, target });
  };
  latest("opening", "target", work, () => chooseTarget(chosen));
}

export const isAboutMapping = ({ choices }) =>
  choices.some(({ query }) => Object.entries(query).some(isAboutTheTarget));
export const isAnswered = ({ field }) => wanted().has(`map.${field}`);

// The fields of the last map step among a pipeline's written steps, or undefined if there is no such step.
export const mapRulesIn = (steps) => steps.findLast((step) => step.map)?.map.fields;

// The constant that the user has given the field in the editor, or null.
export const constantOf = ({ field }) => mapRulesIn(state.result?.steps ?? [])?.[field]?.value ?? null;

// `sources` may be null, which takes the answer back.
export const setSources = ({ field }, sources) =>
  answer(`field ${field}`, { [`map.${field}`]: sources && [...new Set(sources.filter(Boolean))].join(OR) });

// The field's sources, with any answer that is on its way, so that a second change builds on the first.
export function wantedSources({ field, sources }) {
  const name = `map.${field}`;
  const given = state.pending.some((each) => each.parameters?.includes(name)) ? wanted().get(name) : null;
  if (given === null) return sources;
  return state.report.target.columns.includes(given) ? [given] : given.split(OR).filter(Boolean);
}

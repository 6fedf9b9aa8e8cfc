// What saving a pipeline would do, in sentences.

import { json, pipelinePath } from "./api.js";
import { counted, figure } from "./words.js";

const FIELD_CHANGES = { added: "would be new", removed: "would be gone", changed: "would have another value" };

export const trialOf = (name, text, signal) =>
  json(`${pipelinePath(name)}/trial`, { method: "POST", body: text, signal });

// The effects that the user must agree to.
export const costsOf = (trial) =>
  [
    ...trial.lost_states.map(
      ({ owner, step, open_windows: open }) =>
        `The state of ${step} would be lost, for ${owner}.` +
        (open ? ` ${counted(open, "open window")} would fail.` : ""),
    ),
    ...trial.unmasked.map((field) => `${field} would no longer be masked.`),
    trial.broken > 0 && `${figure(trial.broken)} of ${counted(trial.records, "recent record")} would newly fail.`,
    ...trial.new_failures.map(({ count, step, reason }) => `${figure(count)} at ${step}: ${reason}.`),
    trial.dropped > 0 && `${figure(trial.dropped)} of ${counted(trial.records, "recent record")} would be dropped.`,
  ].filter(Boolean);

export function effectsOf(trial) {
  const { records, changed, failed_before: before, failed_after: after, fields } = trial;
  if (!records) return ["There are no recent records to try it on."];
  return [
    `Tried on ${counted(records, "recent record")}: ${figure(before)} fail now, and ${figure(after)} would.`,
    changed > 0 && `${figure(changed)} would come out differently.`,
    ...fields.map(({ field, change, count }) => `${field} ${FIELD_CHANGES[change]} in ${figure(count)}.`),
    trial.stops_at_a_node && "The trial stopped at the first node, or step that works by key, as a window does.",
  ].filter(Boolean);
}

// Asks the user to agree to the costs of saving. With a `question`, the user is asked even if there is no cost.
export async function isAgreed(name, text, question) {
  const trial = await trialOf(name, text);
  const costs = costsOf(trial);
  if (!question && !costs.length) return true;
  return confirm([question ?? `Save ${name} all the same?`, "", ...costs, ...effectsOf(trial)].join("\n"));
}

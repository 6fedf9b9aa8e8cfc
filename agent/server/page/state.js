// The one state from which the page is drawn, and the requests that change it.

import { Problem } from "./api.js";

// The state that belongs to one sample.
export const newWork = (files = []) => ({
  files,
  target: null, // the name of a target that ships with the agent, or the file of a schema
  query: new URLSearchParams(), // the answers and switches that the agent has taken
  pending: [], // changes to `query` that the agent has not answered yet
  answered: [], // questions, each with the choice that was made
  idle: [], // the entries of `query` that do not fit this reading of the sample, and were not sent
  otherSheets: new Map(), // the answers about each sheet that is not being read
  usualSheet: "", // the sheet that is read if none is chosen
  report: null,
  text: "", // the pipeline in the editor
  keptText: null, // the text that was last saved or downloaded
  result: null, // a page of what `text` makes of the files
  page: { start: 0, failed: false },
  search: "",
  column: null,
  row: null,
  record: null, // the trace of `row`
  isTraceOpen: true, // a selected column's details show in the trace's place
  changedField: null, // the field of the target whose sources are open to change
  areEmptyFieldsShown: false,
  name: "",
  done: [], // what the last buttons did
});

// The state that belongs to the feed that is open.
export const newFeedWork = (name = null) => ({
  name,
  waiting: null, // the feed's reasons, and a page of its failures
  reason: null, // the id of the reason whose failures are listed
  after: null, // where that page starts
  isRaw: false, // whether values show although a pipeline masks
  files: [],
  signs: null, // the feed's condition when its drift was last fetched
  traced: null, // the failure that `trace` shows
  trace: null,
  done: [], // what the last button did
  forceable: null, // the failures of which the last replay left some in doubt
});

export const state = {
  ...newWork(),
  formats: [],
  status: null,
  feeds: null,
  reloadProblems: [],
  feed: newFeedWork(),
  isPasting: false,
  isDropping: false,
  pipelines: null,
  drifts: { __proto__: null }, // by the name of a saved pipeline
  opened: null, // the name of the saved pipeline that is open
  drafts: { __proto__: null }, // by pipeline: the saved `text`, its ETag as `tag`, and the editor's `draft`
  trial: null, // what saving the open draft would do
  versions: null, // of the open pipeline
  problems: {}, // by the place on the page that caused them
  running: {}, // by lane
};

let show = () => {};
let isDue = false;

export function onUpdate(listener) {
  show = listener;
}

export function update(changes) {
  Object.assign(state, changes);
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    show();
  });
}

// `sentences` may be undefined, which clears the place.
export const setProblem = (place, sentences) => update({ problems: { ...state.problems, [place]: sentences } });

// What to do about a temporary problem, by its sentences: `again` repeats the work, and `resume` does so unasked.
const remedies = new WeakMap();

export const canTryAgain = (sentences) => remedies.has(sentences);

// Shows a problem, and keeps the means to repeat the work if that could help.
// `resume` is only for work that changes nothing.
export function fail(place, { sentences, mayPass, isUnanswered }, again, resume) {
  if (mayPass) remedies.set(sentences, { again, resume: isUnanswered && resume });
  setProblem(place, sentences);
}

function clear(sentences) {
  for (const [place, shown] of Object.entries(state.problems)) if (shown && shown === sentences) setProblem(place);
}

export function tryAgain(sentences) {
  clear(sentences);
  remedies.get(sentences).again();
}

// Work has gone well, which outdates some of the problems that stood when it was asked for.
function recover(place, standing, isDeed) {
  clear(standing[place]);
  for (const sentences of Object.values(standing)) {
    const remedy = Object.values(state.problems).includes(sentences) && remedies.get(sentences);
    if (remedy?.resume) remedy.resume();
    else if (remedy && isDeed) clear(sentences); // a refresh must not hide that something was left undone
  }
}

// A lane runs one piece of work at a time. A problem that ends it shows at `place`.
function run(lane, place, work, { controller = new AbortController(), earlier, again, resume }) {
  const standing = state.problems;
  const ended = (async () => {
    try {
      await earlier; // even if there is none, so that the lane is taken before the work begins
      controller.signal.throwIfAborted();
      await work(controller.signal);
      if (!controller.signal.aborted) recover(place, standing, !resume);
    } catch (error) {
      if (controller.signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      fail(place, error, again, resume);
    } finally {
      if (state.running[lane]?.ended === ended) update({ running: { ...state.running, [lane]: undefined } });
    }
  })();
  update({ running: { ...state.running, [lane]: { controller, ended } } });
  return ended;
}

const newest = {}; // by lane, the function that repeats its last work

// Runs work that only fetches: the latest request wins. An unanswered one is repeated once the agent answers again.
// Work that is not safe to repeat unasked gives its own `again`.
export function latest(lane, place, work, again) {
  state.running[lane]?.controller.abort();
  newest[lane] = () => latest(lane, place, work, again);
  const resume = () => state.running[lane] || newest[lane]();
  return run(lane, place, work, again ? { again } : { again: resume, resume });
}

// Runs work that changes something: each piece waits for the one before.
export function inTurn(lane, place, work) {
  const { controller, ended: earlier } = state.running[lane] ?? {};
  return run(lane, place, work, { controller, earlier, again: () => inTurn(lane, place, work) });
}

// Waits while the user may still be typing, and throws if newer work has replaced this.
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}

export function cancel(...lanes) {
  for (const lane of lanes) {
    state.running[lane]?.controller.abort();
    update({ running: { ...state.running, [lane]: undefined } });
  }
}

export async function settled(...lanes) {
  for (let lane; (lane = lanes.find((each) => state.running[each]));) await state.running[lane].ended;
}

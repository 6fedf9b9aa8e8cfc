// The one state from which the page is drawn, and the requests that change it.

import { Problem } from "./api.js";

// All that belongs to one sample.
export const newWork = (files = []) => ({
  files,
  target: null, // the name of one that ships with the agent, or the file of a schema
  query: new URLSearchParams(), // the answers and switches that the agent has taken
  pending: [], // changes to those that the agent has not answered yet
  answered: [], // questions, each with the choice that was made
  idle: [], // the entries of `query` that do not fit this reading of the sample, and were not sent
  otherSheets: new Map(), // by each sheet that is not being read, the answers about it
  usualSheet: "", // the one that is read if none is chosen
  report: null,
  text: "", // the pipeline in the editor
  keptText: null, // what of that was last saved
  result: null, // a page of what `text` makes of the files
  page: { start: 0, failed: false },
  search: "",
  column: null,
  row: null,
  record: null, // the trace of `row`
  isTraceOpen: true, // unless a column has its place
  changedField: null, // the field of the target whose sources are open to change
  areEmptyFieldsShown: false,
  name: "",
  done: [], // what the last buttons did
});

// All that belongs to the feed that has the page to itself.
export const newFeedWork = (name = null) => ({
  name,
  waiting: null, // its reasons, and a page of its failures
  reason: null, // the id of the one whose failures are listed
  after: null, // where that page starts
  isRaw: false, // whether values show although a pipeline masks
  files: [],
  signs: null, // what its drift was last asked for with
  traced: null, // a failure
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
  opened: null, // the name of the one that has the page to itself
  drafts: { __proto__: null }, // by name: its saved text, the tag of that, and the text in its editor
  trial: null, // what saving the text in that editor would do
  versions: null, // of the opened one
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

// By a problem's sentences, if it may pass: `again` repeats the work, and `resume` does that unasked.
const remedies = new WeakMap();

export const canTryAgain = (sentences) => remedies.has(sentences);

// With the means to repeat the work, if that could help. `resume` is only for work that changes nothing.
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

const newest = {}; // by lane, what asks for its last work again

// For what is shown: the latest request wins, and one with no answer is repeated once other work has had one.
// Work that is not safe to repeat unasked gives its own `again`.
export function latest(lane, place, work, again) {
  state.running[lane]?.controller.abort();
  newest[lane] = () => latest(lane, place, work, again);
  const resume = () => state.running[lane] || newest[lane]();
  return run(lane, place, work, again ? { again } : { again: resume, resume });
}

// For what is done: each waits for the one before.
export function inTurn(lane, place, work) {
  const { controller, ended: earlier } = state.running[lane] ?? {};
  return run(lane, place, work, { controller, earlier, again: () => inTurn(lane, place, work) });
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

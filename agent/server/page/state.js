// The one state from which the page is drawn, and the requests that change it.

import { Problem } from "./api.js";

// All that belongs to one sample.
export const newWork = (files = []) => ({
  files,
  query: new URLSearchParams(), // the answers and switches that the report was made with
  pending: [], // changes to those that the agent has not answered yet
  answered: [], // questions, each with the choice that was made
  dropped: [], // answers that the last change left without a use
  idleMasks: [], // those that are switched on, with nothing to hide in this reading of the sample
  report: null,
  text: "", // the pipeline in the editor
  keptText: null, // what of that was last saved
  result: null, // a page of what `text` makes of the files
  page: { start: 0, failed: false },
  search: "",
  column: null,
  row: null,
  record: null, // the trace of `row`
  name: "",
  done: [], // what the last buttons did
});

export const state = {
  ...newWork(),
  formats: [],
  status: null,
  isPasting: false,
  isDropping: false,
  pipelines: null,
  drifts: { __proto__: null }, // by the name of a saved pipeline
  opened: null, // the name of the one that has the page to itself
  drafts: { __proto__: null }, // by name: its saved text, the tag of that, and the text in its editor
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

// A lane runs one piece of work at a time. A problem that ends it shows at `place`.
function run(lane, place, work, controller, earlier) {
  const ended = (async () => {
    try {
      await earlier; // even if there is none, so that the lane is taken before the work begins
      controller.signal.throwIfAborted();
      await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      setProblem(place, error.sentences);
    } finally {
      if (state.running[lane]?.ended === ended) update({ running: { ...state.running, [lane]: undefined } });
    }
  })();
  update({ running: { ...state.running, [lane]: { controller, ended } } });
  return ended;
}

// For what is shown: the latest request wins.
export function latest(lane, place, work) {
  state.running[lane]?.controller.abort();
  return run(lane, place, work, new AbortController());
}

// For what is done: each waits for the one before.
export function inTurn(lane, place, work) {
  const { controller = new AbortController(), ended } = state.running[lane] ?? {};
  return run(lane, place, work, controller, ended);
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

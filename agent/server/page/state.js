// The one state from which the page is drawn, and the requests that change it.

import { Problem } from "./api.js";

// All that belongs to one sample.
export const newWork = (files = []) => ({
  files,
  query: new URLSearchParams(), // the answers and switches that the report was made with
  pending: [], // changes to those that the agent has not answered yet
  answered: [], // questions, each with the choice that was made
  dropped: [], // answers that the last change left without a use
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
  done: null, // what the last button did
});

export const state = {
  ...newWork(),
  formats: [],
  status: null,
  isPasting: false,
  isDropping: false,
  pipelines: null,
  drifts: {}, // by the name of a saved pipeline
  opened: null, // the name of the one that has the page to itself
  drafts: {}, // by name: its saved text, the tag of that, and the text in its editor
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

// A lane runs one piece of work at a time, and the latest wins. A problem that ends it shows at `place`.
export function latest(lane, place, work) {
  state.running[lane]?.controller.abort();
  const controller = new AbortController();
  const ended = (async () => {
    try {
      await undefined; // so that the lane is taken before the work begins
      controller.signal.throwIfAborted();
      await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted) return;
      if (!(error instanceof Problem)) throw error;
      setProblem(place, error.sentences);
    } finally {
      if (!controller.signal.aborted) update({ running: { ...state.running, [lane]: undefined } });
    }
  })();
  update({ running: { ...state.running, [lane]: { controller, ended } } });
  return ended;
}

export function cancel(...lanes) {
  for (const lane of lanes) {
    state.running[lane]?.controller.abort();
    update({ running: { ...state.running, [lane]: undefined } });
  }
}

export async function settled(...lanes) {
  for (let lane; (lane = lanes.find((each) => state.running[each])); ) await state.running[lane].ended;
}

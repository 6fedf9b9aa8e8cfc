// The feeds: keeping their states current, and dealing with the failures of the one that is open.

import { call, json } from "./api.js";
import { offer } from "./files.js";
import { loadSaved } from "./saved.js";
import { cancel, inTurn, latest, newFeedWork, setProblem, state, update } from "./state.js";
import { counted, countsText } from "./words.js";

const EVERY_MS = 2000;
const FAILURES_LISTED = 20;
const FILES_LISTED = 100;

export const openedFeed = () => state.feeds?.find((feed) => feed.name === state.feed.name);

const pathOf = (name) => `/feeds/${encodeURIComponent(name)}`;
const change = (changes) => update({ feed: { ...state.feed, ...changes } });
const queryOf = (entries) => new URLSearchParams(Object.entries(entries).filter(([, value]) => value));

const loadFeeds = () => latest("feeds", "feeds", load);

// Polls for as long as there may be feeds to watch.
export function watchFeeds() {
  const look = () => {
    const isWanted = state.feeds?.length !== 0 || location.hash.startsWith("#feeds");
    if (isWanted && !document.hidden && !state.running.feeds) loadFeeds();
  };
  setInterval(look, EVERY_MS);
  document.onvisibilitychange = look;
}

async function load(signal) {
  const { feeds, reload_problems: reloadProblems } = await json("/feeds", { signal });
  update({ feeds, reloadProblems });
  const feed = openedFeed();
  if (!feed) return;
  const { reason, after, isRaw: raw } = state.feed;
  const [waiting, { files }] = await Promise.all([
    json(`${pathOf(feed.name)}/failures?${queryOf({ reason, after, raw, limit: FAILURES_LISTED })}`, { signal }),
    json(`${pathOf(feed.name)}/files?limit=${FILES_LISTED}`, { signal }),
  ]);
  if ((reason || after) && !waiting.failures.length) return showFailures({});
  // A report of drift is costly, and its revision must not change under the reader for nothing.
  const signs = JSON.stringify([feed.drift, feed.state, waiting.reasons.map(({ id }) => id).sort()]);
  const isNews = signs !== state.feed.signs;
  change({ waiting, files, signs });
  if (isNews) loadSaved();
}

export function openFeed(name) {
  cancel("trace");
  for (const place of ["mending", "trace"]) setProblem(place);
  update({ feed: newFeedWork(name) });
  loadFeeds();
}

export function showFailures({ reason = null, after = null, isRaw = state.feed.isRaw }) {
  cancel("trace");
  change({ reason, after, isRaw, traced: null, trace: null });
  loadFeeds();
}

export function traceFailure(failure) {
  const { name, isRaw } = state.feed;
  change({ traced: failure, trace: null });
  setProblem("trace");
  if (!failure) return cancel("trace");
  latest("trace", "trace", async (signal) => {
    const path = `${pathOf(name)}/failures/${encodeURIComponent(failure.id)}/trace?raw=${isRaw}`;
    change({ trace: await json(path, { method: "POST", signal }) });
  });
}

// `work` gets the feed's path, and gives the changes to the feed's state, such as sentences on what was done.
function mending(work) {
  const { name } = state.feed;
  change({ done: [], forceable: null });
  setProblem("mending");
  inTurn("mending", "mending", async () => {
    try {
      const changes = await work(pathOf(name));
      if (state.feed.name === name) change(changes);
    } finally {
      loadFeeds();
    }
  });
}

// `some` has `ids` or `reasons`, or neither for all. Failures that came after the list was drawn are spared.
const asBody = (some) => JSON.stringify({ ...some, until: state.feed.waiting.until });

export function replay(some) {
  const body = asBody(some);
  mending(async (path) => {
    const { counts, warnings, in_doubt: inDoubt } = await json(`${path}/replay`, { method: "POST", body });
    const done = [`Replayed: ${countsText(counts)}.`, ...warnings];
    return { done, forceable: inDoubt ? some : null, traced: null, trace: null };
  });
}

export function replayByForce(some) {
  if (confirm("These may be misread, or come twice. Replay them all the same?")) replay({ ...some, force: true });
}

export function discard(some, count) {
  const body = asBody(some);
  if (!confirm(`Discard ${counted(count, "failure")} for good? This may be the only copy.`)) return;
  mending(async (path) => {
    const { discarded } = await json(`${path}/failures`, { method: "DELETE", body });
    return { done: [`Discarded ${counted(discarded, "failure")}.`], traced: null, trace: null };
  });
}

export function downloadFailures() {
  const { name, reason, isRaw: raw } = state.feed;
  mending(async (path) => {
    const { blob } = await call(`${path}/failures?${queryOf({ format: "jsonl", reason, raw })}`, { isFile: true });
    offer(blob, `${name}.failed.jsonl`);
    return { done: [`Downloaded ${name}.failed.jsonl. The failures still wait here.`] };
  });
}

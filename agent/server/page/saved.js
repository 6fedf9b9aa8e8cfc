// Saved pipelines: reading them with their drift, and changing them only if nobody else has meanwhile.

import { Problem, call, json, parsed, pipelinePath } from "./api.js";
import { merged } from "./merge.js";
import { fail, inTurn, latest, pause, setProblem, state, update } from "./state.js";
import { isAgreed, trialOf } from "./trials.js";

const TYPING_MS = 500;

export const hasDraft = (name) => state.drafts[name]?.draft !== state.drafts[name]?.text;

const setDraft = (name, entry) => update({ drafts: { __proto__: null, ...state.drafts, [name]: entry } });
const setDrift = (name, entry) => update({ drifts: { __proto__: null, ...state.drifts, [name]: entry } });

// Whether the pipeline's file has been edited, and the agent has not loaded it yet.
export const isAheadOnDisk = (name) => Boolean(state.pipelines?.find((each) => each.name === name)?.edited_on_disk);

// The feeds that run the pipeline, as their own or in a route.
export const feedsOf = (name) =>
  (state.feeds ?? []).filter((feed) => [feed, ...feed.routes].some(({ pipeline }) => pipeline === name));

export const hasRecords = ({ waiting_failures: waiting, counts }) => counts.received + waiting > 0;

// What `promise` gives, or null if the agent has no such thing.
const unlessMissing = (promise) =>
  promise.catch((error) => {
    if (error.status !== 404) throw error;
    return null;
  });

// The pipeline's text and ETag, or null if no pipeline has that name.
export async function savedText(name, signal) {
  const reply = await unlessMissing(call(pipelinePath(name), { headers: { Accept: "text/plain" }, signal }));
  return reply && { text: reply.text, tag: reply.headers.get("ETag") };
}

// The header by which a change is refused if another has come first. With no tag, there was no such pipeline.
export const unlessChanged = (tag) => (tag ? { "If-Match": tag } : { "If-None-Match": "*" });

export function loadSaved() {
  const { opened, feed } = state;
  const shown = opened ?? state.feeds?.find((each) => each.name === feed.name)?.pipeline;
  return latest("saved", "saved", async (signal) => {
    const [{ pipelines }, status, { formats }] = await Promise.all(
      ["/pipelines", "/status", "/formats"].map((path) => json(path, { signal })),
    );
    update({ pipelines, status, formats });
    if (opened) {
      const kept = await unlessMissing(json(`${pipelinePath(opened)}/versions`, { signal }));
      await loadText(opened, signal);
      update({ versions: kept?.versions });
      if (hasDraft(opened) || isAheadOnDisk(opened)) tryDraft(opened);
    }
    // One at a time, so that the page never takes every worker.
    for (const each of pipelines.filter(({ name }) => (shown ? name === shown : !feed.name))) {
      if (each.running && hasRecords(each)) await loadDrift(each.name, state.drifts[each.name]?.answers ?? {}, signal);
      else setDrift(each.name, undefined);
    }
  });
}

export function refresh() {
  for (const place of ["draft", "revision", "delete", "restore"]) setProblem(place);
  loadSaved();
}

// Unsaved edits move onto the newer text. If they clash, that text is their `rival`; a deleted one has no text.
async function loadText(name, signal) {
  const saved = await savedText(name, signal);
  if (!hasDraft(name)) return setDraft(name, saved ? { ...saved, draft: saved.text } : undefined);
  const draft = saved && merged(state.drafts[name].text, state.drafts[name].draft, saved.text);
  setDraft(name, draft === null ? { ...state.drafts[name], rival: saved ?? {} } : { ...saved, draft });
}

async function loadDrift(name, answers, signal) {
  try {
    const reply = await call(`${pipelinePath(name)}/drift?${new URLSearchParams(answers)}`, { signal });
    setDrift(name, { report: parsed(reply), tag: reply.headers.get("ETag"), answers });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    setDrift(name, { problem: error.sentences, answers: {} });
    fail(`drift of ${name}`, error, loadSaved);
  }
}

export function answerDrift(name, more) {
  setDrift(name, { ...state.drifts[name], answers: more ? { ...state.drifts[name].answers, ...more } : {} });
  loadSaved();
}

export function editDraft(name, draft) {
  setDraft(name, { ...state.drafts[name], draft });
  setProblem("draft");
  tryDraft(name);
}

// Fetches a trial once the typing has paused. A text that cannot be saved has no trial, and Save says why.
function tryDraft(name) {
  const { draft } = state.drafts[name];
  latest("trial", "trial", async (signal) => {
    await pause(TYPING_MS, signal);
    const report = await trialOf(name, draft, signal).catch(() => null);
    if (!signal.aborted) update({ trial: { name, draft, report } });
  });
}

export function discardDraft(name) {
  editDraft(name, state.drafts[name].text);
  loadSaved();
}

async function replace(name, tag, request, path = pipelinePath(name)) {
  const reply = await call(path, { ...request, headers: unlessChanged(tag) }).catch((error) => {
    if (error.status !== 412 && error.status !== 404) throw error;
    const what = tag ? "was changed or deleted" : "was saved by somebody else";
    throw new Problem([`${name} ${what} after you opened it, so nothing was done. Refresh to see it as it is.`]);
  });
  setDrift(name, undefined);
  return reply;
}

// Changes run one after the other, so that a second click finds its work done.
function changing(place, work) {
  setProblem(place);
  inTurn("replacing", place, work);
}

export const saveDraft = (name, isOverItsRival = false) =>
  changing("draft", async () => {
    if (!hasDraft(name) && !isAheadOnDisk(name)) return;
    const { draft, tag, rival } = state.drafts[name];
    if (!(await isAgreed(name, draft))) return;
    const reply = await replace(name, isOverItsRival ? rival.tag : tag, { method: "PUT", body: draft });
    setDraft(name, { draft: state.drafts[name].draft, text: draft, tag: reply.headers.get("ETag") });
    update({
      pipelines: state.pipelines.map((each) => (each.name === name ? { ...each, edited_on_disk: false } : each)),
    });
    loadSaved();
  });

export const takeRevision = (name) =>
  changing("revision", async () => {
    const { report, tag } = state.drifts[name] ?? {};
    if (!report || !(await isAgreed(name, report.pipeline_yaml))) return;
    await replace(name, tag, { method: "PUT", body: report.pipeline_yaml });
    if (state.feed.waiting?.waiting_failures) {
      const done = ["The revision is saved. Replay the failures to deliver them."];
      update({ feed: { ...state.feed, done, traced: null, trace: null } });
    }
    loadSaved();
  });

export const restore = (name, { number, text }) =>
  changing("restore", async () => {
    const tag = state.drafts[name]?.rival ? state.drafts[name].rival.tag : state.drafts[name]?.tag;
    if (!(await isAgreed(name, text, `Restore version ${number} of ${name}?`))) return;
    await replace(name, tag, { method: "POST" }, `${pipelinePath(name)}/versions/${number}/restore`);
    loadSaved();
  });

export function remove(name) {
  const feeds = feedsOf(name).map((feed) => feed.name);
  const warning = feeds.length ? ` These feeds will wait: ${feeds.join(", ")}.` : "";
  if (!confirm(`Delete ${name}, and all that it remembers? Its versions are kept.${warning}`)) return;
  changing("delete", async () => {
    await replace(name, state.drafts[name].tag, { method: "DELETE" });
    setDraft(name, undefined);
    location.hash = "";
  });
}

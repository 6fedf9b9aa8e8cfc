// Saved pipelines: reading them with their drift, and changing them only if nobody else has meanwhile.

import { Problem, call, json, parsed } from "./api.js";
import { merged } from "./merge.js";
import { inTurn, latest, setProblem, state, update } from "./state.js";

export const pathOf = (name) => `/pipelines/${encodeURIComponent(name)}`;
export const hasDraft = (name) => state.drafts[name]?.draft !== state.drafts[name]?.text;

const setDraft = (name, entry) => update({ drafts: { __proto__: null, ...state.drafts, [name]: entry } });
const setDrift = (name, entry) => update({ drifts: { __proto__: null, ...state.drifts, [name]: entry } });

// Null if there is none of that name.
export async function savedText(name, signal) {
  const { pipelines } = await json("/pipelines", { signal });
  if (!pipelines.some((each) => each.name === name)) return null;
  const { text, headers } = await call(pathOf(name), { headers: { Accept: "text/plain" }, signal });
  return { text, tag: headers.get("ETag") };
}

export function loadSaved() {
  const { opened } = state;
  return latest("saved", "saved", async (signal) => {
    const [{ pipelines }, status, { formats }] = await Promise.all(
      ["/pipelines", "/status", "/formats"].map((path) => json(path, { signal })),
    );
    update({ pipelines, status, formats });
    setProblem("saved");
    if (opened) await loadText(opened, signal);
    // One at a time, so that the page never takes every worker.
    for (const { name, running, counts } of pipelines.filter((each) => !opened || each.name === opened)) {
      if (running && counts.received) await loadDrift(name, state.drifts[name]?.answers ?? {}, signal);
      else setDrift(name, undefined);
    }
  });
}

export function refresh() {
  for (const place of ["draft", "revision", "delete"]) setProblem(place);
  loadSaved();
}

// Unsaved edits move onto the newer text. If they cannot, that is their `rival`, which has no text if it was deleted.
async function loadText(name, signal) {
  const saved = await savedText(name, signal);
  if (!hasDraft(name)) return setDraft(name, saved ? { ...saved, draft: saved.text } : undefined);
  const draft = saved && merged(state.drafts[name].text, state.drafts[name].draft, saved.text);
  setDraft(name, draft === null ? { ...state.drafts[name], rival: saved ?? {} } : { ...saved, draft });
}

async function loadDrift(name, answers, signal) {
  try {
    const reply = await call(`${pathOf(name)}/drift?${new URLSearchParams(answers)}`, { signal });
    setDrift(name, { report: parsed(reply), tag: reply.headers.get("ETag"), answers });
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    setDrift(name, { problem: error.sentences, answers: {} });
  }
}

export function answerDrift(name, more) {
  setDrift(name, { ...state.drifts[name], answers: more ? { ...state.drifts[name].answers, ...more } : {} });
  loadSaved();
}

export function editDraft(name, draft) {
  setDraft(name, { ...state.drafts[name], draft });
  setProblem("draft");
}

export function discardDraft(name) {
  editDraft(name, state.drafts[name].text);
  loadSaved();
}

async function replace(name, tag, request) {
  const reply = await call(pathOf(name), { ...request, headers: tag ? { "If-Match": tag } : {} }).catch((error) => {
    if (error.status !== 412 && error.status !== 404) throw error;
    throw new Problem([
      `${name} was changed or deleted after you opened it, so nothing was done. Refresh to see it as it is.`,
    ]);
  });
  setDrift(name, undefined);
  return reply;
}

// One after the other, so that a second click finds its work done.
function changing(place, work) {
  setProblem(place);
  inTurn("replacing", place, work);
}

export const saveDraft = (name, isOverItsRival = false) =>
  changing("draft", async () => {
    if (!hasDraft(name)) return;
    const { draft, tag, rival } = state.drafts[name];
    const reply = await replace(name, isOverItsRival ? rival.tag : tag, { method: "PUT", body: draft });
    setDraft(name, { draft: state.drafts[name].draft, text: draft, tag: reply.headers.get("ETag") });
    loadSaved();
  });

export const takeRevision = (name) =>
  changing("revision", async () => {
    if (!state.drifts[name]?.report) return;
    await replace(name, state.drifts[name].tag, { method: "PUT", body: state.drifts[name].report.pipeline_yaml });
    loadSaved();
  });

export function remove(name) {
  const feeds = state.status.feeds.filter((feed) => feed.pipeline === name).map((feed) => feed.name);
  if (
    !confirm(
      `Delete ${name}, and all that it remembers?${feeds.length ? ` These feeds will wait: ${feeds.join(", ")}.` : ""}`,
    )
  )
    return;
  changing("delete", async () => {
    await replace(name, state.drafts[name].tag, { method: "DELETE" });
    setDraft(name, undefined);
    location.hash = "";
  });
}

// The saved pipelines, with their counts and drift.

import { call, json, parsed } from "./api.js";
import { $, el, fill, table } from "./dom.js";

function changes(drift) {
  const share = (value) => `${Math.round(100 * value)}%`;
  return [
    ...drift.source.map((each) => `the ${each.key} was ${each.was}, now ${each.now}`),
    ...drift.renamed.map((each) => `${each.field} is now called ${each.now}`),
    ...drift.new.map((each) => `${each.field} is new`),
    ...drift.missing.map((each) => `${each.field} is missing`),
    ...drift.retyped.map((each) => `${each.field} was ${each.was}, now ${each.now}`),
    ...drift.nulls.map((each) => `${each.field} went from ${share(each.was)} to ${share(each.now)} null`),
    ...drift.failures.map((each) => `${each.count} failed at ${each.step}`),
    ...(drift.proof.failed_after ? [`${drift.proof.failed_after} kept records would still fail`] : []),
  ];
}

async function showDrift(name, place, answers = {}) {
  const path = `/pipelines/${encodeURIComponent(name)}`;
  try {
    const reply = await call(`${path}/drift?${new URLSearchParams(answers)}`);
    const drift = await parsed(reply);
    if (!drift.drifted) return fill(place, "None");
    const take = async () => {
      try {
        await call(path, { method: "PUT", body: drift.pipeline_yaml, headers: { "If-Match": reply.headers.get("ETag") } });
        await showSaved();
      } catch (error) {
        fill(place, error.message);
      }
    };
    const revision = el("details", {}, el("summary", {}, "The revised pipeline"), el("pre", {}, drift.pipeline_yaml),
      el("button", { onclick: take }, "Take the revision"));
    const answer = ({ label, query }) => el("button", { onclick: () => showDrift(name, place, { ...answers, ...query }) }, label);
    const questions = drift.questions.map(({ text, choices }) =>
      el("div", {}, el("p", {}, text), el("div", { className: "row" }, choices.filter(({ query }) => Object.keys(query).length).map(answer))));
    fill(place, el("ul", { className: "notes" }, changes(drift).map((text) => el("li", {}, text))), ...questions, revision);
  } catch (error) {
    fill(place, error.message);
  }
}

export async function showSaved() {
  const { pipelines } = await json("/pipelines");
  if (!pipelines.length) return fill($("saved-list"), el("p", { className: "muted" }, "None yet. Scrutinize a sample, then save its pipeline."));
  const places = pipelines.map((each) => el("div", {}, each.problems.join(" ") || (each.counts.received ? "…" : "No records yet")));
  const rows = pipelines.map(({ name, counts }, row) =>
    [el("b", {}, name), ...Object.values(counts).map((count) => count.toLocaleString("en")), places[row]]);
  fill($("saved-list"), table(["Name", "Received", "Emitted", "Failed", "Dropped", "Drift"], rows));
  // One at a time, so that the page never takes every worker.
  for (const [row, each] of pipelines.entries()) {
    if (each.counts.received && !each.problems.length) await showDrift(each.name, places[row]);
  }
}

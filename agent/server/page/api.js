// The agent's public routes, with the token if it asks for one. Whatever goes wrong becomes a `Problem`.

import { draw, el } from "./dom.js";

export const token = () => sessionStorage.getItem("token");

export const pipelinePath = (name) => `/pipelines/${encodeURIComponent(name)}`;

export class Problem extends Error {
  constructor(sentences, { status = 0, parameters = [], isUnanswered = false } = {}) {
    super(sentences.join("\n"));
    Object.assign(this, { sentences, status, parameters, isUnanswered });
    this.isARefusal = status >= 400 && status < 500;
    this.mayPass = isUnanswered || status >= 500;
  }
}

const unanswered = (sentence) => new Problem([sentence], { isUnanswered: true });
const notTheAgent = ({ status, statusText }) =>
  unanswered(
    `Something between this page and the agent, such as a proxy, answered instead: ${`${status} ${statusText}`.trim()}.`,
  );

function tokenForm(wasRefused) {
  const hint = wasRefused ? "That token was refused. Try again." : "It is AGENT_TOKEN, or was printed at start.";
  const input = el("input", { type: "password", required: true, autocomplete: "off", "aria-label": "Token" });
  const row = el("div", { class: "row" }, input, el("button", { class: "primary" }, "Continue"));
  return el("form", { method: "dialog" }, el("h2", {}, "This agent needs its token"), el("p", {}, hint), row);
}

let asking = null;

function askForToken(wasRefused) {
  asking ??= new Promise((resolve) => {
    const dialog = document.body.appendChild(document.createElement("dialog"));
    draw(dialog, el("dialog", {}, tokenForm(wasRefused)));
    dialog.onclose = () => {
      sessionStorage.setItem("token", dialog.querySelector("input").value.trim());
      dialog.remove();
      asking = null;
      resolve();
    };
    dialog.showModal();
  });
  return asking;
}

// A header holds bytes, and the agent compares the token's UTF-8.
const bearer = (text) => `Bearer ${String.fromCharCode(...new TextEncoder().encode(text))}`;

// Gives the reply's headers, and its whole body as a blob and as text.
export async function call(path, options = {}) {
  for (;;) {
    const sent = token();
    const headers = { ...options.headers, ...(sent && { Authorization: bearer(sent) }) };
    const [reply, blob] = await fetch(path, { ...options, headers })
      .then(async (reply) => [reply, await reply.blob()])
      .catch(() => []);
    const text = blob && !options.isFile ? await blob.text() : "";
    options.signal?.throwIfAborted();
    if (!reply) throw unanswered("The agent does not answer. Is it still running?");
    if (blob.type.startsWith("text/html") || !(reply.ok || blob.type.startsWith("application/problem")))
      throw notTheAgent(reply);
    if (reply.ok) return { headers: reply.headers, blob, text };
    const problem = JSON.parse(await blob.text());
    options.signal?.throwIfAborted();
    if (reply.status !== 401) throw new Problem(problem.problems, problem);
    if (sent === token()) await askForToken(Boolean(sent));
  }
}

// JSON.parse alone would round a 19-digit id and write 10.0 as 10, so such a number keeps its own text.
function exactly(key, value, context) {
  const isLost = typeof value === "number" && context && context.source !== String(value);
  return isLost ? JSON.rawJSON(context.source) : value;
}

export const parsed = ({ text }) => JSON.parse(text, exactly);
export const json = async (path, options) => parsed(await call(path, options));

export function form(files, pipeline, more = {}) {
  const body = new FormData();
  if (pipeline !== undefined) body.append("pipeline", new Blob([pipeline]));
  for (const file of files) body.append("file", file);
  return { method: "POST", body, ...more };
}

// The agent's public routes, with the token if it asks for one.

import { el } from "./dom.js";

export const token = () => sessionStorage.getItem("token");

let asking = null;

function askForToken(wasRefused) {
  asking ??= new Promise((resolve) => {
    const input = el("input", { type: "password", required: true, autocomplete: "off", "aria-label": "Token" });
    const form = el(
      "form",
      { method: "dialog" },
      el("h2", {}, "This agent needs its token"),
      el("p", {}, wasRefused ? "That token was refused. Try again." : "It is AGENT_TOKEN, or was printed at start."),
      el("div", { className: "row" }, input, el("button", { className: "primary" }, "Continue")),
    );
    const dialog = el("dialog", {}, form);
    dialog.onclose = () => {
      sessionStorage.setItem("token", input.value.replace(/[^!-~]/g, ""));
      dialog.remove();
      asking = null;
      resolve();
    };
    document.body.append(dialog);
    dialog.showModal();
  });
  return asking;
}

export async function call(path, options = {}) {
  for (;;) {
    const sent = token();
    const headers = { ...options.headers, ...(sent && { Authorization: `Bearer ${sent}` }) };
    const reply = await fetch(path, { ...options, headers }).catch(() => {
      throw new Error("The agent does not answer. Is it still running?");
    });
    if (reply.ok) return reply;
    if (reply.status !== 401) throw new Error((await reply.json()).detail);
    if (sent === token()) await askForToken(Boolean(sent));
  }
}

// JSON.parse alone would round a 19-digit id, so numbers that it cannot hold keep their own text.
function exactly(key, value, context) {
  return typeof value === "number" && context?.source.length > 15 ? JSON.rawJSON(context.source) : value;
}

export async function parsed(reply) {
  return JSON.parse(await reply.text(), exactly);
}

export async function json(path, options) {
  return parsed(await call(path, options));
}

export function form(pipeline, file) {
  const body = new FormData();
  body.append("pipeline", new Blob([pipeline]));
  body.append("file", file);
  return { method: "POST", body };
}

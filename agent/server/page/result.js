// The pipeline's text, the events that it gives, and what can be done with them.

import { call, form, json, token } from "./api.js";
import { $, asText, counted, el, fill, table } from "./dom.js";
import { showSaved } from "./saved.js";

const SHOWN = 20;
const TYPING_MS = 350;

let sample = null;
let suggested = "";
let turn = 0;
let timer = null;

export const isEdited = () => $("yaml").value !== suggested;

export function showPipeline(file, report) {
  if (file !== sample) $("name").value = file.name.replace(/\..*/, "").replace(/[^\w-]+/g, "-").replace(/^-+/, "") || "feed";
  sample = file;
  $("yaml").value = suggested = report.pipeline_yaml;
  clearTimeout(timer);
  turn += 1;
  showResult({ ...report.proof, events: report.preview });
}

function showResult({ events, errors, set_aside, counts, set_aside_count = set_aside.length }) {
  showProblems([]);
  say("");
  $("counts").textContent = Object.entries(counts).map(([name, count]) => `${count.toLocaleString("en")} ${name}`).join(" · ");
  $("preview").textContent = events.slice(0, SHOWN).map((event) => JSON.stringify(event)).join("\n") || "No events.";
  const code = (value) => el("code", {}, asText(value).slice(0, 500));
  fill($("failed"), errors.length > 0 && [
    el("h3", { className: "bad" }, counted(counts.failed, "failed record")),
    table(["Record", "Step", "Why", "Input"], errors.slice(0, SHOWN).map((each) => [each.index, each.step, each.message, code(each.input)])),
  ]);
  fill($("set-aside"), set_aside.length > 0 && el("details", {},
    el("summary", {}, `${counted(set_aside_count, "line")} set aside`),
    table(["Line", "Why", "Text"], set_aside.slice(0, 200).map((each) => [each.line, each.why, code(each.text)]))));
}

// The line of the editor that a problem is about, counted from 0.
function lineOf(problem) {
  const [, kind, number] = problem.match(/^(YAML line|DFS line|step) (\d+)/) ?? [];
  if (kind !== "step") return kind ? number - 1 : undefined;
  const lines = $("yaml").value.split("\n");
  const top = lines.findIndex((line) => line.startsWith("steps:"));
  const dash = lines.find((line, place) => place > top && /^\s*- /.test(line))?.match(/^\s*- /)[0];
  return [...lines.keys()].filter((place) => place > top && lines[place].startsWith(dash))[number - 1];
}

function goTo(line) {
  const editor = $("yaml");
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line).reduce((length, text) => length + text.length + 1, 0);
  editor.focus();
  editor.setSelectionRange(start, start + (lines[line]?.length ?? 0));
  editor.scrollTop = (line - 3) * parseFloat(getComputedStyle(editor).lineHeight);
}

function showProblems(problems) {
  const lines = problems.map(lineOf);
  const editor = $("yaml");
  editor.setAttribute("aria-invalid", problems.length > 0);
  editor.style.setProperty("--bad-line", lines.find((line) => line !== undefined) ?? -10);
  $("result").classList.toggle("stale", problems.length > 0);
  fill($("yaml-problems"), problems.map((problem, place) => el("p", { className: "problem" },
    lines[place] !== undefined && el("button", { className: "quiet", onclick: () => goTo(lines[place]) }, `Line ${lines[place] + 1}`),
    problem)));
}

const enrich = () => json("/enrich?raw=true", form($("yaml").value, sample));

async function runEdited() {
  const mine = ++turn;
  try {
    const result = await enrich();
    if (mine === turn) showResult(result);
  } catch (error) {
    if (mine === turn) showProblems(error.message.split("\n"));
  }
}

function say(text, output = "") {
  $("done").textContent = text;
  $("output").textContent = output;
  $("output").hidden = !output;
}

const reporting = (action) => async (event) => {
  event.preventDefault();
  await action().catch((error) => say(error.message));
};

async function save() {
  const name = $("name").value;
  const { pipelines } = await json("/pipelines");
  if (pipelines.some((each) => each.name === name) && !confirm(`Replace the saved pipeline ${name}?`)) return;
  await call(`/pipelines/${encodeURIComponent(name)}`, { method: "PUT", body: $("yaml").value });
  say(`Saved as ${name}. Send it data like this:`, await curlLine());
  await showSaved();
}

// By name if this very text is saved, and otherwise with the pipeline inside the line.
async function curlLine() {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const name = encodeURIComponent($("name").value);
  const { pipelines } = await json("/pipelines");
  const isListed = pipelines.some((each) => each.name === name && each.running);
  const saved = isListed && (await (await call(`/pipelines/${name}`, { headers: { Accept: "text/plain" } })).text());
  const start = `curl${token() ? ' -H "Authorization: Bearer $AGENT_TOKEN"' : ""}`;
  if (saved === $("yaml").value) return `${start} --data-binary ${quoted(`@${sample.name}`)} ${quoted(`${location.origin}/enrich/${name}`)}`;
  const file = `file=@"${sample.name.replace(/["\\]/g, "\\$&")}"`;
  return `${start} -F ${quoted(file)} --form-string ${quoted(`pipeline=${$("yaml").value}`)} ${quoted(`${location.origin}/enrich`)}`;
}

async function copy() {
  const line = await curlLine();
  const copied = await navigator.clipboard?.writeText(line).then(() => true, () => false);
  say(copied ? "Copied:" : "Copy this:", line);
}

async function download() {
  const { events } = await enrich();
  const href = URL.createObjectURL(new Blob(events.map((event) => `${JSON.stringify(event)}\n`)));
  el("a", { href, download: `${$("name").value || "events"}.jsonl` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say(`Downloaded ${counted(events.length, "event")}.`);
}

async function exportSchema() {
  if (!$("export").value) return;
  const query = new URLSearchParams({ format: $("export").value, table: $("name").value || "events" });
  const reply = await call(`/export?${query}`, form($("yaml").value, sample));
  say(`${$("export").selectedOptions[0].text}:`, await reply.text());
}

$("yaml").oninput = () => {
  clearTimeout(timer);
  timer = setTimeout(runEdited, TYPING_MS);
};
$("save").onsubmit = reporting(save);
$("copy").onclick = reporting(copy);
$("download").onclick = reporting(download);
$("export").onchange = reporting(exportSchema);

// Taking a sample in, and showing its report again after every answer.

import { call, json } from "./api.js";
import { columnDetail, dataTable, everyColumn } from "./columns.js";
import { $, el, fill } from "./dom.js";
import { isEdited, showPipeline } from "./result.js";
import { showSaved } from "./saved.js";
import { readingScores, sourceSettings } from "./source.js";

const state = { formats: null, sample: null, query: new URLSearchParams(), report: null, selected: null, turn: 0 };

const mayReplaceEdits = () => !state.report || !isEdited() || confirm("This replaces your edits to the pipeline. Go on?");

function showProblem(error) {
  $("problem").textContent = error?.message ?? "";
  $("problem").hidden = !error;
}

async function open(sample) {
  if (!sample || !mayReplaceEdits()) return;
  Object.assign(state, { sample, report: null, selected: null });
  await scrutinize(new URLSearchParams());
  $("summary").focus();
}

async function scrutinize(query) {
  const turn = ++state.turn;
  $("busy").textContent = "Reading…";
  let failure = null;
  state.formats ??= (await json("/formats").catch(() => null))?.formats;
  const report = await json(`/scrutinize?yaml=true&${query}`, { method: "POST", body: state.sample }).catch((error) => {
    failure = error;
  });
  if (turn !== state.turn) return;
  $("busy").textContent = "";
  showProblem(failure);
  if (report || !state.report) Object.assign(state, { query, report });
  if (report) showPipeline(state.sample, report);
  else $("problem").scrollIntoView({ block: "nearest" });
  show();
}

function change(edit) {
  if (!mayReplaceEdits()) return show();
  const query = new URLSearchParams(state.query);
  edit(query);
  return scrutinize(query);
}

function answer(parameters) {
  return change((query) => {
    for (const [name, value] of Object.entries(parameters)) value === null ? query.delete(name) : query.set(name, value);
  });
}

function toggle(suggestion) {
  return change((query) => {
    const [add, remove] = suggestion.applied ? ["skip", "apply"] : ["apply", "skip"];
    query.has(remove, suggestion.id) ? query.delete(remove, suggestion.id) : query.append(add, suggestion.id);
  });
}

function select(column) {
  state.selected = state.selected === column.field ? null : column.field;
  showColumns();
}

function showColumns() {
  const column = everyColumn(state.report.columns).find((each) => each.field === state.selected);
  fill($("data"), dataTable(state.report, state.selected, select));
  $("detail").hidden = !column;
  if (column) fill($("detail"), columnDetail(column, state.query, answer, select));
}

function showSource() {
  const { report, query } = state;
  $("sample-name").textContent = state.sample.name;
  $("summary").textContent = report?.summary ?? "This sample could not be read.";
  $("reading").open ||= !report;
  const assumptions = report ? everyColumn(report.columns).map((column) => column.assumption) : [];
  const notes = new Set([...(report?.warnings ?? []), ...assumptions.filter(Boolean)]);
  fill($("notes"), [...notes].map((text) => el("li", {}, text)));
  fill($("settings"), state.formats ? sourceSettings(state.formats, report?.source ?? {}, query, answer) : []);
  fill($("scores"), readingScores(report?.readings ?? []));
  const given = [...query].filter(([name]) => name !== "apply" && name !== "skip");
  fill($("answers"), given.map(([name, value]) =>
    el("button", { className: "chip", "aria-label": `Undo ${name} = ${value}`, onclick: () => answer({ [name]: null }) }, `${name} = ${value} ✕`)));
}

function question({ text, choices }) {
  const choose = async (choice) => {
    await answer(choice.query);
    $("summary").focus({ preventScroll: true });
  };
  return el("div", { className: "card question" }, el("h2", {}, text),
    el("div", { className: "row" }, choices.map((choice) => el("button", { onclick: () => choose(choice) }, choice.label))));
}

function suggestionSwitch(suggestion) {
  const properties = { type: "checkbox", role: "switch", checked: suggestion.applied, "data-key": suggestion.id };
  return el("li", {}, el("label", {}, el("input", { ...properties, onchange: () => toggle(suggestion) }), el("span", {}, suggestion.text)));
}

function show() {
  document.body.classList.add("working");
  $("found").hidden = false;
  $("report").hidden = !state.report;
  showSource();
  if (!state.report) return;
  const { questions, suggestions } = state.report;
  fill($("questions"), questions.map(question));
  showColumns();
  fill($("suggestions"), suggestions.length ? suggestions.map(suggestionSwitch) : el("li", { className: "muted" }, "Nothing needs converting."));
}

$("choose").onclick = () => $("file").click();
$("file").onchange = async () => {
  await open($("file").files[0]);
  $("file").value = "";
};
$("open-paste").onclick = () => {
  $("pasting").hidden = !$("pasting").hidden;
  $("open-paste").setAttribute("aria-expanded", !$("pasting").hidden);
  $("pasted").focus();
};
$("pasting").onsubmit = (event) => {
  event.preventDefault();
  open(new File([$("pasted").value], "pasted.txt"));
};
$("examples").onclick = async ({ target: { dataset: { example } } }) => {
  if (example) await open(new File([await (await call(`/static/examples/${example}`)).blob()], example));
};
document.onpaste = (event) => {
  if (event.target.closest?.("input, textarea")) return;
  const text = event.clipboardData.getData("text");
  open(text ? new File([text], "pasted.txt") : event.clipboardData.files[0]);
};
document.ondragover = (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
};
document.ondragleave = () => document.body.classList.remove("dropping");
document.ondrop = (event) => {
  document.body.classList.remove("dropping");
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  open(event.dataTransfer.files[0]);
};
$("refresh").onclick = () => showSaved().catch(showProblem);
showSaved().catch(showProblem);

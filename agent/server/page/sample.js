// Working on a sample: opening it, changing its report, editing its pipeline, and seeing what that makes.

import { answersAfter, hasAnswers, parameterOf } from "./answers.js";
import { Problem, form, json } from "./api.js";
import { copiesOf } from "./files.js";
import { merged } from "./merge.js";
import { cancel, fail, latest, newWork, pause, setProblem, state, update } from "./state.js";

const TYPING_MS = 350;

export const isEdited = () => state.report !== null && state.text !== state.report.pipeline_yaml;
export const isUnsaved = () => state.files.length > 0 && (state.text !== state.keptText || state.pending.length > 0);
const hasOwnWork = () => isUnsaved() && (isEdited() || hasAnswers() || state.target !== null);

function pipelineNameFor(file) {
  const stem = file.name.replace(/\..*/, "").replace(/[^\w-]+/g, "-");
  return stem.replace(/^-+/, "").slice(0, 100) || "feed";
}

// `getFiles` may give a promise. A slip of the hand, such as a paste, asks even if nothing was answered yet.
export function open(getFiles, mayBeASlip = false) {
  const mustAsk = mayBeASlip ? isUnsaved() : hasOwnWork();
  if (mustAsk && !confirm("This replaces the sample, with your answers and edits. Go on?")) return;
  const work = async (signal) => {
    const copies = await copiesOf(await getFiles(), state.status?.limits.max_body);
    signal.throwIfAborted();
    cancel("rows", "record", "action");
    update({ ...newWork(copies), name: pipelineNameFor(copies[0]), problems: {} });
    change({ place: "source", edit() {} });
    location.hash = "";
  };
  latest("opening", "intake", work, () => open(getFiles, mayBeASlip));
}

// Each change has the `place` where its problem would show, an `edit` of the answers, and the `parameters` that it gives.
// A change may also have a file that is `removed`, or another `target`.
export function change(...changes) {
  const { yaml, rows, saved } = state.problems;
  update({ pending: [...state.pending, ...changes], done: [], problems: { yaml, rows, saved } });
  latest("report", "source", async (signal) => {
    while (state.pending.length) await applyPending(signal);
  });
}

// A value of null takes the answer back.
export function answer(place, answers) {
  const edit = (query) =>
    Object.entries(answers).forEach(([name, value]) => (value === null ? query.delete(name) : query.set(name, value)));
  change({ place, edit, parameters: Object.keys(answers) });
}

export function choose(question, choice) {
  const others = question.choices.flatMap(({ query }) => Object.keys(query).map((name) => [name, null]));
  const isAnother = (each) => JSON.stringify(each.question) !== JSON.stringify(question); // sheets share a question's text
  update({ answered: [...state.answered.filter(isAnother), { question, choice }] });
  answer(`question ${question.text}`, { ...Object.fromEntries(others), ...choice.query });
}

export function reset() {
  if (isEdited() && !confirm("This also takes back your edits to the pipeline. Go on?")) return;
  update({ answered: [], text: state.report?.pipeline_yaml ?? "" });
  const edit = (query, otherSheets) => {
    for (const name of [...query.keys()]) query.delete(name);
    otherSheets.clear();
  };
  change({ place: "source", edit });
}

const filesAfter = (changes) => state.files.filter((file) => !changes.some((each) => each.removed === file));
export const targetAfter = (changes) => (changes.findLast((each) => "target" in each) ?? state).target;

// The answers about the file go too. If one file is left, the answers about it then hold for the whole sample.
export function removeFile(removed) {
  const left = filesAfter([...state.pending, { removed }]);
  const edit = (query) => {
    for (const [name, value] of [...query]) {
      const file = [removed, ...(left.length === 1 ? left : [])].find((each) => name.endsWith(`@${each.name}`));
      if (file) query.delete(name);
      if (file && file !== removed) query.set(name.slice(0, -`@${file.name}`.length), value);
    }
  };
  if (left.length) change({ place: "files", edit, removed });
}

function switching(id, isOn) {
  const edit = (query) => {
    for (const name of ["apply", "skip"]) query.delete(name, id);
    query.append(isOn ? "apply" : "skip", id);
  };
  return { place: "suggestions", edit, parameters: [`apply=${id}`], id, isOn };
}

// If a hand edit has overruled the suggestion, the switch is first set to match the edit, and then turned.
export function toggle({ id, applied }, isOn) {
  const isOverruled = applied === isOn && !state.pending.some((each) => each.id === id);
  change(...(isOverruled ? [{ ...switching(id, !isOn), goesAlone: true }] : []), switching(id, isOn));
}

// Changes are sent together. After a refusal they go one by one, so that only the change at fault is taken back.
async function applyPending(signal) {
  const changes = state.pending.slice(0, state.pending.findIndex((each) => each.goesAlone) + 1 || undefined);
  const [answers, files, target] = [answersAfter(changes), filesAfter(changes), targetAfter(changes)];
  const rest = () => state.pending.slice(changes.length);
  try {
    const { report, idle } = await reportFor(files, target, answers.query, changes, signal);
    const text = withEdits(report);
    const view = viewAfter(report, files);
    const usualSheet = answers.query.has("sheet") ? state.usualSheet : (report.source_choices.sheet?.chosen ?? "");
    update({ ...answers, files, target, report, text, idle, usualSheet, pending: rest(), ...view });
    showRows();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (changes.length > 1 && error.isARefusal) {
      return update({ pending: state.pending.map((each) => ({ ...each, goesAlone: true })) });
    }
    // With no report yet, settings add up until the sample can be read.
    update({ pending: rest(), ...(!state.report && { ...answers, files }) });
    for (const { place } of changes) fail(place, error, () => change(...changes));
  }
}

// A row is known by the places of its file and its record, which other files or another reading would move.
function viewAfter({ source }, files) {
  const fromTheStart = { row: null, record: null, page: newWork().page };
  if (files.length !== state.files.length) {
    cancel("rows", "record");
    return { ...fromTheStart, result: null };
  }
  return state.row && JSON.stringify(source) === JSON.stringify(state.report.source) ? {} : fromTheStart;
}

// Earlier answers that do not fit are left out of the request. They stay in `query`, for when they fit again.
async function reportFor(files, target, query, changes, signal) {
  const given = changes.flatMap((each) => each.parameters ?? []);
  const [sent, idle] = [new URLSearchParams(query), []];
  const request = form(files, undefined, { signal });
  if (target instanceof File) request.body.append("target", target);
  else if (target) sent.set("target", target);
  for (;;) {
    try {
      const report = await json(`/scrutinize?yaml=true&preview=0&${sent}`, request);
      return { report, idle };
    } catch (error) {
      const blamed = error.parameters?.filter((parameter) => !given.includes(parameter)) ?? [];
      const unfit = [...sent].filter((entry) => blamed.includes(parameterOf(...entry)));
      if (!unfit.length) throw error;
      for (const entry of unfit) sent.delete(...entry);
      idle.push(...unfit);
    }
  }
}

function withEdits({ pipeline_yaml: suggested }) {
  const text = state.report ? merged(state.report.pipeline_yaml, state.text, suggested) : suggested;
  if (text !== null) return text;
  if (confirm("This change touches lines of the pipeline that you have edited. Take back your edits?"))
    return suggested;
  throw new Problem(["This was not changed, as it touches lines of the pipeline that you have edited."]);
}

export function editPipeline(text) {
  update({ text, done: [] });
  setProblem("actions");
  showRows(TYPING_MS);
}

export function turnTo(page) {
  update({ page, row: null, record: null });
  showRows();
}

function showRows(delay = 0) {
  setProblem("rows");
  latest("rows", "rows", async (signal) => {
    await pause(delay, signal);
    const { page, text } = state;
    const result = await json(
      `/preview?raw=true&${new URLSearchParams(page)}`,
      form(state.files, text, { signal }),
    ).catch((error) => {
      if (!error.isARefusal) throw error;
      setProblem("yaml", error.sentences);
    });
    if (!result) return;
    if (page.start && !result.rows.length) return turnTo({ ...page, start: 0 });
    if (page.failed && !result.counts.failed) return turnTo(newWork().page);
    update({ result: { ...result, page } });
    setProblem("yaml");
    selectRow(state.row ?? result.rows[0] ?? null);
  });
}

export function selectRow(chosen) {
  const row = chosen?.index === null ? null : chosen; // a window is no record, and has no trace of its own
  update({ row, record: row?.file === state.row?.file && row?.index === state.row?.index ? state.record : null });
  setProblem("record");
  if (!row) return cancel("record");
  latest("record", "record", async (signal) => {
    const request = form([state.files[row.file]], state.text, { signal });
    update({ record: await json(`/preview/record?raw=true&record=${row.index}`, request) });
  });
}

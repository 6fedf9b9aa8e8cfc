// The answers and switches as the user has asked for them. An answer about a sheet holds for that sheet alone.

import { state } from "./state.js";

const SHEET = /^sheet(@|$)/; // in a series, `sheet@FILE` is for one file
const OF_EVERY_SHEET = /^(sheet|format|encoding|apply|skip)(@|$)/;

const sheetOf = (query, parameter) => query.get(parameter) ?? (parameter === "sheet" ? state.usualSheet : "");

// Puts away the answers about the sheet that `before` read, and takes out those about the sheet that `after` reads.
function turnSheet(parameter, before, after, { query, otherSheets }) {
  const [left, entered] = [before, after].map((each) => `${parameter} = ${sheetOf(each, parameter)}`);
  if (left === entered) return;
  const own = [...before].filter(
    ([name]) => !OF_EVERY_SHEET.test(name) && name.endsWith(parameter.replace("sheet", "")),
  );
  for (const [name] of own) query.delete(name);
  for (const [name, value] of otherSheets.get(entered) ?? []) query.set(name, value);
  otherSheets.delete(entered);
  if (own.length) otherSheets.set(left, own);
}

// The `query` and `otherSheets` that the changes lead to.
export function answersAfter(changes) {
  const answers = { query: new URLSearchParams(state.query), otherSheets: new Map(state.otherSheets) };
  for (const { edit } of changes) {
    const [before, after] = [new URLSearchParams(answers.query), new URLSearchParams(answers.query)];
    edit(after, new Map());
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      if (SHEET.test(name)) turnSheet(name, before, after, answers);
    }
    edit(answers.query, answers.otherSheets);
  }
  return answers;
}

// The query with every change that the user has made, whether or not the agent has answered yet.
export const wanted = () => answersAfter(state.pending).query;
export const hasAnswers = () => Object.values(answersAfter(state.pending)).some((each) => each.size > 0);

// How a refusal names an answer or a switch.
export const parameterOf = (name, value) => (name === "apply" ? `apply=${value}` : name);
export const isIdle = (name) => state.idle.some(([own]) => own === name);

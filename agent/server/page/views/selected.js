// The selected row of the grid: its trace, and for a log its whole text.

import { el } from "../dom.js";
import { state, update } from "../state.js";
import { figure } from "../words.js";
import { panel, problemAt } from "./parts.js";
import { recordParts, recordSteps } from "./record.js";

const title = () =>
  `Record ${figure(state.row.index + 1)}${state.files.length > 1 ? ` of ${state.files[state.row.file].name}` : ""}`;

export const wholeRecord = () =>
  state.record?.pieces.length > 0 && el("div", { id: "whole" }, el("h3", {}, title()), recordParts(state.record));

export function trace() {
  const { record, problems, search } = state;
  const outcome = el("span", { class: record?.outcome === "failed" ? "muted bad" : "muted" }, record?.outcome);
  return panel(
    "trace",
    [title(), outcome],
    () => update({ isTraceOpen: false }),
    problemAt("record") ?? el("div", { class: problems.yaml && "stale" }, record && recordSteps(record, search)),
  );
}

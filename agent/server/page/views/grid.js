// The rows that the pipeline in the editor makes, with the failed records in their places.

import { el, remembering } from "../dom.js";
import { selectRow, turnTo } from "../sample.js";
import { settled, state, update } from "../state.js";
import { mapRulesIn } from "../target.js";
import { counted, figure, hasInIt } from "../words.js";
import { columnDetail, everyColumn, heading, selectColumn } from "./column.js";
import { moveByArrow, uncover } from "./gridkeys.js";
import { bringIntoView, button, card, muted, mutedSpan, problemAt, quietButton } from "./parts.js";
import { trace, wholeRecord } from "./selected.js";

const FAMILY = {
  integer: "number",
  decimal: "number",
  date: "time",
  time: "time",
  timestamp: "time",
  instant: "time",
  boolean: "boolean",
};
const ROWS = 50;
const NESTED_LISTED = 12;

const matches = ({ name, inner }, search) => [name, ...inner].some((each) => hasInIt(each, search));
const loosely = (name) => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

// After a map step a name is the target's, whatever column of the sample has it too.
function onlySource(rule) {
  const sources = [rule?.from ?? [], rule?.maybe_from ?? []].flat();
  return sources.length === 1 ? String(sources[0]) : undefined;
}

// For each field of the events, the sample's column that it comes from, also if a step has renamed that.
const columnsOf = remembering((report, { fields, steps }) => {
  const columns = everyColumn(report.columns);
  const renames = report.suggestions.flatMap(({ step }) => step.rename ?? []);
  const exact = (name) =>
    columns.find((column) => column.field === name) ?? report.columns.find((column) => column.name === name);
  const renamed = (name) => exact(renames.find((each) => each.as === name)?.field);
  const respelt = (name) =>
    columns.find(
      (column) => loosely(column.field) === loosely(name) && !fields.some((own) => own.name === column.field),
    );
  const rules = mapRulesIn(steps);
  const names = fields.map(({ name }) => (rules ? onlySource(rules[name] ?? rules[JSON.stringify([name])]) : name));
  return names.map((name) => name && (exact(name) ?? renamed(name) ?? respelt(name)));
});

function showTrace(row) {
  update({ column: null, isTraceOpen: true });
  selectRow(row);
  bringIntoView("trace");
  settled("record").then(() => bringIntoView("trace")); // it grows when its steps come
}

// The headings are one stop for Tab, and the rows another: the selected one, or else the first.
const dataTable = remembering((report, result, search, selectedField, selectedRow) => {
  const { fields, rows } = result;
  const columns = columnsOf(report, result);
  const places = [...fields.keys()].filter((place) => matches(fields[place], search));
  const family = (place) => FAMILY[fields[place].type] ?? "text";
  const cell = (text, place) => el("td", { class: family(place), title: text ?? undefined }, text ?? mutedSpan("null"));
  const failure = (row) =>
    el(
      "td",
      { colspan: places.length || 1 },
      el("div", { tabindex: -1 }, el("span", { class: "why" }, row.error), el("code", {}, row.text)),
    );

  const isSelected = (row) => row.file === selectedRow?.file && row.index === selectedRow?.index;
  const isOpen = (place) => Boolean(selectedField) && columns[place]?.field === selectedField;
  const rowStop = rows.find(isSelected) ?? rows[0];
  const headingStop = places.find(isOpen) ?? places.find((place) => columns[place]);

  function line(row) {
    const number = row.index === null ? "made" : figure(row.index + 1);
    const label = `${state.files.length > 1 ? `${state.files[row.file].name} ` : ""}${number}`;
    return el(
      "tr",
      { class: row.error ? "failed" : undefined, "aria-selected": isSelected(row), onclick: () => showTrace(row) },
      el(
        "th",
        { scope: "row" },
        el(
          "button",
          {
            class: "quiet",
            "aria-label": `Record ${label}`,
            "aria-controls": "trace",
            tabindex: row === rowStop ? 0 : -1,
            onfocus: uncover,
          },
          label,
        ),
      ),
      row.error ? failure(row) : places.map((place) => cell(row.cells[place], place)),
    );
  }

  const head = places.map((place) =>
    el(
      "th",
      { key: fields[place].name, class: family(place), scope: "col" },
      heading(fields[place], columns[place], isOpen(place), place === headingStop),
    ),
  );
  return el(
    "table",
    { class: "data", onkeydown: moveByArrow },
    el("thead", {}, el("tr", {}, el("th", { scope: "col" }), head)),
    el("tbody", {}, rows.map(line)),
  );
});

function pager({ counts, total, rows, page: { start } }) {
  const { failed } = state.page;
  const turn = (label, to) =>
    button(label, () => to >= 0 && to < total && turnTo({ failed, start: to }), {
      "aria-disabled": to < 0 || to >= total,
    });
  const onlyFailed = el("input", {
    type: "checkbox",
    checked: failed,
    onchange: () => turnTo({ start: 0, failed: !failed }),
  });
  return el(
    "div",
    { id: "pager", class: "row" },
    counts.failed > 0 &&
      el("label", { class: "row bad" }, onlyFailed, `Only the ${counted(counts.failed, "failed record")}`),
    mutedSpan(total ? `Rows ${figure(start + 1)} to ${figure(start + rows.length)} of ${figure(total)}` : "No rows"),
    total > ROWS && [turn("Previous", start - ROWS), turn("Next", start + ROWS)],
  );
}

function leftOut(report, result) {
  const shown = columnsOf(report, result);
  const gone = report.columns.filter((column) => !shown.includes(column));
  return (
    gone.length > 0 &&
    el(
      "div",
      { class: "row muted" },
      mapRulesIn(result.steps) ? "The sample's other columns:" : "Not in the events:",
      gone.map((column) => quietButton(column.name, () => selectColumn(column.field))),
    )
  );
}

// The nested fields that the search has found, as the grid shows only the columns that hold them.
function foundInside(report, { fields }, search) {
  const found = fields
    .flatMap((field) => (hasInIt(field.name, search) ? [] : field.inner))
    .filter((name) => hasInIt(name, search));
  const studied = new Set(everyColumn(report.columns).map((column) => column.field));
  const link = (name) => (studied.has(name) ? quietButton(name, () => selectColumn(name)) : el("code", {}, name));
  const more = found.length - NESTED_LISTED;
  return (
    found.length > 0 &&
    el(
      "div",
      { id: "nested", class: "row muted" },
      "Nested:",
      found.slice(0, NESTED_LISTED).map(link),
      more > 0 && `and ${figure(more)} more`,
    )
  );
}

export function grid() {
  const { report, result, search } = state;
  const failure = problemAt("rows");
  if (!result)
    return card("rows", "Columns", failure ?? muted(state.problems.yaml ? "The pipeline does not run." : "Running…"));
  const column = everyColumn(report.columns).find((each) => each.field === state.column);
  const finder = el("input", {
    type: "search",
    placeholder: "Find a column",
    "aria-label": "Find a column",
    value: search,
    oninput: (event) => update({ search: event.target.value }),
  });
  return card(
    "rows",
    ["Columns", mutedSpan("Select one for its evidence, or a row for its trace. Arrow keys move among them.")],
    el("div", { class: "row spread" }, finder, pager(result)),
    failure,
    foundInside(report, result, search),
    search && !result.fields.some((field) => matches(field, search)) && muted("No column has that in its name."),
    state.problems.yaml &&
      el("p", { class: "notice" }, "The pipeline in the editor does not run, so these are the last rows that it gave."),
    el(
      "div",
      { class: "with-detail" },
      el(
        "div",
        {
          id: "data",
          class: `scroll ${state.problems.yaml || failure ? "stale" : ""}`,
          tabindex: 0,
          role: "region",
          "aria-label": "The data",
        },
        dataTable(report, result, search, state.column, state.row),
      ),
      column ? columnDetail(column) : state.row && state.isTraceOpen && trace(),
    ),
    leftOut(report, result),
    report.layouts.length > 0 && wholeRecord(),
  );
}

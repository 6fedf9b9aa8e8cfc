// The table of data, and the details of one column.

import { asText, counted, el, table } from "./dom.js";

const FAMILY = { integer: "number", decimal: "number", date: "time", time: "time", timestamp: "time", boolean: "boolean" };
const TYPES = ["text", "integer", "decimal", "boolean", "date", "time", "timestamp"];

export const everyColumn = (columns) => columns.flatMap((column) => [column, ...everyColumn(column.parts)]);

// Unpacked parts are fields of the event; the members of an object stay inside it.
function shownColumns(columns, events) {
  const present = (column) => events.some((event) => Object.hasOwn(event, column.name));
  return columns.flatMap((column) => {
    const parts = column.type === "text" ? shownColumns(column.parts, events).filter(present) : [];
    return [column, ...parts];
  });
}

const percent = (part, whole) => {
  const share = (100 * part) / (whole || 1);
  return `${share > 0 && share < 1 ? "<1" : Math.round(share)}%`;
};

function sketch(column) {
  if (!column.histogram.length) {
    const tops = column.top.slice(0, 2).map(({ value, count }) =>
      el("span", { className: "top" }, el("span", {}, asText(value)), el("span", {}, percent(count, column.count))));
    return el("span", { className: "sketch" }, tops);
  }
  const tallest = Math.max(...column.histogram.map((bin) => bin.count));
  const bars = column.histogram.map((bin) => {
    const bar = el("i", { title: bin.count ? `${asText(bin.from)} to ${asText(bin.to)}: ${bin.count}` : "" });
    bar.style.height = `${(100 * bin.count) / tallest}%`;
    return bar;
  });
  const label = `from ${asText(column.min)} to ${asText(column.max)}`;
  return el("span", { className: "sketch bars", role: "img", "aria-label": label }, bars);
}

function heading(column, selected, select) {
  return el(
    "button",
    { className: "column", onclick: () => select(column), "aria-pressed": selected, "data-key": column.field },
    el("span", { className: "name", title: column.name }, column.name),
    el("span", { className: "tags" },
      el("span", { className: "type" }, column.type),
      column.meaning && el("span", { className: "meaning" }, column.meaning.replaceAll("_", " "))),
    sketch(column),
    el("span", { className: "nulls" }, `${percent(column.nulls, column.nulls + column.count)} null`,
      column.misfit_count > 0 && el("b", {}, ` · ${counted(column.misfit_count, "misfit")}`)),
  );
}

export function dataTable(report, selectedField, select) {
  const columns = shownColumns(report.columns, report.preview);
  const family = (column) => ({ className: FAMILY[column.type] ?? "text" });
  const renamed = (column) => report.suggestions.some((each) => each.applied && each.id === `rename:${column.field}`);
  const cell = (event, column) => {
    const name = renamed(column) ? column.meaning : column.name;
    const value = Object.hasOwn(event, name) ? event[name] : null;
    if (value === null) return el("td", family(column), el("span", { className: "muted" }, "null"));
    return el("td", { ...family(column), title: asText(value).slice(0, 2000) }, asText(value).slice(0, 200));
  };
  const head = columns.map((column) =>
    el("th", { ...family(column), scope: "col" }, heading(column, column.field === selectedField, select)));
  const rows = report.preview.map((event) => el("tr", {}, columns.map((column) => cell(event, column))));
  return el("table", { className: "data" }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
}

function facts(column) {
  const range = column.min !== null && column.type !== "text" && `${asText(column.min)} to ${asText(column.max)}`;
  return [
    counted(column.distinct, "distinct value"),
    range,
    column.format && `written like ${column.format}`,
    column.rising && "only rises",
    column.partition_key && "could be a partition key",
  ].filter(Boolean).join(" · ");
}

function overrides(column, query, answer) {
  const field = (option, label, control) => {
    const name = `${option}.${column.field}`;
    control.value = query.get(name) ?? "";
    control.dataset.key = name;
    control.onchange = () => answer({ [name]: control.value || null });
    return el("label", {}, label, control);
  };
  const types = [el("option", { value: "" }, "as detected"), ...TYPES.map((type) => el("option", {}, type))];
  return el("div", { className: "fields" },
    field("type", "Type", el("select", {}, types)),
    field("format", "Time format", el("input", { placeholder: "%d/%m/%Y" })),
    field("zone", "Zone", el("input", { placeholder: "Europe/Paris" })),
    field("year", "Year, if it has none", el("input", { inputMode: "numeric" })));
}

export function columnDetail(column, query, answer, select) {
  const section = (title, items, content) => items.length > 0 && [el("h4", {}, title), content()];
  const part = (inner) => el("button", { onclick: () => select(inner) }, `${inner.name}: ${inner.type}`);
  return [
    el("h3", {}, column.field),
    el("p", { className: "muted" }, facts(column)),
    section("Matches", column.matches, () => table(["Recognizer", "Cells", "Evidence"], column.matches.map((match) => [
      match.name === column.meaning ? el("b", {}, `${match.name} (its meaning)`) : match.name,
      `${match.matched} of ${match.tested}`,
      match.evidence ?? `${match.text}, with no more evidence`,
    ]))),
    section("Splits", column.splits, () => table(["Counter", "Parts", "s-Server call"],
      column.splits.map((split) => [split.name, split.count, split.sql && el("code", {}, split.sql)]))),
    section("Misfits", column.misfits, () => table(["Record", "Value"], column.misfits.map(({ row, value }) => [row, value]))),
    section("Parts", column.parts, () => el("div", { className: "row" }, column.parts.map(part))),
    column.folded ? el("p", { className: "muted" }, `And ${column.folded.count} rare parts, such as ${column.folded.names.join(", ")}.`) : [],
    el("h4", {}, "Override"),
    overrides(column, query, answer),
  ].flat();
}

// One column of the sample: its heading in the grid, and its details.

import { wanted } from "../answers.js";
import { el } from "../dom.js";
import { answer } from "../sample.js";
import { state, update } from "../state.js";
import { asText, counted, percent } from "../words.js";
import { bringIntoView, button, muted, panel, problemAt, setting, table } from "./parts.js";
import { sameAs } from "./series.js";

const TYPES = ["text", "integer", "decimal", "boolean", "date", "time", "timestamp"];

export const everyColumn = (columns) => columns.flatMap((column) => [column, ...everyColumn(column.parts)]);

export function selectColumn(field) {
  update({ column: state.column === field ? null : field });
  bringIntoView("detail", true);
}

function sketch(column) {
  if (!column.histogram.length) {
    const tops = column.top
      .slice(0, 2)
      .map(({ value, count }) =>
        el("span", { class: "top" }, el("span", {}, asText(value)), el("span", {}, percent(count, column.count))),
      );
    return el("span", { class: "sketch" }, tops);
  }
  const tallest = Math.max(...column.histogram.map((bin) => bin.count));
  const bars = column.histogram.map((bin) =>
    el("i", {
      title: `${asText(bin.from)} to ${asText(bin.to)}: ${bin.count}`,
      style: `height: ${(100 * bin.count) / tallest}%`,
    }),
  );
  return el(
    "span",
    { class: "sketch bars", role: "img", "aria-label": `from ${asText(column.min)} to ${asText(column.max)}` },
    bars,
  );
}

// A field that a step has made has no column.
export function heading({ name, type }, column, isSelected, isTabStop) {
  const title = [
    el("span", { class: "name" }, name),
    el(
      "span",
      { class: "tags" },
      el("span", { class: "type" }, type),
      column?.meaning && el("span", { class: "meaning" }, column.meaning.replaceAll("_", " ")),
    ),
  ];
  if (!column) return el("div", { class: "column" }, title, el("span", { class: "nulls" }, "made by a step"));
  return el(
    "button",
    {
      class: "column",
      onclick: () => selectColumn(column.field),
      "aria-pressed": isSelected,
      "aria-controls": "detail",
      tabindex: isTabStop ? 0 : -1,
    },
    title,
    sketch(column),
    el(
      "span",
      { class: "nulls" },
      `${percent(column.nulls, column.nulls + column.count)} null`,
      column.misfit_count > 0 && el("b", {}, ` · ${counted(column.misfit_count, "misfit")}`),
    ),
  );
}

const facts = (column) =>
  [
    counted(column.distinct, "distinct value"),
    column.min !== null && column.type !== "text" && `${asText(column.min)} to ${asText(column.max)}`,
    column.format && `written like ${column.format}`,
    column.rising && "only rises",
    column.estimates && `estimated: ${column.estimates.join(", ")}`,
    column.partition_key && "could be a partition key",
  ]
    .filter(Boolean)
    .join(" · ");

function overrides(column) {
  const { field } = column;
  const query = wanted();
  const option = (name, label, more) =>
    setting(
      label,
      query.get(`${name}.${field}`) ?? "",
      (value) => answer(`column ${field}`, { [`${name}.${field}`]: value || null }),
      more,
    );
  return el(
    "div",
    { class: "fields" },
    option("type", "Type", { choices: [["", "as detected"], ...TYPES] }),
    option("format", "Time format", { placeholder: "%d/%m/%Y" }),
    option("zone", "Zone", { placeholder: "Europe/Paris" }),
    option("year", "Year, if it has none", { inputmode: "numeric" }),
    sameAs(column),
  );
}

export function columnDetail(column) {
  const section = (title, items, content) => items.length > 0 && [el("h4", {}, title), content];
  const matches = column.matches.map((match) => [
    match.name === column.meaning ? el("b", {}, `${match.name} (its meaning)`) : match.name,
    `${match.matched} of ${match.tested}`,
    match.evidence ?? `${match.text}, with no more evidence`,
  ]);
  const splits = column.splits.map((split) => [split.name, split.count, split.sql && el("code", {}, split.sql)]);
  const parts = column.parts.map((part) => button(`${part.name}: ${part.type}`, () => selectColumn(part.field)));
  return panel(
    "detail",
    column.field,
    () => update({ column: null }),
    el(
      "div",
      { key: column.field },
      muted(facts(column)),
      overrides(column),
      problemAt(`column ${column.field}`),
      section("Matches", matches, table(["Recognizer", "Cells", "Evidence"], matches)),
      section("Splits", splits, table(["Counter", "Parts", "s-Server call"], splits)),
      section(
        "Misfits",
        column.misfits,
        table(
          ["Record", "Value"],
          column.misfits.map(({ row, value }) => [row + 1, value]),
        ),
      ),
      section("Parts", parts, el("div", { class: "row" }, parts)),
      column.folded && muted(`And ${column.folded.count} rare parts, such as ${column.folded.names.join(", ")}.`),
    ),
  );
}

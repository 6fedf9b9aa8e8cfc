// The events as JSON, and the buttons that finish the work.

import { copyCurlLine, download, downloadPipeline, exportSchema, save } from "../actions.js";
import { el } from "../dom.js";
import { setProblem, state, update } from "../state.js";
import { counted, countsText } from "../words.js";
import { button, card, muted, mutedSpan, problemAt, table } from "./parts.js";

const FILES = { "JSON lines": "jsonl", CSV: "csv", Parquet: "parquet" };
const SCHEMAS = {
  "JSON Schema": "jsonschema",
  "PostgreSQL table": "postgresql",
  "DuckDB table": "duckdb",
  "SQLite table": "sqlite",
};

function setAside({ set_aside: lines, set_aside_count: count }) {
  const where = (each) => (state.files.length > 1 ? `${each.file} ${each.line}` : each.line);
  return (
    count > 0 &&
    el(
      "details",
      { id: "set-aside" },
      el(
        "summary",
        {},
        `${counted(count, "line")} set aside${count > lines.length ? `; the first ${lines.length}` : ""}`,
      ),
      table(
        ["Line", "Why", "Text"],
        lines.map((each) => [where(each), each.why, el("code", {}, each.text)]),
      ),
    )
  );
}

function shown(result) {
  const texts = result.rows.filter((row) => !row.error).map((row) => row.text);
  const label = `${counted(texts.length, "event")} of the rows above, as JSON`;
  const look = {
    class: `scroll ${state.problems.yaml ? "stale" : ""}`,
    tabindex: 0,
    role: "region",
    "aria-label": label,
  };
  return [
    texts.length > 0 && [muted(`The ${label}:`), el("pre", { id: "preview", ...look }, texts.join("\n"))],
    setAside(result),
  ];
}

function saving() {
  const onsubmit = (event) => {
    event.preventDefault();
    save();
  };
  const oninput = (event) => {
    update({ name: event.target.value });
    setProblem("actions");
  };
  return el(
    "form",
    { id: "save", class: "row", onsubmit },
    el("input", { id: "name", "aria-label": "Pipeline name", size: 16, value: state.name, oninput }),
    el("button", { class: "primary" }, "Save pipeline"),
    button("Download pipeline", downloadPipeline),
    button("Copy curl line", copyCurlLine),
  );
}

const group = (title, ...buttons) =>
  el("div", { class: "row", role: "group", "aria-label": title }, mutedSpan(title), buttons);

export function events() {
  const { result, done } = state;
  const output = done
    .map((each) => each.output)
    .filter(Boolean)
    .join("\n\n");
  return card(
    "result",
    ["Events", el("span", { id: "counts", class: "muted", role: "status" }, result && countsText(result.counts))],
    result && shown(result),
    el(
      "div",
      { id: "actions" },
      saving(),
      group(
        "Download events",
        Object.entries(FILES).map(([label, format]) => button(label, () => download(format))),
        result?.counts.failed > 0 && button("Failed records", () => download("errors"), { class: "bad" }),
      ),
      group(
        "Download a schema",
        Object.entries(SCHEMAS).map(([label, format]) => button(label, () => exportSchema(format))),
      ),
      problemAt("actions"),
      el("p", { id: "done", role: "status" }, done.map((each) => each.sentence).join("\n")),
      output && el("pre", { id: "output", class: "scroll", tabindex: 0 }, output),
    ),
  );
}

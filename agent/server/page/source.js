// How the sample is read, with each setting open to correction.

import { el } from "./dom.js";

const FORMATS = ["delimited", "fixed", "xlsx", "json", "jsonl", "xml", "keyvalue", "w3c", "lines"];
const TABLE = ["skip_rows", "header_rows", "long_rows"];
const KEYS = {
  delimited: ["encoding", "delimiter", "quote", "escape", "trim", "comment", ...TABLE],
  fixed: ["encoding", "widths", ...TABLE],
  xlsx: ["sheet", ...TABLE],
  json: ["encoding", "record_path"],
  xml: ["encoding", "record_path", "lists"],
  lines: ["encoding", "record_start", "skip_rows"],
};
const LABELS = {
  format: "Format", encoding: "Encoding", delimiter: "Delimiter", quote: "Quote", escape: "Escape",
  trim: "Trim blanks", comment: "Comments start with", skip_rows: "Lines above the table", header_rows: "Header rows",
  long_rows: "Rows that are too long", widths: "Column widths", sheet: "Sheet", record_path: "Path to the records",
  lists: "Elements that are lists", record_start: "A record starts with",
};
const CHOICES = { format: FORMATS, trim: ["false", "true"], long_rows: ["error", "keep"] };

function written(key, value) {
  if (Array.isArray(value)) return value.join(key === "record_path" ? "/" : ",");
  return { "\t": "tab", " ": "space" }[value] ?? String(value ?? CHOICES[key]?.[0] ?? "");
}

export function sourceSettings(source, query, answer) {
  const format = query.get("format") ?? source.format;
  return ["format", ...(KEYS[format] ?? ["encoding"])].map((key) => {
    const control = CHOICES[key] ? el("select", {}, CHOICES[key].map((text) => el("option", {}, text))) : el("input");
    control.value = query.get(key) ?? written(key, source[key]);
    control.dataset.key = key;
    control.onchange = () => answer({ [key]: control.value });
    return el("label", {}, LABELS[key], control);
  });
}

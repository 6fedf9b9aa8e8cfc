// How the sample is read, with each setting open to correction.

import { el, table } from "./dom.js";

function written(key, value) {
  if (Array.isArray(value)) return value.join(key.name === "record_path" ? "/" : ",");
  return { "\t": "tab", " ": "space" }[value] ?? String(value ?? key.choices[0] ?? "");
}

export function sourceSettings(formats, source, query, answer) {
  const keysOf = (name) => formats.find((format) => format.name === name)?.keys;
  // With no format known yet, offer the keys that all of them have.
  const shared = formats[0].keys.filter((key) => formats.every(({ keys }) => keys.some(({ name }) => name === key.name)));
  const keys = keysOf(query.get("format") ?? source.format) ?? shared;

  function change(key, value) {
    const kept = new Set((key.name === "format" ? keysOf(value) : keys).map(({ name }) => name));
    const unused = formats.flatMap((format) => format.keys).filter(({ name }) => !kept.has(name));
    answer({ ...Object.fromEntries(unused.map(({ name }) => [name, null])), [key.name]: value });
  }

  return keys.filter((key) => key.title).map((key) => {
    const control = key.choices.length ? el("select", {}, key.choices.map((text) => el("option", {}, text))) : el("input");
    control.value = query.get(key.name) ?? written(key, source[key.name]);
    control.dataset.key = key.name;
    control.onchange = () => change(key, control.value);
    return el("label", {}, key.title, control);
  });
}

export function readingScores(readings) {
  if (!readings.length) return [];
  const terms = Object.keys(readings[0].terms).map((term) => term.replace("_", " "));
  const rows = readings.map((each) => [each.summary, ...[each.score, ...Object.values(each.terms)].map((n) => n.toFixed(2))]);
  return table(["Reading", "score", ...terms], rows);
}

// The files of a series: how they differ, taking one out, and joining two of their columns.

import { wanted } from "../answers.js";
import { el } from "../dom.js";
import { answer, removeFile } from "../sample.js";
import { state } from "../state.js";
import { figure } from "../words.js";
import { problemAt, quietButton, setting, table } from "./parts.js";

// A file inside an archive can only go with the whole archive.
function remover(name) {
  const file = state.files.find((each) => `${name}/`.startsWith(`${each.name}/`));
  const label = `Remove ${file?.name}`;
  return (
    file &&
    state.files.length > 1 &&
    quietButton(file.name === name ? "Remove" : label, () => removeFile(file), {
      key: name,
      "aria-label": label,
    })
  );
}

// The table also shows with no report, as one file may be why there is none.
export function filesTable({ report, files, pending }) {
  const listed = report ? report.files : pending.length || files.length < 2 ? [] : files;
  const headings = report ? ["File", "Records", "Failed", "Differs from the first"] : ["File"];
  const facts = ({ records, failed, differences }) => [
    figure(records),
    figure(failed),
    differences.map((text) => el("div", {}, text)),
  ];
  const rows = listed.map((file) => [[file.name, " ", remover(file.name)], ...(report ? facts(file) : [])]);
  return rows.length > 0 && el("div", { id: "files", tabindex: -1 }, table(headings, rows), problemAt("files"));
}

// Two columns can be one only if each is missing from some file.
export function sameAs(column) {
  const { files, columns, pipeline } = state.report;
  const partial = columns.filter(({ field }) => pipeline.shape[field]?.optional);
  const others = partial.filter((each) => each !== column).map((each) => each.name);
  const parameter = `same_as.${column.name}`;
  const chosen = wanted().get(parameter);
  if (!chosen && !(files.length && partial.includes(column) && others.length)) return null;
  return setting(
    "Same column as",
    chosen ?? "",
    (name) => answer(`column ${column.field}`, { [parameter]: name || null }),
    {
      choices: [["", "no other"], ...new Set(chosen ? [chosen, ...others] : others)],
    },
  );
}

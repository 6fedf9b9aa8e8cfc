// A pipeline's text, with each problem beneath it and the line that it is about.

import { el } from "../dom.js";
import { editPipeline, isEdited } from "../sample.js";
import { state } from "../state.js";
import { card, notes, quietButton, retryButton } from "./parts.js";

// The line that a problem is about, counted from 0.
function lineOf(problem, lines) {
  const [, kind, number] =
    problem.match(/ See (DFS line) (\d+)\.$/) ?? problem.match(/^(YAML line|DFS line|step) (\d+)/) ?? [];
  if (kind !== "step") return kind ? number - 1 : undefined;
  const top = lines.findIndex((line) => line.startsWith("steps:"));
  const dash = lines.find((line, place) => place > top && /^\s*- /.test(line))?.match(/^\s*- /)[0];
  return [...lines.keys()].filter((place) => place > top && lines[place].startsWith(dash))[number - 1];
}

function goTo(line, lines) {
  const box = document.getElementById("yaml");
  const start = lines.slice(0, line).reduce((length, text) => length + text.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line]?.length ?? 0));
  box.scrollTop = (line - 3) * parseFloat(getComputedStyle(box).lineHeight);
}

export function editor(text, problems = [], onEdit) {
  const lines = text.split("\n");
  const places = problems.map((problem) => lineOf(problem, lines));
  return [
    el("textarea", {
      id: "yaml",
      spellcheck: "false",
      wrap: lines.length > 2 ? "off" : "soft",
      "aria-label": "Pipeline as YAML",
      "aria-describedby": "yaml-problems",
      "aria-invalid": problems.length > 0,
      style: `--bad-line: ${places.find((line) => line !== undefined) ?? -10}`,
      value: text,
      oninput: (event) => onEdit(event.target.value),
    }),
    el(
      "div",
      { id: "yaml-problems", role: "alert" },
      problems.map((problem, at) =>
        el(
          "p",
          { class: "problem" },
          places[at] !== undefined && quietButton(`Line ${places[at] + 1}`, () => goTo(places[at], lines)),
          problem,
          at === 0 && retryButton(problems),
        ),
      ),
    ),
  ];
}

export function pipelineEditor() {
  const takeBack = () =>
    confirm("Take back all your edits to the pipeline?") && editPipeline(state.report.pipeline_yaml);
  return card(
    "pipeline",
    ["Pipeline", isEdited() && quietButton("Take back my edits", takeBack)],
    editor(state.text, state.problems.yaml, editPipeline),
    notes(state.result?.warnings ?? []),
  );
}

// The report's questions. An answered question stays, smaller, so that another choice is one click away.

import { isIdle, wanted } from "../answers.js";
import { el } from "../dom.js";
import { choose } from "../sample.js";
import { state } from "../state.js";
import { isAboutMapping } from "../target.js";
import { button, problemAt } from "./parts.js";

function question(asked, chosen) {
  const choices = asked.choices.map((choice) =>
    button(choice.label, () => choose(asked, choice), { "aria-pressed": choice.label === chosen?.label }),
  );
  return el(
    "div",
    { key: asked.text, class: `card ${chosen ? "answered" : "question"}` },
    el("h2", {}, asked.text),
    el("div", { class: "row" }, choices),
    problemAt(`question ${asked.text}`),
  );
}

export function questions() {
  const query = wanted();
  const holds = ({ choice }) =>
    Object.entries(choice.query).every(([name, value]) => query.get(name) === value && !isIdle(name));
  const answered = state.answered.filter((each) => holds(each) || state.problems[`question ${each.question.text}`]);
  const open = state.report.questions.filter((each) => !isAboutMapping(each)); // those are asked in the mapping's rows
  // Questions are sorted by their text, so that none moves from under the pointer when it is answered.
  const every = new Map([...answered.map((each) => each.question), ...open].map((each) => [each.text, each]));
  const chosen = (text) => answered.findLast((each) => each.question.text === text && holds(each))?.choice;
  const shown = [...every.keys()].sort().map((text) => question(every.get(text), chosen(text)));
  return el("section", { id: "questions", "aria-label": "Questions" }, shown);
}

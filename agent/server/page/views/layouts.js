// A log's layouts, and the templates of its messages.

import { el, remembering } from "../dom.js";
import { figure } from "../words.js";
import { card, table } from "./parts.js";

const code = (text) => el("div", {}, el("code", {}, text));

export const layouts = remembering(({ layouts, templates }) => {
  const ofLayouts = layouts.map((each) => [figure(each.count), each.name, each.read_by.map(code)]);
  const ofTemplates = templates.map((each) => [figure(each.count), code(each.template)]);
  return (
    layouts.length + templates.length > 0 &&
    el(
      "div",
      { id: "kinds" },
      layouts.length > 0 && card("layouts", "Layouts", table(["Records", "Name", "Read by"], ofLayouts)),
      templates.length > 0 && card("templates", "Templates of messages", table(["Lines", "Template"], ofTemplates)),
    )
  );
});

// The versions that a saved pipeline has had, the newest first.

import { el } from "../dom.js";
import { isAheadOnDisk, restore } from "../saved.js";
import { state } from "../state.js";
import { moment } from "../words.js";
import { card, difference, mutedSpan, problemAt, quietButton } from "./parts.js";

const ORIGINS = { saved: "saved", "on disk": "found on disk", restored: "restored" };

const version = (name, each) =>
  el(
    "li",
    { key: each.number },
    el(
      "details",
      {},
      el(
        "summary",
        {},
        `Version ${each.number} `,
        mutedSpan(`${ORIGINS[each.origin]} ${moment(each.time)}`),
        each.running && el("span", { class: "state flowing" }, "running"),
      ),
      difference(each.difference),
    ),
    (!each.running || isAheadOnDisk(name)) &&
      quietButton("Restore", () => restore(name, each), { "aria-label": `Restore version ${each.number}` }),
  );

export const versions = (name) =>
  state.versions?.length > 0 &&
  card(
    "versions",
    "Versions",
    problemAt("restore"),
    el(
      "ol",
      {},
      state.versions.toReversed().map((each) => version(name, each)),
    ),
  );

// The list of feeds, and the view of one.

import { el } from "../dom.js";
import { openedFeed } from "../feeds.js";
import { state } from "../state.js";
import { counted, countsText, figure, moment, size } from "../words.js";
import { drift } from "./drift.js";
import { failures } from "./failures.js";
import { alert, card, muted, mutedSpan, notes, problemAt, table } from "./parts.js";

const FATES = { loaded: "Loaded", skipped: "Skipped", held: "Held back", empty: "Empty" };

export const isTroubled = (feed) => !["flowing", "idle"].includes(feed.state);

const badge = (feed) => el("span", { class: `state ${feed.state}` }, feed.state);
const pipelineLink = (name) => el("a", { href: `#pipelines/${name}` }, name);
const backlog = ({ backlog, backlog_unit: unit }) =>
  unit === "bytes" ? size(backlog) : counted(backlog, unit.replace(/s$/, ""));

export const feedTable = (feeds) =>
  table(
    ["Feed", "State", "Pipeline", "Received", "Waiting failures", "Backlog", "Problems"],
    feeds.map((feed) => [
      el("a", { href: `#feeds/${feed.name}` }, el("b", {}, feed.name)),
      badge(feed),
      feed.pipeline,
      figure(feed.counts.received),
      el("span", { class: feed.waiting_failures > 0 && "bad" }, figure(feed.waiting_failures)),
      backlog(feed),
      [
        feed.troubles.map((text) => el("p", { class: "bad" }, text)),
        feed.drift.length > 0 && notes([`It has drifted: ${feed.drift[0]}`]),
        !feed.troubles.length && !feed.drift.length && mutedSpan("None"),
      ],
    ]),
  );

// While the agent does not answer, the last known state shows as stale.
const staleness = () => ({ class: state.problems.feeds && "stale" });

export const feedList = () =>
  card(
    "feeds",
    "Feeds",
    problemAt("feeds"),
    state.reloadProblems.length > 0 &&
      el("p", { class: "problem" }, ["The last reload did not go through:", ...state.reloadProblems].join("\n")),
    state.feeds?.length
      ? el("div", staleness(), feedTable(state.feeds))
      : state.feeds && muted("None. The operator names them in the file of --feeds."),
  );

function facts(feed) {
  const routes = feed.routes.map((route) => [
    el("code", {}, route.output),
    route.pipeline && [" through ", pipelineLink(route.pipeline)],
    muted(`${countsText(route.counts)} · a backlog of ${counted(route.backlog, "event")}`),
  ]);
  const last = feed.last_error;
  const rows = [
    ["From", el("code", {}, feed.input)],
    ["Pipeline", pipelineLink(feed.pipeline)],
    ["To", routes.length ? routes : el("code", {}, feed.output)],
    ["Since the start", countsText({ ...feed.counts, ...(feed.replayed && { replayed: feed.replayed }) })],
    ["Last record", feed.last_arrival ? moment(feed.last_arrival) : "None yet"],
    ["Backlog", backlog(feed)],
    last && !feed.troubles.length && ["Last error", `${moment(last.time)}: ${last.message}`],
  ];
  return el(
    "dl",
    { class: "facts" },
    rows.filter(Boolean).map(([name, value]) => [el("dt", {}, name), el("dd", {}, value)]),
  );
}

function files() {
  const rows = state.feed.files.map((file) => [
    el("code", { title: file.file }, file.file.replace(`${openedFeed().input}/`, "")),
    [el("span", { class: file.fate === "held" && "bad" }, FATES[file.fate]), file.output && ` for ${file.output}`],
    moment(file.time),
    file.fate === "loaded" ? [el("p", {}, countsText(file.counts)), file.why && muted(file.why)] : file.why,
  ]);
  return rows.length > 0 && card("arrivals", "Files", table(["File", "Fate", "When", "Records"], rows));
}

export function feedView(name) {
  const feed = openedFeed();
  const pipeline = state.pipelines?.find((each) => each.name === feed?.pipeline);
  return [
    el(
      "section",
      { id: "opened", class: "card" },
      el("a", { href: "#feeds" }, "← All feeds"),
      el("h2", { id: "summary" }, name, feed && badge(feed)),
      problemAt("feeds"),
      state.feeds && !feed && alert([`There is no feed ${name}.`]),
      feed &&
        el(
          "div",
          { id: "health", ...staleness() },
          feed.troubles.map((text) => el("p", { class: "problem" }, text)),
          notes(feed.warnings),
          facts(feed),
        ),
    ),
    feed && state.feed.waiting && failures(feed),
    feed && pipeline?.running && drift(pipeline),
    feed && files(),
  ];
}

// The failures that wait for a feed: by reason, and one by one with a trace.

import { el } from "../dom.js";
import { discard, downloadFailures, replay, replayByForce, showFailures, traceFailure } from "../feeds.js";
import { state } from "../state.js";
import { asText, counted, figure, moment, shortened } from "../words.js";
import { bringIntoView, button, card, muted, mutedSpan, panel, problemAt, quietButton, table } from "./parts.js";
import { recordParts, recordSteps } from "./record.js";

const LONGEST_SHOWN = 300; // characters of a record
const QUIET = { class: "quiet" };

// A second press while the first is at work does nothing.
function deed(label, work, more) {
  const isBusy = Boolean(state.running.mending);
  return button(label, () => isBusy || work(), { ...more, "aria-disabled": isBusy });
}

function reasons({ waiting, reason: chosen }) {
  const rows = waiting.reasons.map(({ id, count, step, output, reason }) => [
    figure(count),
    [step, output && muted(`for ${output}`)],
    reason,
    el(
      "div",
      { key: id, class: "deeds" },
      quietButton("Show", () => showFailures({ reason: id === chosen ? null : id }), {
        "aria-pressed": id === chosen,
      }),
      deed("Replay", () => replay({ reasons: [id] }), QUIET),
      deed("Discard", () => discard({ reasons: [id] }, count), { class: "quiet bad" }),
    ),
  ]);
  const others = waiting.waiting_failures - waiting.reasons.reduce((sum, { count }) => sum + count, 0);
  return el(
    "div",
    { id: "reasons" },
    table(["Records", "At", "Reason", ""], rows),
    others > 0 && muted(`${counted(others, "failure")} more, for rarer reasons.`),
  );
}

function recordOf(failure) {
  if (!("input" in failure)) return mutedSpan("Hidden, as a pipeline masks");
  const text = asText(failure.input || (failure.events ?? failure.events_before_route ?? ""));
  return el("code", {}, shortened(text, LONGEST_SHOWN));
}

const placeOf = ({ file, line, index }) =>
  `${file.startsWith("/feeds/") ? "A request" : file.split("/").pop()}, ${line ? `line ${figure(line)}` : `record ${figure(index + 1)}`}`;

function list({ waiting, traced, reason, after }) {
  const open = (failure) => {
    traceFailure(failure);
    bringIntoView("trace");
  };
  const rows = waiting.failures.map((failure) => [
    [el("p", {}, placeOf(failure)), muted(moment(failure.time))],
    [recordOf(failure), el("p", { class: "bad" }, failure.message)],
    quietButton("Trace", () => open(failure), {
      key: failure.id,
      "aria-pressed": failure.id === traced?.id,
      ...(failure.id === traced?.id && { "aria-controls": "trace", tabindex: 0 }),
    }),
  ]);
  return el(
    "div",
    { id: "records" },
    table(["From", "Record", ""], rows),
    after && quietButton("The first ones", () => showFailures({ reason })),
    waiting.next && quietButton("The next ones", () => showFailures({ reason, after: waiting.next })),
  );
}

function trace({ traced, trace: view }, feed) {
  const further = feed.routes.find((route) => route.output === traced.output)?.pipeline;
  const outcomes = {
    failed: "fails today too",
    emitted: "passes today's steps",
    dropped: "is dropped today",
    windowed: "would go into a window, if that is still open",
  };
  const outcome = el("span", { class: view?.outcome === "failed" ? "muted bad" : "muted" }, outcomes[view?.outcome]);
  return panel(
    "trace",
    [placeOf(traced), outcome],
    () => traceFailure(null),
    el(
      "div",
      { class: "deeds" },
      deed("Replay this one", () => replay({ ids: [traced.id] }), QUIET),
      quietButton("See the revision", () => bringIntoView("drift", true)),
      el("a", { class: "quiet", href: `#pipelines/${feed.pipeline}` }, "Edit the pipeline"),
      further && el("a", { class: "quiet", href: `#pipelines/${further}` }, "The route's pipeline and its revision"),
      deed("Discard this one", () => discard({ ids: [traced.id] }, 1), { class: "quiet bad" }),
    ),
    problemAt("trace"),
    view?.pieces.some((piece) => piece.field) && recordParts(view),
    view && recordSteps(view),
  );
}

function actions({ waiting, reason, isRaw }) {
  const hides = waiting.failures.some((failure) => !("input" in failure));
  return el(
    "div",
    { class: "row" },
    deed("Replay all", () => replay({}), { class: "primary" }),
    deed(reason ? "Download those shown" : "Download all", downloadFailures),
    deed("Discard all", () => discard({}, waiting.waiting_failures), { class: "bad" }),
    (hides || isRaw) &&
      button(isRaw ? "Hide the values" : "Show the values", () => showFailures({ reason, isRaw: !isRaw })),
  );
}

export function failures(feed) {
  const own = state.feed;
  const count = own.waiting.waiting_failures;
  return card(
    "failures",
    ["Failures", mutedSpan(count ? `${figure(count)} waiting` : "none waiting")],
    count > 0 && actions(own),
    el(
      "div",
      { id: "mended", role: "status" },
      own.done.map((sentence, place) => el("p", { class: place > 0 && "notice" }, sentence)),
      own.forceable && deed("Replay those by force", () => replayByForce(own.forceable)),
    ),
    problemAt("mending"),
    count > 0 && [
      reasons(own),
      el("h3", {}, own.reason ? "The oldest with that reason" : "The oldest"),
      el("div", { class: "with-detail" }, list(own), own.traced && trace(own, feed)),
    ],
  );
}

// The page as a whole: what is drawn, and the events that belong to no one part of it.

import { draw, el } from "./dom.js";
import { openFeed, watchFeeds } from "./feeds.js";
import { dropped } from "./files.js";
import { isUnsaved, open } from "./sample.js";
import { hasDraft, refresh } from "./saved.js";
import { onUpdate, state, update } from "./state.js";
import { pipelineEditor } from "./views/editor.js";
import { events } from "./views/events.js";
import { feedList, feedView, isTroubled } from "./views/feeds.js";
import { grid } from "./views/grid.js";
import { intake } from "./views/intake.js";
import { layouts } from "./views/layouts.js";
import { savedList, savedPipeline } from "./views/pipelines.js";
import { questions } from "./views/questions.js";
import { source } from "./views/source.js";
import { suggestions } from "./views/suggestions.js";
import { target } from "./views/target.js";

const LONGEST_PRESS_MS = 800; // a list that drops down keeps the release to itself
const DOING = {
  opening: "Reading…",
  report: "Reading…",
  rows: "Running…",
  action: "Working…",
  replacing: "Saving…",
  mending: "Working…",
};

const workbench = () => [
  intake(),
  state.files.length > 0 && source(),
  state.report &&
    el(
      "div",
      { id: "report", tabindex: -1 },
      questions(),
      target(),
      grid(),
      layouts(state.report),
      el("div", { class: "bench" }, suggestions(), pipelineEditor()),
      events(),
    ),
  state.feeds?.length > 0 && feedList(),
  savedList(),
];

function view() {
  if (state.opened) return savedPipeline(state.opened);
  if (state.feed.name) return feedView(state.feed.name);
  return location.hash === "#feeds" ? feedList() : workbench();
}

function feedsLink() {
  const troubled = state.feeds?.filter(isTroubled).length;
  const count = troubled > 0 && el("span", { class: "state held", title: "Held, late or failing" }, troubled);
  return el("a", { href: "#feeds" }, "Feeds", count);
}

const page = () =>
  el(
    "div",
    {},
    el(
      "header",
      {},
      el(
        "h1",
        {},
        el("a", { href: "#" }, el("img", { src: "/static/icon.svg", alt: "", width: 22, height: 22 }), "Scrutinizer"),
      ),
      el("p", { id: "busy", role: "status" }, Object.entries(DOING).find(([lane]) => state.running[lane])?.[1]),
      el(
        "nav",
        {},
        feedsLink(),
        el("a", { href: "#saved" }, "Pipelines"),
        el("a", { href: "/docs", target: "_blank", rel: "opener" }, "API"),
      ),
    ),
    el("main", { tabindex: -1 }, view()),
  );

function followAddress() {
  const [, kind, name] = location.hash.match(/^#(pipelines|feeds)\/([\w.-]+)$/) ?? [];
  update({ opened: kind === "pipelines" ? name : null, versions: null });
  openFeed(kind === "feeds" ? name : null);
  refresh();
  requestAnimationFrame(() =>
    location.hash === "#saved" ? document.getElementById("saved").scrollIntoView() : scrollTo(0, 0),
  );
}

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

// Pressing one control commits what was typed in another. Nothing may move until the click has landed.
let press = null;
const show = () => press || draw(document.getElementById("app"), page());
function endPress(delay) {
  clearTimeout(press);
  press = setTimeout(() => {
    press = null;
    show();
  }, delay);
}

onUpdate(show);
document.onpointerdown = () => endPress(LONGEST_PRESS_MS);
document.onpointerup = () => endPress(0);
window.onhashchange = followAddress;
window.onbeforeunload = (event) => {
  const isTyped = !state.files.length && document.getElementById("pasted")?.value;
  if (isTyped || isUnsaved() || Object.keys(state.drafts).some(hasDraft)) event.preventDefault();
};
document.onpaste = ({ target, clipboardData }) => {
  const text = clipboardData.getData("text");
  const files = clipboardData.files.length && !text ? [...clipboardData.files] : [new File([text], "pasted.txt")];
  if (!target.closest?.("input, textarea") && document.getElementById("intake") && files[0].size)
    open(() => files, true);
};
document.ondragover = (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  if (!state.isDropping) update({ isDropping: true });
};
document.ondragleave = () => update({ isDropping: false });
document.ondrop = (event) => {
  update({ isDropping: false });
  if (!hasFiles(event)) return;
  event.preventDefault();
  const files = dropped(event.dataTransfer); // at once, as the event takes them with it
  open(() => files);
};
followAddress();
watchFeeds();

// What can be done with the pipeline in the editor. Each action waits for the changes made before it.

import { Problem, call, form, pipelinePath, token } from "./api.js";
import { offer } from "./files.js";
import { loadSaved, savedText, unlessChanged } from "./saved.js";
import { inTurn, settled, state, update } from "./state.js";
import { isAgreed } from "./trials.js";
import { counted } from "./words.js";

const NAME = /^[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}$/;
const NAME_RULE =
  "A name is up to 100 letters, digits, dots, hyphens and underscores, and starts with neither a dot nor a hyphen.";

// `action` gives a sentence on what it did, and perhaps some text to show.
function act(action, mustRun = true) {
  const { pending, idle } = state;
  if (!state.running.action) update({ done: [], problems: { ...state.problems, actions: undefined } });
  inTurn("action", "actions", async (signal) => {
    await settled("opening", "report", "rows");
    signal.throwIfAborted();
    if (mustRun && state.problems.yaml)
      throw new Problem(["Nothing was done, as the pipeline does not run. Its problem is shown beneath it."]);
    const hasLostSome = state.idle.some((entry) => !idle.map(String).includes(String(entry)));
    if (hasLostSome || pending.some(({ place }) => state.problems[place])) {
      throw new Problem([
        "Nothing was done, as your last change did not go through as you made it. Look at it, then try again.",
      ]);
    }
    const [sentence, output] = await action(state.text, state.name, signal);
    update({ done: [...state.done, { sentence, output }] });
  });
}

// A reply may come after the pipeline has changed again, as when a mask was switched on meanwhile.
function checkUnchanged(text) {
  if (state.text !== text || state.pending.length)
    throw new Problem(["Nothing was done, as the pipeline changed meanwhile. Try again."]);
}

export const save = () =>
  act(async (text, name) => {
    if (!NAME.test(name)) throw new Problem([NAME_RULE]);
    const existing = await savedText(name);
    if (existing && !(await isAgreed(name, text, `Replace the saved pipeline ${name}?`))) return ["Nothing was saved."];
    checkUnchanged(text);
    const request = { method: "PUT", body: text, headers: unlessChanged(existing?.tag) };
    await call(pipelinePath(name), request).catch((error) => {
      if (error.status !== 412) throw error;
      throw new Problem([`Nothing was saved, as somebody has just saved ${name}. Try again to replace that.`]);
    });
    update({ keptText: text });
    loadSaved();
    return [`Saved as ${name}. Send it data like this:`, curlLine(text, name, true)];
  });

// The line names the pipeline if this very text is saved, and otherwise holds the pipeline itself.
function curlLine(text, name, isSaved) {
  const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;
  const start = `curl${token() ? ' -H "Authorization: Bearer $AGENT_TOKEN"' : ""}`;
  const file = `-F ${quoted(`file=@"${state.files[0].name.replace(/["\\]/g, "\\$&")}"`)}`;
  if (isSaved) return `${start} ${file} ${quoted(`${location.origin}/enrich/${name}`)}`;
  return `${start} ${file} --form-string ${quoted(`pipeline=${text}`)} ${quoted(`${location.origin}/enrich`)}`;
}

export const copyCurlLine = () =>
  act(async (text, name) => {
    const line = curlLine(text, name, NAME.test(name) && (await savedText(name))?.text === text);
    const isCopied = await navigator.clipboard?.writeText(line).then(
      () => true,
      () => false,
    );
    return [isCopied ? "Copied:" : "Copy this:", line];
  });

export const download = (format) =>
  act(async (text, name, signal) => {
    const { blob, headers } = await call(
      `/download?raw=true&format=${format}`,
      form(state.files, text, { signal, isFile: true }),
    );
    const { emitted, failed, escaped } = JSON.parse(headers.get("X-Counts"));
    checkUnchanged(text);
    offer(blob, `${name || "events"}.${format === "errors" ? "failed.jsonl" : format}`);
    if (format === "errors") return [`Downloaded ${counted(failed, "failed record")}, as they came and with no mask.`];
    const remarks = [
      failed > 0 && `It lacks the ${counted(failed, "failed record")}.`,
      escaped > 0 && `${counted(escaped, "cell")} got an apostrophe, so as not to run as a formula.`,
    ];
    return [[`Downloaded ${counted(emitted, "event")}.`, ...remarks.filter(Boolean)].join(" ")];
  });

export const downloadPipeline = () =>
  act(async (text, name) => {
    offer(new Blob([text]), `${name || "pipeline"}.yaml`);
    update({ keptText: text });
    return ["Downloaded the pipeline."];
  }, false);

export const exportSchema = (format) =>
  act(async (text, name, signal) => {
    const query = new URLSearchParams({ format, table: name || "events" });
    const reply = await call(`/export?${query}`, form(state.files, text, { signal }));
    const file = `${name || "events"}.${format === "jsonschema" ? "schema.json" : `${format}.sql`}`;
    offer(reply.blob, file);
    return [`Downloaded ${file}:`, reply.text];
  });

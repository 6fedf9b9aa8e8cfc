// Keeping both of two changes to one text: the user's typing, and a new suggestion from the agent.

// Each key at the top of the document, with the lines beneath it.
const blocksOf = (text) => text.split(/^(?=\w+:)/m);
const keyOf = (block) => block.match(/^\w*/)[0];
const indentOf = (block) => block?.match(/\n( *)[^\s#]/)?.[1].length;

// `text`, with each of its blocks as far in as `model` has that one.
export function indentedLike(model, text) {
  const indents = new Map(blocksOf(model).map((block) => [keyOf(block), indentOf(block)]));
  const moved = (block) => {
    const [from, to] = [indentOf(block), indents.get(keyOf(block))];
    if (from === undefined || to === undefined) return block;
    return block.replace(new RegExp(`\\n {${from}}(?=.)`, "g"), `\n${" ".repeat(to)}`);
  };
  return blocksOf(text).map(moved).join("");
}

// A list in brackets cannot go on with dashes.
const mixesLists = (block) => /^steps:\s*\[/.test(block) && /\n *- /.test(block);

// The text's lines; but a step, like any item of a list, is one piece with the lines indented under it.
export function piecesOf(text) {
  const lines = text.replace(/^steps: \[\]$/m, "steps:").split("\n");
  const indent = (line) => line.search(/\S/);
  const isRemark = (line) => /^\s*(#|$)/.test(line);
  const pieces = [];
  for (let start = 0, end; start < lines.length; start = end) {
    end = start + 1;
    for (let next = end; /^\s*- /.test(lines[start]) && next < lines.length; next++) {
      if (isRemark(lines[next])) continue;
      if (indent(lines[next]) <= indent(lines[start])) break;
      end = next + 1;
    }
    pieces.push(lines.slice(start, end).join("\n"));
  }
  return pieces;
}

// The stretches of `base` that differ in `changed`, each as { from, to, lines }.
function hunks(base, changed) {
  // For each pair of places, how many lines the two have in common from there on.
  const common = Array.from({ length: base.length + 1 }, () => new Uint16Array(changed.length + 1));
  for (let a = base.length - 1; a >= 0; a--) {
    for (let b = changed.length - 1; b >= 0; b--) {
      common[a][b] = base[a] === changed[b] ? common[a + 1][b + 1] + 1 : Math.max(common[a + 1][b], common[a][b + 1]);
    }
  }
  const found = [];
  for (let a = 0, b = 0, open = null; a < base.length || b < changed.length;) {
    if (base[a] === changed[b]) {
      [a, b, open] = [a + 1, b + 1, null];
      continue;
    }
    if (!open) found.push((open = { from: a, to: a, lines: [] }));
    if (a === base.length || (b < changed.length && common[a][b + 1] >= common[a + 1][b]))
      open.lines.push(changed[b++]);
    else open.to = ++a;
  }
  return found;
}

// The merged text, or null if both change the same piece.
// Where both add pieces at one place, theirs come first, so that a suggested mask guards the user's steps.
function mergedPieces(base, ours, theirs) {
  const both = [theirs, ours].flatMap((pieces) => hunks(base, pieces));
  const distinct = new Map(both.map((hunk) => [JSON.stringify(hunk), hunk]));
  const lines = [];
  let place = 0;
  for (const { from, to, lines: added } of [...distinct.values()].sort(
    (one, other) => one.from - other.from || one.to - other.to,
  )) {
    if (from < place) return null;
    lines.push(...base.slice(place, from), ...added);
    place = to;
  }
  return [...lines, ...base.slice(place)].join("\n");
}

const isAMapStep = (piece) => /^\s*- (\{\s*)?map:/.test(piece);
export const mapStepIn = (text) => piecesOf(text).find(isAMapStep);

// A map step holds all the fields of a target, so it is merged field by field. Null if that cannot be done.
function mergedMapStep(steps) {
  const indents = new Set(steps.map((step) => step?.match(/^ *- map:\n +fields:\n( +)/)?.[1].length));
  const [indent] = indents;
  if (indents.size > 1 || !indent) return null;
  const nextField = new RegExp(`\\n(?= {0,${indent}}\\S)`);
  return mergedPieces(...steps.map((step) => step.split(nextField)));
}

// The text with both changes, or null if they do not go together.
export function merged(baseText, ours, theirs) {
  if (ours === baseText || ours === theirs) return theirs;
  const versions = [indentedLike(ours, baseText), ours, indentedLike(ours, theirs)].map(piecesOf);
  const mapSteps = versions.map((pieces) => pieces.find(isAMapStep));
  const mapStep = mergedMapStep(mapSteps);
  const withMapStep = (pieces, at) => (mapStep ? pieces.with(pieces.indexOf(mapSteps[at]), mapStep) : pieces);
  const text = mergedPieces(...versions.map(withMapStep))?.replace(/^steps:(?=\n\w)/m, "steps: []");
  return text === undefined || blocksOf(text).some(mixesLists) ? null : text;
}

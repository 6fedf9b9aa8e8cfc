// Keeping both of two changes to one text: the user's typing, and a new suggestion from the agent.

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
  for (let a = 0, b = 0, open = null; a < base.length || b < changed.length; ) {
    if (base[a] === changed[b]) {
      [a, b, open] = [a + 1, b + 1, null];
      continue;
    }
    if (!open) found.push((open = { from: a, to: a, lines: [] }));
    if (a === base.length || (b < changed.length && common[a][b + 1] >= common[a + 1][b])) open.lines.push(changed[b++]);
    else open.to = ++a;
  }
  return found;
}

// Null if both change the same lines. Where both add lines at one place, theirs come first: a mask then guards ours.
export function merged(baseText, ours, theirs) {
  if (ours === baseText || ours === theirs) return theirs;
  const base = baseText.split("\n");
  const both = [theirs, ours].flatMap((text) => hunks(base, text.split("\n")));
  const distinct = new Map(both.map((hunk) => [JSON.stringify(hunk), hunk]));
  const lines = [];
  let place = 0;
  for (const { from, to, lines: added } of [...distinct.values()].sort((one, other) => one.from - other.from || one.to - other.to)) {
    if (from < place) return null;
    lines.push(...base.slice(place, from), ...added);
    place = to;
  }
  return [...lines, ...base.slice(place)].join("\n");
}

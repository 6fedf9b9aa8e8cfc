// Views describe elements, and `draw` brings the page into line with them. An element that stays is kept, with its
// focus, its scrolling and whatever is half typed in it. Data only ever becomes text, never markup.

export const el = (tag, properties = {}, ...children) => ({
  tag,
  properties,
  children: children.flat(Infinity).filter((child) => child || child === 0),
});

const described = new WeakMap();

function keyed(children) {
  const seen = new Map();
  return children.map((child) => {
    const kind = child.tag ? `${child.tag} ${child.properties.id ?? child.properties.key ?? ""}` : "text";
    seen.set(kind, (seen.get(kind) ?? 0) + 1);
    return [`${kind} ${seen.get(kind)}`, child];
  });
}

function drawChildren(parent, children) {
  const wanted = new Map(keyed(children));
  const kept = new Map([...parent.childNodes].map((node) => [described.get(node)?.key, node]));
  for (const [key, node] of kept) if (!wanted.has(key)) node.remove();
  let next = parent.firstChild;
  for (const [key, child] of wanted) {
    const node = kept.get(key) ?? (child.tag ? document.createElement(child.tag) : document.createTextNode(""));
    if (node === next) next = node.nextSibling;
    else parent.insertBefore(node, next);
    const before = described.get(node)?.child;
    described.set(node, { key, child });
    if (child === before) continue;
    if (!child.tag) node.data = child;
    else drawElement(node, child, before?.properties ?? {});
  }
}

function drawElement(node, { properties, children }, before) {
  drawChildren(node, children);
  for (const name of Object.keys({ ...before, ...properties })) {
    const value = properties[name];
    if (name === "checked" || (name === "value" && node.tagName === "SELECT")) node[name] = value;
    else if (value === before[name] || name === "key") continue;
    else if (name === "value") replaceValue(node, value ?? "");
    else if (name.startsWith("on")) node[name] = value;
    else if (value === undefined || (value === false && !name.startsWith("aria-"))) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
}

// The caret stays beside the text that it was in.
function replaceValue(node, value) {
  const { value: old, selectionStart: caret } = node;
  if (old === value) return;
  node.value = value;
  if (node !== document.activeElement || typeof caret !== "number") return;
  const place = value.startsWith(old.slice(0, caret)) ? caret : Math.max(0, value.length - (old.length - caret));
  node.setSelectionRange(place, place);
}

// If the element with the focus goes, the nearest section around it takes that over.
export function draw(root, view) {
  const around = [];
  for (let node = document.activeElement; node && node !== root; node = node.parentElement) around.push(node);
  drawChildren(root, view.children);
  if (document.activeElement !== document.body) return;
  around
    .find((node) => node.isConnected && (node === around[0] || node.hasAttribute("tabindex")))
    ?.focus({ preventScroll: true });
}

// Wraps a large view, so that it is described again only when one of its arguments has changed.
export function remembering(view) {
  let last = { given: [] };
  return (...given) => {
    if (given.some((each, place) => each !== last.given[place])) last = { given, result: view(...given) };
    return last.result;
  };
}

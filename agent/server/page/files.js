// Files coming in, and going out.

import { Problem } from "./api.js";

const MEBIBYTE = 2 ** 20;
const size = (bytes) => (bytes < MEBIBYTE ? `${Math.ceil(bytes / 1024)} KiB` : `${+(bytes / MEBIBYTE).toFixed(1)} MiB`);
const isHidden = ({ name }) => /^(\.|~\$)/.test(name);

async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const reader = entry.createReader();
  const entries = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;)
    entries.push(...some);
  const shown = entries.filter((each) => !isHidden(each)).sort((one, other) => one.name.localeCompare(other.name));
  return (await Promise.all(shown.map(filesIn))).flat();
}

// A folder stands for the files in it.
export async function dropped({ items, files }) {
  const entries = [...items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry());
  if (!entries.some((entry) => entry?.isDirectory)) return [...files];
  const found = await Promise.all(entries.map(filesIn)).catch(() => {
    throw new Problem(["The folder cannot be read. Choose its files instead."]);
  });
  return found.flat();
}

// A pipeline and its answers tell files by their names. So each file gets a name of its own,
// with no character that a form would change.
function distinctNames(files) {
  const names = new Set();
  for (const file of files) {
    const plain = file.name.replace(/["\r\n]/g, "'");
    let name = plain;
    for (let number = 2; names.has(name); number++) name = plain.replace(/\.|$/, ` (${number})$&`);
    names.add(name);
  }
  return [...names];
}

// The files are copied into memory, as the sample is sent again with each change, and its files may change or go meanwhile.
export async function copiesOf(files, limit = Infinity) {
  const total = files.reduce((sum, file) => sum + file.size, 0);
  if (!files.length) throw new Problem(["The folder has no files."]);
  if (total > limit) {
    const larger = size(total) === size(limit) ? "a little too large" : size(total);
    throw new Problem([
      `The sample is ${larger}, and this agent takes ${size(limit)}. Its first few thousand lines will do.`,
    ]);
  }
  const names = distinctNames(files);
  const copies = await Promise.all(
    files.map(async (file, place) => {
      const bytes = await file.arrayBuffer().catch(() => {
        throw new Problem([`${file.name} cannot be read. It may have changed or moved; choose it again.`]);
      });
      return new File([bytes], names[place]);
    }),
  );
  if (!total) throw new Problem([`${files[0].name} is empty.`]);
  return copies;
}

export function offer(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

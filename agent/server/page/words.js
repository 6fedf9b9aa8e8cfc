// Values and numbers as text.

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const figure = (number) => number.toLocaleString("en");
export const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
export const countsText = (counts) =>
  Object.entries(counts)
    .map(([name, count]) => `${figure(count)} ${name}`)
    .join(" · ");

export const shortened = (text, longest) => (text.length > longest ? `${text.slice(0, longest)}…` : text);
export const hasInIt = (name, search) => name.toLowerCase().includes(search.trim().toLowerCase());

export function percent(part, whole = 1) {
  const share = (100 * asText(part)) / (whole || 1);
  return `${share > 0 && share < 1 ? "<1" : Math.round(share)}%`;
}

export const moment = (time) => new Date(time).toLocaleString();

export function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log2(bytes || 1) / 10));
  return power ? `${(bytes / 1024 ** power).toFixed(1)} ${" KMG"[power]}iB` : counted(bytes, "byte");
}

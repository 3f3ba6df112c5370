// Numbers and labels as the page writes them.

export const ASPECTS = ["shape", "color", "texture"];

export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function percent(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`;
}

export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Return `items`, which may be elements, with commas and an "and" between them. */
export function listed(items) {
  const parts = new Intl.ListFormat("en").formatToParts(items.map((_, index) => String(index)));
  return parts.map(({ type, value }) => (type === "element" ? items[value] : value));
}

export function diagnosisOf(record) {
  return record.diagnosis ?? "No diagnosis";
}

export function valueText(value) {
  if (typeof value === "boolean") return value ? "yes" : "no";
  return typeof value === "object" ? JSON.stringify(value) : String(value);
}

/** `lead`, and then a case's metadata, on one line. A number means nothing without its name. */
export function caseLine(lead, { metadata }) {
  const facts = Object.entries(metadata)
    .filter(([, value]) => ["string", "number"].includes(typeof value) && value !== "")
    .map(([name, value]) => (typeof value === "number" ? `${name} ${value}` : value));
  return [lead, ...facts].join(" · ");
}

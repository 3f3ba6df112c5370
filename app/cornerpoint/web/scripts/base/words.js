// Numbers and labels as the page writes them.

export const ASPECTS = ["shape", "color", "texture"];
export const USUAL_METADATA = ["age", "sex", "site"];

export function capitalized(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function percent(share) {
  if (share < 1 && share >= 0.995) return ">99%";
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

/** A case's metadata on one line. A number means nothing without its name. */
export function factsOf({ metadata }) {
  return Object.entries(metadata)
    .filter(([, value]) => ["string", "number"].includes(typeof value) && value !== "")
    .map(([name, value]) => (typeof value === "number" ? `${name} ${value}` : value))
    .join(" · ");
}

/** Whose case it is, and of which day. */
export function ownerOf({ patient_id: patient, lesion_id: lesion, taken }) {
  return dotted(patient && `patient ${patient}`, lesion && `lesion ${lesion}`, taken);
}

export function idsOf(record) {
  return dotted(record.id, ownerOf(record));
}

/** What is known of a diagnosis besides its words. */
export function standingOf({ diagnosis, family, nature, confirmed }) {
  const isNamed = !diagnosis || areSpelledAlike(diagnosis, family ?? diagnosis);
  const proof = { true: "by histopathology", false: "no histopathology" }[confirmed];
  return dotted(!isNamed && family, nature, proof);
}

export function dotted(...parts) {
  return parts.filter(Boolean).join(" · ");
}

export function labelOf(name) {
  return capitalized(name.replaceAll("_", " "));
}

/** Return `text` with single spaces between its words, and accents in one encoding. */
export function tidy(text) {
  return text.trim().replace(/\s+/g, " ").normalize("NFC");
}

export function areSpelledAlike(one, other) {
  return tidy(one).toLowerCase() === tidy(other).toLowerCase();
}

/** Return an id as the service takes it, or throw why it would not. `what` is such as "case id". */
export function checkedId(text, what) {
  const id = text.trim();
  if (!id) throw new Error(`Enter a ${what}.`);
  if (/^\.\.?$/.test(id)) throw new Error(`A ${what} needs more than dots.`);
  return id;
}

export function checkedName(text, what) {
  if (text.includes("/")) throw new Error(`A ${what} cannot have a slash (/). Use a hyphen.`);
  return checkedId(tidy(text), what);
}

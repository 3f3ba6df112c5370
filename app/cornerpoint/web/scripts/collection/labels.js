// A case's labels as fields. `edits` has the text of those that were changed: by name, and for
// metadata by `metadata.` and its key.

import { field, input, select, suggestions } from "../base/controls.js";
import { h } from "../base/preact.js";
import { collection } from "../base/session.js";
import { USUAL_METADATA, labelOf, valueText } from "../base/words.js";

const METADATA = "metadata.";
const CONFIRMATIONS = [
  ["", "Not known"],
  ["yes", "Yes"],
  ["no", "No"],
];
const LABELS = {
  diagnosis: ["Diagnosis", { list: "diagnoses" }],
  confirmed: ["Confirmed by histopathology", { choices: CONFIRMATIONS }],
  patient_id: ["Patient id", { placeholder: "Not a name" }],
  lesion_id: ["Lesion id", { title: "Shared by all pictures of one lesion of the patient" }],
  taken: ["Taken on", { type: "date", max: "9999-12-31" }],
};
export const NO_LABELS = { metadata: {} };

const isEditable = (value) => ["string", "number", "undefined"].includes(typeof value);

function textOf(record, name) {
  const value = name.startsWith(METADATA)
    ? record.metadata[name.slice(METADATA.length)]
    : record[name];
  return valueText(value ?? "");
}

/** `onedits` gets all edits, without those that are as the record has them. */
export function labelFields(record, edits, onedits) {
  const control = (name, label, { choices, ...attributes }) => {
    const ontext = (text) => {
      const { [name]: _, ...others } = edits;
      onedits(text === textOf(record, name) ? others : { ...others, [name]: text });
    };
    const text = edits[name] ?? textOf(record, name);
    if (choices) return field(label, select(choices, text, ontext));
    return field(label, input(text, ontext, { maxlength: 256, ...attributes }));
  };
  const { metadata } = record;
  const keys = [...new Set([...USUAL_METADATA, ...Object.keys(metadata)])];
  const metadataField = (key) =>
    control(METADATA + key, labelOf(key), {
      ...(key === "sex" && { list: "sexes" }),
      ...(isNumeric(record, key) && { type: "number", step: "any" }),
      ...(key === "age" && { min: 0, max: 130 }),
    });
  const fact = (key) => [h("dt", {}, key), h("dd", {}, valueText(metadata[key]))];
  const fixed = keys.filter((key) => !isEditable(metadata[key] ?? undefined));
  const own = Object.entries(LABELS).map(([name, [label, more]]) => control(name, label, more));
  return [
    own.slice(0, 2),
    h("div", { class: "halves" }, own.slice(2)),
    h("div", { class: "halves" }, keys.filter((key) => !fixed.includes(key)).map(metadataField)),
    fixed.length > 0 && h("dl", { class: "facts" }, fixed.map(fact)),
    suggestions("diagnoses", Object.keys(collection().diagnoses)),
    suggestions("sexes", ["female", "male"]),
  ];
}

function isNumeric({ metadata }, key) {
  return typeof (metadata[key] ?? (key === "age" ? 0 : "")) === "number";
}

/** Return the labels that `edits` change, as the service takes them. */
export function editedLabels(record, edits) {
  const [labels, metadata] = [{}, new Map(Object.entries(record.metadata))];
  for (const [name, typed] of Object.entries(edits)) {
    const [text, key] = [typed.trim(), name.slice(METADATA.length)];
    if (name in LABELS) labels[name] = text ? (name === "confirmed" ? text === "yes" : text) : null;
    if (!name.startsWith(METADATA)) continue;
    if (text) metadata.set(key, isNumeric(record, key) ? Number(text) : text);
    else metadata.delete(key);
    labels.metadata = Object.fromEntries(metadata);
  }
  return labels;
}

/** Say how the labels of one version of a case differ from those of an `earlier` one. */
export function differences(record, earlier, verb = "is now") {
  const keys = Object.keys({ ...earlier.metadata, ...record.metadata });
  const names = [
    ...Object.entries(LABELS).map(([name, [label]]) => [name, label]),
    ...keys.map((key) => [METADATA + key, labelOf(key)]),
  ];
  const now = (name) => (textOf(record, name) ? `“${textOf(record, name)}”` : "blank");
  return names
    .filter(([name]) => textOf(record, name) !== textOf(earlier, name))
    .map(([name, label]) => `${label} ${verb} ${now(name)}.`);
}

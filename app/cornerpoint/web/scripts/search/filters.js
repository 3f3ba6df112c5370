// Narrowing a search by diagnosis, patient, date and metadata.

import { call, parameters, route } from "../base/api.js";
import {
  LateInput,
  button,
  chip,
  failure,
  field,
  loading,
  select,
  suggestions,
} from "../base/controls.js";
import { useLoad } from "../base/hooks.js";
import { h } from "../base/preact.js";
import { collection, diagnosedCount, revision } from "../base/session.js";
import { USUAL_METADATA, labelOf, valueText } from "../base/words.js";
import { NO_FILTERS, changeSearch, search } from "./searches.js";

const FIELDS = 12;
/** Past this many values, one is typed, with the commonest as suggestions. */
const LISTED_VALUES = 300;

const change = (changes) => changeSearch({ filters: { ...search().filters, ...changes } });

export function Filters() {
  const [{ filters }, { name, count }] = [search(), collection()];
  const path = route(name, "metadata") + parameters({ limit: LISTED_VALUES });
  const metadata = useLoad(() => call("GET", path), [], revision());
  const diagnosed = diagnosedCount(collection());
  const text = (label, part, placeholder) => {
    const ontext = (typed) => change({ [part]: typed });
    return field(
      label,
      h(LateInput, { value: filters[part], ontext, placeholder, maxlength: 256 }),
    );
  };
  const flag = (label, part) => chip(label, filters[part], (isOn) => change({ [part]: isOn }));
  return h(
    "div",
    { class: "filters stack", id: "filters" },
    diagnosisChips(),
    h(
      "div",
      { class: "row conditions" },
      offered(metadata.value?.keys ?? []).map(condition),
      bounds("Taken", "date", filters.taken, (taken) => change({ taken })),
      text("Only of patient", "patient", "Any"),
      text("Leave out earlier visits of", "leaveOut", "Case, lesion or patient id"),
      flag("Only with histopathology", "confirmed"),
      diagnosed > 0 &&
        diagnosed < count &&
        flag("Include cases without a diagnosis", "withUndiagnosed"),
      button("Clear filters", () => change(NO_FILTERS), { class: "quiet" }),
    ),
    metadata.pending && loading("Looking at the cases…"),
    failure(metadata),
  );
}

/** A family stands for all its diagnoses, which can then be chosen one by one. */
function diagnosisChips() {
  const chosen = search().filters.diagnoses;
  const families = Object.entries(collection().families);
  const isChosen = (names) => names.some((name) => chosen.includes(name));
  const chipOf = (label, names) => {
    const others = chosen.filter((name) => !names.includes(name));
    const choose = (isOn) => change({ diagnoses: isOn ? [...others, ...names] : others });
    return chip(label, isChosen(names), choose);
  };
  const row = (legend, chips) =>
    chips.length > 0 &&
    h("fieldset", {}, h("legend", {}, legend), h("div", { class: "row" }, chips));
  const gone = chosen.filter((name) => !Object.hasOwn(collection().diagnoses, name));
  const within = families
    .map(([, { diagnoses }]) => diagnoses)
    .filter((names) => names.length > 1 && isChosen(names));
  return [
    row(
      "Diagnosis",
      families.map(([family, { diagnoses }]) => chipOf(family, diagnoses)),
    ),
    row(
      "In these words",
      [...within.flat(), ...gone].map((name) => chipOf(name, [name])),
    ),
  ];
}

function offered(keys) {
  const isSet = ({ key }) => search().filters.metadata.some(([name]) => name === key);
  const place = ({ key }) => [...USUAL_METADATA, key].indexOf(key);
  return keys
    .filter((one) => one.distinct > 1 || isSet(one))
    .sort((a, b) => place(a) - place(b))
    .filter((one, index) => index < FIELDS || isSet(one));
}

function condition({ key, distinct, values: counts }, index) {
  const [label, values] = [labelOf(key), counts.map(({ value }) => value)];
  const wanted = new Map(search().filters.metadata).get(key);
  const set = (value) => {
    const others = search().filters.metadata.filter(([other]) => other !== key);
    change({ metadata: value === null ? others : [...others, [key, value]] });
  };
  if (values.filter((value) => typeof value === "number").length > values.length / 2) {
    return bounds(label, "number", wanted, set);
  }
  if (distinct > values.length) {
    const [list, ontext] = [`values-${index}`, (text) => set(text || null)];
    const typed = h(LateInput, { value: wanted, ontext, list, placeholder: "Any" });
    return [field(label, typed), suggestions(list, values)];
  }
  const choices = [...new Set([...values, wanted ?? []].flat())].sort();
  const labeled = choices.map((value) => [value, valueText(value)]);
  return field(label, select([[null, "Any"], ...labeled], wanted, set));
}

/** `type` is "number" or "date". `set` gets { gte, lte }, or null for neither. */
function bounds(label, type, wanted, set) {
  const bound = (side, placeholder) => {
    const ontext = (text) => {
      const { [side]: _, ...given } = wanted ?? {};
      if (text) given[side] = type === "number" ? Number(text) : text;
      set(Object.keys(given).length ? given : null);
    };
    const named = { placeholder, "aria-label": `${label} ${placeholder}` };
    const limits = type === "number" ? { step: "any" } : { max: "9999-12-31" };
    return h(LateInput, { type, value: wanted?.[side], ontext, ...named, ...limits });
  };
  const inputs = h("div", { class: "bounds" }, bound("gte", "from"), "–", bound("lte", "to"));
  return h("fieldset", {}, h("legend", {}, label), inputs);
}

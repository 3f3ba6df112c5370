// Narrowing a search by diagnosis and metadata.

import { LateInput, button, chip, failure, field, loading, select } from "../base/controls.js";
import { useLoad } from "../base/hooks.js";
import { h } from "../base/preact.js";
import { collection, diagnosedCount, revision } from "../base/session.js";
import { labelOf, valueText } from "../base/words.js";
import { surroundings } from "./answers.js";
import { NO_FILTERS, changeSearch, search } from "./searches.js";

const FIELDS = 12;

const change = (changes) => changeSearch({ filters: { ...search().filters, ...changes } });

export function Filters({ subject }) {
  const { filters } = search();
  const nearby = useLoad(() => surroundings(subject), [], revision());
  const diagnosed = diagnosedCount(collection());
  const diagnosis = (name) => {
    const others = filters.diagnoses.filter((other) => other !== name);
    const choose = (isChosen) => change({ diagnoses: isChosen ? [...others, name] : others });
    return chip(name, filters.diagnoses.includes(name), choose);
  };
  const names = [...new Set([...Object.keys(collection().diagnoses), ...filters.diagnoses])];
  const leaveOut = { value: filters.leaveOut, ontext: (text) => change({ leaveOut: text }) };
  return h(
    "div",
    { class: "filters stack", id: "filters" },
    names.length > 0 &&
      h(
        "fieldset",
        {},
        h("legend", {}, "Diagnosis"),
        h("div", { class: "row" }, names.map(diagnosis)),
      ),
    h(
      "div",
      { class: "row conditions" },
      valuesByField(nearby.value ?? [])
        .slice(0, FIELDS)
        .map(([name, values]) => condition(name, values)),
      field(
        "Leave out earlier visits of",
        h(LateInput, { ...leaveOut, placeholder: "Case or lesion id", maxlength: 256 }),
      ),
      diagnosed > 0 &&
        diagnosed < collection().count &&
        chip("Include cases without a diagnosis", filters.withUndiagnosed, (withUndiagnosed) =>
          change({ withUndiagnosed }),
        ),
      button("Clear filters", () => change(NO_FILTERS), { class: "quiet" }),
    ),
    nearby.pending && loading("Looking at the cases…"),
    failure(nearby),
  );
}

function valuesByField(cases) {
  const fields = new Map();
  for (const [name, value] of cases.flatMap(({ metadata }) => Object.entries(metadata))) {
    if (typeof value !== "object") fields.set(name, (fields.get(name) ?? new Set()).add(value));
  }
  return [...fields]
    .filter(([, values]) => values.size > 1)
    .map(([name, values]) => [name, [...values]]);
}

function condition(name, values) {
  const [label, wanted] = [labelOf(name), new Map(search().filters.metadata).get(name)];
  const set = (value) => {
    const others = search().filters.metadata.filter(([other]) => other !== name);
    change({ metadata: value === null ? others : [...others, [name, value]] });
  };
  if (values.filter((value) => typeof value === "number").length > values.length / 2) {
    const bound = (side, placeholder) => {
      const ontext = (text) => {
        const { [side]: _, ...bounds } = wanted ?? {};
        if (text) bounds[side] = Number(text);
        set(Object.keys(bounds).length ? bounds : null);
      };
      const named = { placeholder, "aria-label": `${label} ${placeholder}` };
      return h(LateInput, { type: "number", step: "any", value: wanted?.[side], ontext, ...named });
    };
    const inputs = h("div", { class: "bounds" }, bound("gte", "from"), "–", bound("lte", "to"));
    return h("fieldset", {}, h("legend", {}, label), inputs);
  }
  const choices = [...new Set([...values, wanted ?? []].flat())].sort();
  const labeled = choices.map((value) => [value, valueText(value)]);
  return field(label, select([[null, "Any"], ...labeled], wanted, set));
}

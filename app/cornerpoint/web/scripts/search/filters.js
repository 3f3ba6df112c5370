// Narrowing a search by diagnosis and metadata.

import { button, field, loading, notice, select, textInput } from "../base/controls.js";
import { fill, h } from "../base/dom.js";
import { diagnosedCount } from "../base/session.js";
import { capitalized, valueText } from "../base/words.js";

const FIELDS = 12;
const LISTED_VALUES = 24;

export function filterCount({ filter, lesion_id: lesion }) {
  const parts = [filter.diagnosis, lesion, ...Object.keys(filter.metadata ?? {})];
  return parts.filter(Boolean).length;
}

/** Fill `panel`. The metadata on offer is what cases near the subject have. */
export async function showFilters(panel, inquiry, collection) {
  fill(panel, loading("Looking at the cases…"));
  let nearby;
  try {
    nearby = await inquiry.surroundings();
  } catch (error) {
    return fill(panel, notice("error", error.message));
  }
  const boxes = Object.keys(collection.diagnoses).map((value) =>
    h("input", { type: "checkbox", value }),
  );
  const conditions = [...valuesByField(nearby)]
    .slice(0, FIELDS)
    .map(([name, values]) => condition(name, values));
  const lesion = textInput({ placeholder: "Lesion id" });
  const undiagnosed = h("input", { type: "checkbox" });
  const diagnosed = diagnosedCount(collection);

  const apply = () => {
    const diagnoses = boxes.filter((box) => box.checked).map((box) => box.value);
    const metadata = conditions
      .map(({ name, read }) => [name, read()])
      .filter(([, wanted]) => wanted !== null);
    const filter = {
      diagnosis: diagnoses.length ? diagnoses : null,
      labeled: (diagnosed > 0 && !undiagnosed.checked) || null,
      metadata: Object.fromEntries(metadata),
    };
    inquiry.search({ filter, lesion_id: lesion.value.trim() || null });
  };
  const clear = () => {
    element.reset();
    apply();
  };
  const chips = boxes.map((box) => h("label", { class: "chip" }, box, box.value));
  const element = h(
    "form",
    { onchange: apply, onsubmit: (event) => event.preventDefault() },
    chips.length > 0 &&
      h("fieldset", {}, h("legend", {}, "Diagnosis"), h("div", { class: "row" }, chips)),
    h(
      "div",
      { class: "row conditions" },
      conditions.map((one) => one.element),
      field("Leave out earlier visits of", lesion),
      diagnosed > 0 &&
        diagnosed < collection.count &&
        h("label", { class: "chip" }, undiagnosed, "Include cases without a diagnosis"),
      button("Clear filters", clear, { class: "quiet" }),
    ),
  );
  return fill(panel, element);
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

/** Return a field's control, and `read`, which gives its condition or null. */
function condition(name, values) {
  const label = capitalized(name.replaceAll("_", " "));
  if (values.filter((value) => typeof value === "number").length > values.length / 2) {
    const bound = (word) =>
      h("input", {
        type: "number",
        step: "any",
        placeholder: word,
        "aria-label": `${label} ${word}`,
      });
    const bounds = { gte: bound("from"), lte: bound("to") };
    const read = () => {
      const given = Object.entries(bounds).filter(([, input]) => input.value !== "");
      return given.length
        ? Object.fromEntries(given.map(([side, input]) => [side, input.valueAsNumber]))
        : null;
    };
    const inputs = h("div", { class: "bounds" }, bounds.gte, "–", bounds.lte);
    return { name, read, element: h("fieldset", {}, h("legend", {}, label), inputs) };
  }
  if (values.length > LISTED_VALUES) {
    const input = textInput({ placeholder: "Any" });
    return { name, read: () => input.value.trim() || null, element: field(label, input) };
  }
  values.sort();
  const choice = select(
    [["", "Any"], ...values.map((value, index) => [index, valueText(value)])],
    "",
  );
  return {
    name,
    read: () => (choice.value ? values[choice.value] : null),
    element: field(label, choice),
  };
}

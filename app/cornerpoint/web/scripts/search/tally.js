// The diagnoses among the neighbors, beside their rates in the whole collection.

import { bar, hint } from "../base/controls.js";
import { h } from "../base/preact.js";
import { counted, percent } from "../base/words.js";

const ROWS = 8;
const total = (counts) => [...counts.values()].reduce((sum, count) => sum + count, 0);

export function tally({ unrefined, isRefined, filters }, collection) {
  const heading = h("h2", {}, "Diagnoses of the nearest cases");
  if (filters.diagnoses.length) {
    return [
      heading,
      hint("Not counted under a filter on diagnosis: the count would only echo it."),
    ];
  }
  const near = new Map(Object.entries(unrefined.diagnoses));
  const everywhere = new Map(Object.entries(collection.diagnoses));
  if (!near.size) return [heading, hint("None of these cases has a diagnosis.")];

  const absent = [...everywhere.keys()].filter((name) => !near.has(name));
  absent.sort((a, b) => everywhere.get(b) - everywhere.get(a));
  const present = [...near.keys()].sort((a, b) => near.get(b) - near.get(a));
  const names = [...present, ...absent].slice(0, Math.max(ROWS, near.size));
  const row = (name) => {
    const count = near.get(name) ?? 0;
    const base = (everywhere.get(name) ?? 0) / (total(everywhere) || 1);
    return h(
      "tr",
      { class: count ? null : "dim" },
      h("th", { scope: "row" }, name),
      h("td", { class: "wide" }, bar(count / total(near), { mark: base })),
      h("td", {}, count),
      h("td", { class: "dim" }, percent(base)),
    );
  };
  const head = h(
    "tr",
    {},
    h("th", { colspan: 2, scope: "col" }, isRefined ? "Counted before your votes" : "Diagnosis"),
    h("th", { scope: "col" }, `of ${total(near)}`),
    h(
      "th",
      {
        scope: "col",
        title: `Its share of the collection’s ${counted(total(everywhere), "diagnosed case")}`,
      },
      h("span", { class: "tick" }),
      "Base rate",
    ),
  );
  const table = h(
    "table",
    { class: "figures tally" },
    h("thead", {}, head),
    h("tbody", {}, names.map(row)),
  );
  return [heading, table];
}

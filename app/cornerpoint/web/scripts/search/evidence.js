// What the collection's own lesions in such a neighborhood turned out to be.

import { bar, hint } from "../base/controls.js";
import { h } from "../base/preact.js";
import { capitalized, listed, percent } from "../base/words.js";

const MALIGNANT = "malignant";
/** A family below this share is only named, unless it is malignant. */
const LEAST_SHOWN = 0.02;

export function evidence({ evidence: shares, evidence_note: note }, { families }) {
  const heading = h("h2", {}, "Evidence from this collection");
  if (!shares) return [heading, hint(note)];
  const isShown = ([name, { share }]) =>
    share >= LEAST_SHOWN || name === MALIGNANT || families[name]?.nature === MALIGNANT;
  const rare = Object.entries(shares).filter((entry) => !isShown(entry));
  const row = ([name, { share, low, high, base_rate: base }]) =>
    h(
      "tr",
      { class: name === MALIGNANT ? "total" : null },
      h("th", { scope: "row" }, name === MALIGNANT ? "Any malignant" : name),
      h("td", { class: "wide" }, bar(share, { mark: base })),
      h("td", {}, percent(share)),
      h("td", { class: "dim" }, `${percent(low).replace("%", "")}–${percent(high)}`),
      h("td", { class: "dim" }, percent(base)),
    );
  const head = h(
    "tr",
    {},
    h("th", { colspan: 2, scope: "col" }, "Lesions with such neighbors"),
    h("th", { scope: "col" }, "Share"),
    h("th", { scope: "col", title: "A 95% interval" }, "Range"),
    h("th", { scope: "col" }, h("span", { class: "tick" }), "Base rate"),
  );
  const rows = Object.entries(shares).filter(isShown).map(row);
  const names = listed(rare.map(([name]) => name)).join("");
  return [
    heading,
    h("table", { class: "figures evidence" }, h("thead", {}, head), h("tbody", {}, rows)),
    hint(names && `${capitalized(names)}: below ${percent(LEAST_SHOWN)}. `, note),
  ];
}

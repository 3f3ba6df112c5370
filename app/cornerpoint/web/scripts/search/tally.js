// The diagnoses among the neighbors. Where no evidence gives base rates, it does.

import { bar, hint } from "../base/controls.js";
import { h } from "../base/preact.js";
import { diagnosedCount } from "../base/session.js";
import { percent } from "../base/words.js";
import { filterCount } from "./searches.js";

export function tally({ unrefined, isRefined, filters }, collection) {
  const heading = h("h2", {}, "Diagnoses of the nearest cases");
  if (filters.diagnoses.length) {
    return [
      heading,
      hint("Not counted under a filter on diagnosis: the count would only echo it."),
    ];
  }
  const counts = Object.entries(unrefined.diagnoses).sort((a, b) => b[1] - a[1]);
  if (!counts.length) return [heading, hint("None of these cases has a diagnosis.")];
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  // The collection's counts are those of the cases searched only without a filter.
  const hasRates = !unrefined.evidence && !filterCount(filters);
  const rateOf = (name) => (collection.diagnoses[name] ?? 0) / (diagnosedCount(collection) || 1);
  const row = ([name, count]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h(
        "td",
        { class: "wide" },
        bar(count / total, { kind: "plain", mark: hasRates ? rateOf(name) : null }),
      ),
      h("td", {}, count),
      hasRates && h("td", { class: "dim" }, percent(rateOf(name))),
    );
  const head = h(
    "tr",
    {},
    h("th", { colspan: 2, scope: "col" }, isRefined ? "Counted before your votes" : "Diagnosis"),
    h("th", { scope: "col" }, `of ${total}`),
    hasRates && h("th", { scope: "col" }, h("span", { class: "tick" }), "Base rate"),
  );
  const body = h("tbody", {}, counts.map(row));
  return [heading, h("table", { class: "figures tally" }, h("thead", {}, head), body)];
}

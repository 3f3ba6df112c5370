// What the search weighs, and how votes or a profile moved that.

import { bar } from "../base/controls.js";
import { h } from "../base/preact.js";
import { aspectsOf } from "../base/traits.js";
import { percent } from "../base/words.js";

const MOVERS = 3;

export function weights({ unrefined, result, isRefined }, collection, profile) {
  const before = aspectsOf(collection, unrefined);
  const after = aspectsOf(collection, result);
  if (after.length < 2 && !isRefined) return null; // One aspect always weighs 100%.
  const earlier = new Map(
    before.flatMap((group) => group.traits).map(({ key, weight }) => [key, weight]),
  );
  const row = ({ label, weight }, was) => {
    const moved = percent(was) !== percent(weight);
    return h(
      "tr",
      {},
      h("th", { scope: "row" }, label),
      h("td", { class: "wide" }, bar(weight, { kind: "plain", mark: moved ? was : null })),
      h("td", {}, moved && h("span", { class: "dim" }, `${percent(was)} → `), percent(weight)),
    );
  };
  const shift = (trait) => Math.abs(trait.weight - earlier.get(trait.key));
  const movers = after
    .flatMap((group) => group.traits)
    .filter((trait) => shift(trait) >= 0.01)
    .sort((a, b) => shift(b) - shift(a))
    .slice(0, MOVERS);
  const source = profile ? `Weights of ${profile}` : "Weights";
  return [
    h("h2", {}, isRefined ? "How your votes moved the weights" : source),
    h(
      "table",
      { class: "figures weights" },
      h(
        "tbody",
        {},
        after.map((group, index) => row(group, before[index].weight)),
      ),
      movers.length > 0 &&
        h(
          "tbody",
          {},
          h("tr", {}, h("th", { colspan: 3, scope: "rowgroup" }, "Moved most")),
          movers.map((trait) => row(trait, earlier.get(trait.key))),
        ),
    ),
  ];
}

// Features as a clinician reads them. A diagram's vector and its summary look at one trait.

import { ASPECTS, capitalized } from "./words.js";

/** What a network has learned belongs to no one aspect. */
const NETWORKS = "networks";

const sum = (items, name) => items.reduce((total, item) => total + item[name], 0);

/**
 * Return a result's traits, grouped by aspect. Each group and trait has a `weight`; for a
 * neighbor also its `part` of the distance, and a `ratio` to the part that two random cases have.
 */
export function aspectsOf(collection, result, neighbor) {
  const traits = new Map();
  for (const [name, weight] of Object.entries(result.weights)) {
    // For a moment after an upgrade, a result and its collection have different features.
    const { aspect, kind, label = name, diagram } = collection.feature_details[name] ?? {};
    const key = diagram ?? name;
    if (!traits.has(key)) {
      const plain = label.replace(/ \(summary\)$/, "");
      const group = aspect ?? (kind === "network" ? NETWORKS : null);
      traits.set(key, { key, aspect: group, diagram, label: plain, features: [] });
    }
    const part = neighbor ? (weight * neighbor.distances[name]) / result.scales[name] : 0;
    traits.get(key).features.push({ name, weight, part });
  }
  const measured = [...traits.values()].map((trait) => ({ ...trait, ...totals(trait.features) }));
  return [NETWORKS, ...ASPECTS, null]
    .map((aspect) => ({ aspect, traits: measured.filter((trait) => trait.aspect === aspect) }))
    .filter((group) => group.traits.length)
    .map((group) => ({
      ...group,
      ...totals(group.traits),
      label: capitalized(group.aspect ?? "other"),
    }));
}

function totals(items) {
  const [weight, part] = [sum(items, "weight"), sum(items, "part")];
  return { weight, part, ratio: weight ? part / weight : null };
}

/** A scale is the mean distance of two cases, so at a ratio of 1 they are as unlike as any two. */
export function likeness(ratio) {
  if (ratio === null) return { grade: "ignored", words: "Not weighed" };
  if (ratio < 0.35) return { grade: "close", words: "Very alike" };
  if (ratio < 0.65) return { grade: "close", words: "Alike" };
  if (ratio < 0.9) return { grade: "middling", words: "Somewhat alike" };
  return { grade: "far", words: ratio < 1.5 ? "Not alike" : "Very different" };
}

/** How much nearer a trait brings the case than chance would. Negative where it sets it apart. */
export function pull(trait) {
  return trait.weight - trait.part;
}

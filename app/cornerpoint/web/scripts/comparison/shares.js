// Each trait's share of a neighbor's distance, in a sentence and in a table.

import { bar } from "../base/controls.js";
import { icon } from "../base/icons.js";
import { h } from "../base/preact.js";
import { likeness, pull } from "../base/traits.js";
import { listed, percent } from "../base/words.js";

const NAMED = 3;

/** A label's own comma would pass for the list's. */
const inList = (label) => label.toLowerCase().replace(/, (.*)/, " ($1)");

export function verdict(aspects) {
  const traits = aspects.flatMap((group) => group.traits).sort((a, b) => pull(b) - pull(a));
  const graded = (grade) => traits.filter(({ ratio }) => likeness(ratio).grade === grade);
  const names = (some) => listed(some.map(({ label }) => h("strong", {}, inList(label))));
  const [close, far] = [
    graded("close").slice(0, NAMED),
    graded("far")
      .reverse()
      .slice(0, NAMED - 1),
  ];
  return [
    close.length ? ["Alike above all in ", names(close), ". "] : "No trait is clearly alike. ",
    far.length > 0 && ["Differs most in ", names(far), "."],
  ];
}

/** A trait that has a diagram among `diagrams` can be chosen. */
export function shareTable(aspects, diagrams, chosen, onchoose) {
  const distance = aspects.reduce((total, { part }) => total + part, 0) || 1;
  const cells = ({ ratio, part }, title) => {
    const { grade, words } = likeness(ratio);
    const why =
      ratio === null ? null : `${ratio.toFixed(2)} times as far apart as two random cases`;
    return [
      h("span", { class: `likeness ${grade}`, title: why }, words),
      bar(part / distance, { kind: "plain" }),
      h("span", { class: "number", title }, percent(part / distance)),
    ];
  };
  const traitRow = (trait) => {
    const features = trait.features.map(({ name, part }) => `${name}: ${percent(part / distance)}`);
    const hasDiagram = diagrams.includes(trait.diagram);
    const content = [
      h("span", { class: "name" }, trait.label, hasDiagram && icon("diagram")),
      cells(trait, features.join("\n")),
    ];
    const choosing = {
      type: "button",
      "aria-current": trait.diagram === chosen,
      onclick: () => onchoose(trait.diagram),
    };
    return h(
      "li",
      {},
      h(hasDiagram ? "button" : "div", { class: "share", ...(hasDiagram && choosing) }, content),
    );
  };
  const group = (aspect) => {
    const weighed = aspect.traits
      .filter(({ weight }) => weight > 0)
      .sort((a, b) => b.part - a.part);
    return h(
      "details",
      { name: "aspect", key: aspect.label, open: aspects.length === 1 },
      h(
        "summary",
        { class: "share" },
        h("span", { class: "name" }, icon("forward"), aspect.label),
        cells(aspect),
      ),
      h("ul", {}, weighed.map(traitRow)),
    );
  };
  const head = h(
    "div",
    { class: "share head" },
    h("span"),
    h("span", {}, "Likeness"),
    h("span", {}, "Share of the distance"),
  );
  return [head, aspects.map(group)];
}

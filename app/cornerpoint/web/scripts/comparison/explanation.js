// Why a case matched: the shares of its distance, two diagrams, and their points' regions.

import { loading, notice, select } from "../base/controls.js";
import { fill, h, turns } from "../base/dom.js";
import { session } from "../base/session.js";
import { aspectsOf, pull } from "../base/traits.js";
import { DiagramPlot } from "./diagram-plot.js";
import { match } from "./matching.js";
import { shareTable, verdict } from "./shares.js";
import { Structures } from "./structures.js";

export class Explanation {
  #distance = h("p", { class: "hint" });
  #verdict = h("p", { class: "verdict" });
  #table = h("div", {
    class: "share-table",
    tabindex: 0,
    role: "group",
    "aria-label": "Shares of the distance",
  });
  #chooser = h("span", { class: "chooser" });
  #note = h("div", { class: "hint" });
  #plot = new DiagramPlot((point) => this.#structures.choose(point));
  #nextTurn = turns();
  #structures;
  #diagrams;
  /** The diagram that the user has picked, which then stays from case to case. */
  #picked = null;

  constructor(viewers) {
    this.#structures = new Structures(viewers, this.#plot);
    const legend = (kind, text) => h("span", { class: kind }, h("span", { class: "legend" }, text));
    this.element = h(
      "div",
      { class: "explanation" },
      h(
        "section",
        { class: "shares" },
        h("div", { class: "toolbar" }, h("h3", {}, "Why it matched"), this.#distance),
        this.#verdict,
        this.#table,
      ),
      h(
        "section",
        { class: "diagrams" },
        h(
          "div",
          { class: "toolbar" },
          h("h3", {}, "Diagrams of"),
          this.#chooser,
          legend("query", "Query"),
          legend("case", "Case"),
        ),
        this.#plot.element,
        this.#note,
      ),
      this.#structures.element,
    );
  }

  /** `ready` resolves once the large viewers show `subjects`. */
  async show(subjects, result, neighbor, ready) {
    const isLatest = this.#nextTurn();
    const aspects = aspectsOf(session.collection, result, neighbor);
    const showTable = (names) =>
      fill(
        this.#table,
        shareTable(aspects, names, (name) => this.#pick(name)),
      );
    const opened = this.#table.querySelector("details[open]")?.dataset.aspect;
    fill(this.#distance, `Distance ${neighbor.distance.toFixed(2)} · random pairs: about 1`);
    fill(this.#verdict, verdict(aspects));
    showTable([]);
    fill(this.#note, loading("Matching the diagrams…"));
    this.#plot.show(null);
    this.#structures.setSubjects(subjects);
    try {
      const [diagrams] = await Promise.all([
        Promise.all(subjects.map((one) => one.diagrams())),
        ready,
      ]);
      if (!isLatest()) return;
      this.#diagrams = diagrams;
    } catch (error) {
      if (isLatest()) fill(this.#note, notice("error", error.message));
      return;
    }
    const isInBoth = ({ diagram }) =>
      diagram && this.#diagrams.every((all) => Object.hasOwn(all, diagram));
    const traits = aspects.flatMap((group) => group.traits).filter(isInBoth);
    const names = traits.map(({ diagram }) => diagram);
    showTable(names);
    for (const group of this.#table.querySelectorAll("details")) {
      group.open = aspects.length === 1 || group.dataset.aspect === opened;
    }
    this.element.classList.toggle("without-diagrams", !names.length);
    if (!names.length) {
      return void fill(
        this.#note,
        "One of the two was stored as vectors alone, so there are no diagrams to show.",
      );
    }
    const choices = traits.map(({ diagram, label }) => [diagram, label]);
    fill(
      this.#chooser,
      select(choices, null, {
        "aria-label": "Diagram",
        onchange: (event) => this.#pick(event.target.value),
      }),
    );
    const telling = traits.sort((a, b) => pull(b) - pull(a))[0].diagram;
    this.#showDiagram(names.includes(this.#picked) ? this.#picked : telling);
  }

  #pick(name) {
    this.#picked = name;
    this.#showDiagram(name);
  }

  async #showDiagram(name) {
    const isLatest = this.#nextTurn();
    this.#chooser.firstChild.value = name;
    for (const row of this.#table.querySelectorAll("button")) {
      row.ariaCurrent = String(row.dataset.diagram === name);
    }
    this.#structures.clear();
    try {
      const { sides, distance, hasCornerlines } = await match(
        ...this.#diagrams.map((all) => all[name]),
      );
      if (!isLatest()) return;
      this.#plot.show(sides);
      this.#structures.setDiagram(name, sides);
      fill(
        this.#note,
        "Each point is one structure, and lines join matched ones. ",
        "Choose a point to see where it is. ",
        `Bottleneck distance ${Number(distance.toPrecision(3))}`,
        hasCornerlines ? "." : " without cornerlines.",
      );
    } catch (error) {
      if (isLatest()) fill(this.#note, notice("error", error.message));
    }
  }
}

// What a chosen point stands for: its region in both photographs, close up and in words.

import { iconButton, notice } from "../base/controls.js";
import { fill, h, turns } from "../base/dom.js";
import { percent } from "../base/words.js";
import { Viewer, extentOf } from "../pictures/viewer.js";
import { gap, isChoosable } from "./matching.js";

const NAMES = ["Query", "Case"];
const CLOSEST_ZOOM = 5;

export class Structures {
  #closeUps = NAMES.map((name) => new Viewer(`Close-up of the ${name.toLowerCase()}`));
  #captions = NAMES.map(() => h("figcaption"));
  #count = h("span", { class: "hint" });
  #text = h("div", { class: "reading", role: "status" });
  #nextTurn = turns();
  #viewers;
  #plot;
  #subjects;
  #shown;
  #diagram;
  #sides;
  #tour = [];
  #stop = 0;

  constructor(viewers, plot) {
    [this.#viewers, this.#plot] = [viewers, plot];
    const figure = (viewer, side) =>
      h("figure", { class: NAMES[side].toLowerCase() }, viewer.element, this.#captions[side]);
    const stepper = h(
      "div",
      { class: "joined" },
      iconButton("back", "Previous structure", () => this.#step(-1)),
      iconButton("forward", "Next structure", () => this.#step(1)),
    );
    this.element = h(
      "section",
      { class: "structures" },
      h("div", { class: "toolbar" }, h("h3", {}, "Where it is"), this.#count, stepper),
      h("div", { class: "close-ups" }, this.#closeUps.map(figure)),
      this.#text,
    );
  }

  setSubjects(subjects) {
    this.#subjects = subjects;
    this.#shown = Promise.all(subjects.map((subject, side) => this.#closeUps[side].show(subject)));
    this.clear();
  }

  clear() {
    this.#nextTurn();
    this.#tour = [];
    for (const viewer of [...this.#viewers, ...this.#closeUps]) viewer.mark([]);
    for (const element of [this.#count, this.#text, ...this.#captions]) fill(element);
  }

  setDiagram(diagram, sides) {
    [this.#diagram, this.#sides] = [diagram, sides];
    this.#tour = tourOf(sides);
    if (this.#tour.length) this.choose(this.#tour[0]);
  }

  async choose(point) {
    const isLatest = this.#nextTurn();
    const other = point.partner ?? this.#nearestAcross(point);
    const pair = point.side === 0 ? [point, other] : [other, point];
    this.#stop = this.#tour.findIndex((stop) => stop === point || stop === point.partner);
    this.#plot.highlight(point.partner ? pair : [point]);
    fill(this.#count, `Structure ${this.#stop + 1} of ${this.#tour.length}`);
    this.element.ariaBusy = "true";
    try {
      const regionOf = (one, side) => one && this.#subjects[side].region(this.#diagram, one.row);
      const [regions] = await Promise.all([Promise.all(pair.map(regionOf)), this.#shown]);
      if (!isLatest()) return;
      regions.forEach((region, side) =>
        this.#showRegion(side, pair[side], region, !point.partner && side !== point.side),
      );
      fill(this.#text, reading(point, other));
    } catch (error) {
      if (!isLatest()) return;
      for (const side of [0, 1]) this.#showRegion(side, null, null, false);
      fill(this.#text, notice("error", error.message));
    }
    this.element.ariaBusy = "false";
  }

  #step(direction) {
    if (this.#tour.length) this.choose(this.#tour.at((this.#stop + direction) % this.#tour.length));
  }

  #nearestAcross(point) {
    const others = this.#sides[1 - point.side].filter(
      (one) => one.isProminent && gap(one, point) < Infinity,
    );
    return others.sort((a, b) => gap(a, point) - gap(b, point))[0];
  }

  #showRegion(side, point, region, isStandIn) {
    const [closeUp, outline] = [this.#closeUps[side], region?.outline ?? []];
    for (const viewer of [this.#viewers[side], closeUp]) {
      viewer.mark(outline);
      viewer.element.classList.toggle("stand-in", isStandIn);
    }
    const { x, y, side: size } = outline.length ? extentOf(outline) : { x: 0.5, y: 0.5, side: 1 };
    closeUp.zoom.set(Math.min(0.7 / size, CLOSEST_ZOOM), x, y);
    const name = h("strong", { class: "legend" }, NAMES[side]);
    fill(
      this.#captions[side],
      name,
      region ? `${percent(region.share)} of the lesion` : !point && "No such structure",
    );
  }
}

/**
 * Return the points to step through. What is prominent in both lesions comes first, then what only
 * one has, and last the cornerlines, which are whole lesions. The query's point stands for a pair.
 */
function tourOf(sides) {
  const stops = sides.flat().filter((one) => isChoosable(one) && (one.side === 0 || !one.partner));
  const stage = ({ lifetime, partner }) => (lifetime === Infinity ? 2 : partner ? 0 : 1);
  const strength = (one) => Math.min(one.lifetime, one.partner?.lifetime ?? Infinity);
  return stops.sort((a, b) => stage(a) - stage(b) || strength(b) - strength(a));
}

function reading(point, other) {
  const [here, there] = [point.side, 1 - point.side].map((side) => NAMES[side].toLowerCase());
  const lead = (text) => h("strong", {}, text);
  if (point.lifetime === Infinity) {
    return [
      lead("A cornerline. "),
      "It never merges with another structure, so it stands for a whole part of the lesion.",
    ];
  }
  if (!point.partner) {
    return [
      lead(`Only in the ${here}. `),
      `The ${there} has no counterpart left at this level`,
      other ? "; its nearest is shown dashed." : ".",
    ];
  }
  const ratio = point.lifetime / other.lifetime;
  const [stronger, factor] = ratio > 1 ? [here, ratio] : [there, 1 / ratio];
  return [
    lead("A matched pair. "),
    factor < 1.25
      ? "Both stand out about equally from what is around them."
      : `It stands out ${factor.toFixed(1)} times as much in the ${stronger}.`,
  ];
}

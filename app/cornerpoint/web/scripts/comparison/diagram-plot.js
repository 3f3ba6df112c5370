// Two persistence diagrams in one plot, with their matching.
// Height is the lifetime, so the diagonal is the floor, and the points fill a wide space.

import { fill, h, svg } from "../base/dom.js";
import { isChoosable } from "./matching.js";

const MARGIN = { left: 54, right: 14, top: 12, bottom: 38 };
/** Cornerlines stand on a shelf this far above the greatest finite lifetime. */
const SHELF = 22;
const REACH = 24;
const SIDES = ["query", "case"];

export class DiagramPlot {
  #canvas = svg("svg", { "aria-hidden": "true" });
  #chosenLayer = svg("g", { class: "chosen" });
  #sides = null;
  #chosen = [];
  #place = null;
  element = h("div", { class: "plot" }, this.#canvas);

  constructor(onchoose) {
    new ResizeObserver(() => this.#draw()).observe(this.element);
    this.#canvas.addEventListener("click", (event) => {
      const point = this.#pointNear(event);
      if (point) onchoose(point);
    });
    this.#canvas.addEventListener("pointermove", (event) => {
      this.element.classList.toggle("over-point", Boolean(this.#pointNear(event)));
    });
  }

  /** `sides` are as `match` returns them, or null for an empty plot. */
  show(sides) {
    [this.#sides, this.#chosen] = [sides, []];
    this.#draw();
  }

  highlight(points) {
    this.#chosen = points;
    if (!this.#place) return;
    const ring = (point) => {
      const [cx, cy] = this.#place(point);
      return svg("circle", { cx, cy, r: 9, class: SIDES[point.side] });
    };
    fill(this.#chosenLayer, points.map(ring));
  }

  #pointNear({ clientX, clientY }) {
    if (!this.#place) return null;
    const { left, top } = this.#canvas.getBoundingClientRect();
    let [nearest, least] = [null, REACH];
    for (const point of this.#sides.flat().filter(isChoosable)) {
      const [x, y] = this.#place(point);
      const away = Math.hypot(left + x - clientX, top + y - clientY);
      if (away < least) [nearest, least] = [point, away];
    }
    return nearest;
  }

  #draw() {
    const { clientWidth: width, clientHeight: height } = this.element;
    const points = this.#sides?.flat() ?? [];
    this.#place = null;
    if (!points.length || !width) return void fill(this.#canvas);
    const [left, right, floor] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
    const most = (value, start) => points.reduce((best, one) => Math.max(best, value(one)), start);
    const [low, high] = [
      -most((one) => -one.birth, -Infinity),
      most((one) => one.birth, -Infinity),
    ];
    const slack = 0.04 * (high - low) || 0.05;
    const tallest = most(({ lifetime }) => (lifetime < Infinity ? lifetime : 0), 0) || 1;
    const x = (birth) => left + ((birth - low + slack) / (high - low + 2 * slack)) * (right - left);
    const y = (lifetime) =>
      lifetime < Infinity
        ? floor - (lifetime / tallest) * (floor - MARGIN.top - SHELF)
        : MARGIN.top;
    this.#place = (point) => [x(point.birth), y(point.lifetime)];

    const text = (content, attributes) => svg("text", attributes, content);
    const level = (lifetime, label) => [
      svg("path", {
        class: lifetime === 0 ? "axis" : "rule",
        d: `M${left},${y(lifetime)}H${right}`,
      }),
      text(label, { x: left - 7, y: y(lifetime) + 4, "text-anchor": "end" }),
    ];
    const path = (kind, parts) => svg("path", { class: kind, d: parts.join("") });
    const marks = (side, choosable) =>
      side
        .filter((one) => isChoosable(one) === choosable)
        .map((one) => mark(one.side, this.#place(one), choosable ? 4 : 1.5));
    const paired = this.#sides[0].filter((one) => one.partner && isChoosable(one));
    fill(
      this.#canvas,
      ticks(0, tallest, 4).map((tick) => level(tick, tick)),
      level(Infinity, "∞"),
      ticks(low - slack, high + slack, width / 90).map((tick) =>
        text(tick, { x: x(tick), y: floor + 16, "text-anchor": "middle" }),
      ),
      text("Level at which it appears (birth)", {
        x: (left + right) / 2,
        y: height - 4,
        "text-anchor": "middle",
      }),
      text("Prominence (lifetime)", {
        transform: `translate(10 ${(floor + MARGIN.top) / 2}) rotate(-90)`,
        "text-anchor": "middle",
      }),
      this.#sides.map((side, index) => path(`faint ${SIDES[index]}`, marks(side, false))),
      path(
        "links",
        paired.map((one) => `M${this.#place(one)}L${this.#place(one.partner)}`),
      ),
      this.#sides.map((side, index) => path(`points ${SIDES[index]}`, marks(side, true))),
      this.#chosenLayer,
    );
    this.highlight(this.#chosen);
  }
}

/** The query's points are discs and the case's are diamonds, so that color is not the only cue. */
function mark(side, [x, y], r) {
  if (side === 0) return `M${x - r},${y}a${r},${r} 0 0 0 ${2 * r},0a${r},${r} 0 0 0 ${-2 * r},0`;
  const d = 1.25 * r;
  return `M${x - d},${y}l${d},${-d}l${d},${d}l${-d},${d}z`;
}

/** Return at most about `count` round numbers from `low` to `high`. */
function ticks(low, high, count) {
  const rough = (high - low) / count;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

// Two persistence diagrams in one plot, with their matching.
// Height is the lifetime, so the diagonal is the floor, and the points fill a wide space.

import { h, useLayoutEffect, useMemo, useRef, useState } from "../base/preact.js";
import { isChoosable } from "./matching.js";

const MARGIN = { left: 54, right: 14, top: 12, bottom: 38 };
/** Cornerlines stand on a shelf this far above the greatest finite lifetime. */
const SHELF = 22;
const REACH = 24;
const SIDES = ["query", "case"];

/** `sides` are as `match` returns them, or absent for an empty plot. `chosen` points get a ring. */
export function DiagramPlot({ sides, chosen, onchoose }) {
  const [element, [size, setSize]] = [useRef(), useState(null)];
  const [isOverPoint, setOverPoint] = useState(false);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
  const plot = useMemo(
    () => size?.width && sides?.flat().length && drawn(sides, size),
    [sides, size],
  );
  const pointNear = ({ clientX, clientY }) => {
    const { left, top } = element.current.getBoundingClientRect();
    let [nearest, least] = [null, REACH];
    for (const point of sides.flat().filter(isChoosable)) {
      const [x, y] = plot.place(point);
      const away = Math.hypot(left + x - clientX, top + y - clientY);
      if (away < least) [nearest, least] = [point, away];
    }
    return nearest;
  };
  const ring = (point) => {
    const [cx, cy] = plot.place(point);
    return h("circle", { cx, cy, r: 9, class: SIDES[point.side] });
  };
  const listeners = {
    onclick: (event) => pointNear(event) && onchoose(pointNear(event)),
    onpointermove: (event) => setOverPoint(Boolean(pointNear(event))),
  };
  return h(
    "div",
    { class: isOverPoint ? "plot over-point" : "plot", ref: element },
    Boolean(plot) &&
      h(
        "svg",
        { "aria-hidden": true, ...listeners },
        plot.content,
        h("g", { class: "chosen" }, chosen.map(ring)),
      ),
  );
}

/** Return the plot's `content`, and `place`, which gives a point's position in it. */
function drawn(sides, { width, height }) {
  const points = sides.flat();
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const most = (value, start) => points.reduce((best, one) => Math.max(best, value(one)), start);
  const [low, high] = [-most((one) => -one.birth, -Infinity), most((one) => one.birth, -Infinity)];
  const slack = 0.04 * (high - low) || 0.05;
  const tallest = most(({ lifetime }) => (lifetime < Infinity ? lifetime : 0), 0) || 1;
  const x = (birth) => left + ((birth - low + slack) / (high - low + 2 * slack)) * (right - left);
  const y = (lifetime) =>
    lifetime < Infinity ? floor - (lifetime / tallest) * (floor - MARGIN.top - SHELF) : MARGIN.top;
  const place = (point) => [x(point.birth), y(point.lifetime)];

  const text = (content, attributes) => h("text", attributes, content);
  const level = (lifetime, label) => [
    h("path", {
      class: lifetime === 0 ? "axis" : "rule",
      d: `M${left},${y(lifetime)}H${right}`,
    }),
    text(label, { x: left - 7, y: y(lifetime) + 4, "text-anchor": "end" }),
  ];
  const path = (kind, parts) => h("path", { class: kind, d: parts.join("") });
  const marks = (side, choosable) =>
    side
      .filter((one) => isChoosable(one) === choosable)
      .map((one) => mark(one.side, place(one), choosable ? 4 : 1.5));
  const paired = sides[0].filter((one) => one.partner && isChoosable(one));
  const content = h(
    "g",
    {},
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
    sides.map((side, index) => path(`faint ${SIDES[index]}`, marks(side, false))),
    path(
      "links",
      paired.map((one) => `M${place(one)}L${place(one.partner)}`),
    ),
    sides.map((side, index) => path(`points ${SIDES[index]}`, marks(side, true))),
  );
  return { content, place };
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

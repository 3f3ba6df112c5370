// A photograph with its outline, and perhaps a marked region, at any zoom.

import { button, press } from "../base/controls.js";
import { fill, h, showBlob, svg, turns } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { Zoom } from "./zoom.js";

const WHOLE_FRAME = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

export function pathOf(polygons) {
  return polygons.map((polygon) => `M${polygon.join("L")}Z`).join("");
}

/** Return the middle of some polygons and their longer side, as shares of the frame. */
export function extentOf(polygons) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => {
    const values = polygons.flat().map((vertex) => vertex[axis]);
    return [Math.min(...values), Math.max(...values)];
  });
  return {
    x: (left + right) / 2,
    y: (top + bottom) / 2,
    side: Math.max(right - left, bottom - top),
  };
}

/** The page's stylesheet hides every outline while this is off. */
export function outlineToggle() {
  const isOn = () => !document.body.classList.contains("without-outlines");
  const toggle = () => {
    document.body.classList.toggle("without-outlines");
    document.querySelectorAll(".outline-toggle").forEach((one) => press(one, isOn()));
  };
  return button("Outline", toggle, {
    glyph: "outline",
    class: "outline-toggle",
    "aria-pressed": String(isOn()),
  });
}

/** A line with a dark edge, so that it shows on any skin. */
function line(kind) {
  const paths = [svg("path", { class: "edge" }), svg("path", { class: "core" })];
  const draw = (data) => paths.forEach((path) => path.setAttribute("d", data));
  return { element: svg("g", { class: kind }, paths), draw };
}

export class Viewer {
  #image = svg("image", { preserveAspectRatio: "none" });
  #outline = line("outline");
  #region = line("region");
  #ring = line("ring");
  #stroke = line("stroke");
  #shade = svg("path", { class: "shade" });
  #message = h("p", { class: "placeholder" });
  #nextTurn = turns();
  /** Inside it, coordinates are shares of the frame. */
  #frame = svg(
    "g",
    {},
    this.#shade,
    [this.#outline, this.#region, this.#ring, this.#stroke].map((one) => one.element),
  );
  /** Width over height. */
  aspect = 4 / 3;

  constructor(label, zoom = new Zoom()) {
    this.zoom = zoom;
    this.canvas = svg("svg", { role: "img", "aria-label": label }, this.#image, this.#frame);
    this.element = h("div", { class: "viewer" }, this.canvas, this.#message);
    zoom.addEventListener("change", () => this.#lay());
  }

  /** Resolve to the subject's outline and its facts, or to null when there is nothing to show. */
  async show(subject) {
    const isLatest = this.#nextTurn();
    this.element.dataset.state = "loading";
    fill(this.#message);
    this.drawOutline([]);
    this.mark([]);
    const outline = subject.outline().catch(() => null); // A photograph may have no lesion.
    let size;
    try {
      const blob = await subject.picture();
      if (blob && isLatest()) {
        [size] = await Promise.all([sizeOf(blob), showBlob(this.#image, blob)]);
      }
      if (!blob && isLatest()) this.#lacks("Stored without a photograph");
    } catch {
      if (isLatest()) this.#lacks("The picture cannot be shown");
    }
    if (!size || !isLatest()) return null;
    this.aspect = size.width / size.height;
    this.element.style.setProperty("--aspect", this.aspect);
    this.#lay();
    this.element.dataset.state = "shown";
    const found = await outline;
    if (!isLatest()) return null;
    this.drawOutline(found?.outline ?? []);
    return found;
  }

  get isShown() {
    return this.element.dataset.state === "shown";
  }

  drawOutline(polygons) {
    this.#outline.draw(pathOf(polygons));
  }

  drawStroke(points) {
    this.#stroke.draw(points.length ? `M${points.join("L")}` : "");
  }

  /** Mark a region. A small one gets a ring, or it would be missed. Close-ups shade the rest. */
  mark(polygons) {
    this.#region.draw(pathOf(polygons));
    this.#shade.setAttribute("d", polygons.length ? pathOf([WHOLE_FRAME, ...polygons]) : "");
    const { x, y, side } = extentOf(polygons);
    const [across, down] = [0.05, 0.05 * this.aspect];
    const half = (direction) => `a${across},${down} 0 0 0 ${2 * across * direction},0`;
    this.#ring.draw(
      polygons.length && side < 0.06 ? `M${x - across},${y}${half(1)}${half(-1)}` : "",
    );
  }

  /** Return where a pointer is, as shares of the frame. */
  pointOf({ clientX, clientY }) {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(
      this.#frame.getScreenCTM().inverse(),
    );
    return [x, y];
  }

  #lacks(text) {
    this.element.dataset.state = "absent";
    fill(this.#message, icon("photograph"), text);
  }

  #lay() {
    const [width, height] = [1000 * this.aspect, 1000];
    const { scale, x, y } = this.zoom;
    const corner = [(x - 0.5 / scale) * width, (y - 0.5 / scale) * height];
    this.canvas.setAttribute("viewBox", [...corner, width / scale, height / scale].join(" "));
    this.#image.setAttribute("width", width);
    this.#image.setAttribute("height", height);
    this.#frame.setAttribute("transform", `scale(${width} ${height})`);
  }
}

async function sizeOf(blob) {
  const probe = new Image();
  await showBlob(probe, blob);
  if (!probe.naturalWidth) throw new Error("The browser cannot decode the picture.");
  return { width: probe.naturalWidth, height: probe.naturalHeight };
}

// A zoom that several viewers can share, and the gestures that change it.

import { iconButton } from "../base/controls.js";
import { h } from "../base/dom.js";

const GREATEST = 16;
const STEP = 1.5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value, low, high) => Math.min(Math.max(value, low), high);

/** `x` and `y` are the middle of the view, as shares of the frame. */
export class Zoom extends EventTarget {
  scale = 1;
  x = 0.5;
  y = 0.5;

  set(scale, x, y) {
    this.scale = within(scale, 1, GREATEST);
    const margin = 0.5 / this.scale;
    this.x = within(x, margin, 1 - margin);
    this.y = within(y, margin, 1 - margin);
    this.dispatchEvent(new Event("change"));
  }

  /** Magnify, keeping the point (x, y) where it is on the screen. */
  by(factor, [x, y] = [this.x, this.y]) {
    const ratio = this.scale / within(this.scale * factor, 1, GREATEST);
    this.set(this.scale * factor, x + (this.x - x) * ratio, y + (this.y - y) * ratio);
  }

  move(right, down) {
    this.set(this.scale, this.x + right, this.y + down);
  }

  reset() {
    this.set(1, 0.5, 0.5);
  }
}

export function zoomButtons(zoom) {
  return h(
    "div",
    { class: "joined", role: "group", "aria-label": "Zoom" },
    iconButton("minus", "Zoom out", () => zoom.by(1 / STEP)),
    iconButton("fit", "Show the whole picture", () => zoom.reset()),
    iconButton("plus", "Zoom in", () => zoom.by(STEP)),
  );
}

/** Wheel, pinch and keys zoom. One pointer pans, unless it is needed for drawing. */
export function followGestures(viewer, { pans = true } = {}) {
  const { canvas, zoom } = viewer;
  const pointers = new Map();
  canvas.tabIndex = 0;
  canvas.classList.add(pans ? "pans" : "draws");
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom.by(Math.exp(-within(event.deltaY, -100, 100) / 300), viewer.pointOf(event));
    },
    { passive: false },
  );
  // Or Chromium takes a quick stroke for a fling, and spends the next tap on stopping that.
  canvas.addEventListener("touchmove", (event) => event.preventDefault(), { passive: false });
  canvas.addEventListener("pointerdown", (event) => {
    canvas.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, event);
  });
  canvas.addEventListener("lostpointercapture", (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("pointermove", (event) => {
    const before = pointers.get(event.pointerId);
    if (!before) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((pointer) => pointer !== event);
    if (other) {
      const gap = (one) =>
        Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1;
      zoom.by(gap(event) / gap(before), viewer.pointOf(other));
    }
    if (other || pans) {
      const [from, to] = [viewer.pointOf(before), viewer.pointOf(event)];
      zoom.move((from[0] - to[0]) / pointers.size, (from[1] - to[1]) / pointers.size);
    }
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey) return;
    if (event.key === "+" || event.key === "=") zoom.by(STEP);
    else if (event.key === "-") zoom.by(1 / STEP);
    else if (event.key === "0") zoom.reset();
    else if (event.key in ARROWS && zoom.scale > 1) {
      zoom.move(...ARROWS[event.key].map((step) => step / (8 * zoom.scale)));
    } else return;
    event.preventDefault();
  });
  if (pans) {
    canvas.addEventListener("dblclick", (event) => {
      if (zoom.scale > 1) zoom.reset();
      else zoom.by(3, viewer.pointOf(event));
    });
  }
}

// A zoom that several viewers can share, and the gestures that change it.

import { iconButton } from "../base/controls.js";
import { h, useMemo } from "../base/preact.js";

const GREATEST = 16;
const STEP = 1.5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const within = (value, low, high) => Math.min(Math.max(value, low), high);

/**
 * Return a zoom that shows nothing beyond the frame. `x` and `y` are its middle, as shares of that.
 */
export function clamped(wanted, x, y) {
  const scale = within(wanted, 1, GREATEST);
  const margin = 0.5 / scale;
  return { scale, x: within(x, margin, 1 - margin), y: within(y, margin, 1 - margin) };
}

class Zoom extends EventTarget {
  scale = 1;
  x = 0.5;
  y = 0.5;

  set(scale, x, y) {
    Object.assign(this, clamped(scale, x, y));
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

export function useZoom() {
  return useMemo(() => new Zoom(), []);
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

/** Return where a pointer is on a viewer's canvas, as shares of the frame. */
export function pointOf(canvas, { clientX, clientY }) {
  const toFrame = canvas.querySelector(".frame").getScreenCTM().inverse();
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toFrame);
  return [x, y];
}

/** Wheel, pinch and keys zoom. One pointer pans, unless it is needed for drawing. */
export function followGestures(canvas, zoom, pans) {
  const pointers = new Map();
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      zoom.by(Math.exp(-within(event.deltaY, -100, 100) / 300), pointOf(canvas, event));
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
      zoom.by(gap(event) / gap(before), pointOf(canvas, other));
    }
    if (other || pans) {
      const [from, to] = [pointOf(canvas, before), pointOf(canvas, event)];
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
      else zoom.by(3, pointOf(canvas, event));
    });
  }
}

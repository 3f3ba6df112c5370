// Painting a mask from an outline and the strokes that mend it, and giving it to a subject.

import { call, multipart } from "../base/api.js";
import { refresh } from "../base/session.js";
import { state, update } from "../base/state.js";
import { toast, warn } from "../base/toasts.js";
import { pathOf } from "./polygons.js";

const MASK_SIDE = 768;
/** The service takes a separate part below a tenth of the lesion for a speck, and drops it. */
const SATELLITE_SHARE = 0.15;
const STRIP_WIDTH = 0.012;

/** Resolve to a PNG, white on black. Each step has a `tool`, and the `polygons` that it circled. */
export function paintedMask(aspect, outline, steps) {
  const width = Math.round(MASK_SIDE * Math.min(aspect, 1));
  const height = Math.round(MASK_SIDE / Math.max(aspect, 1));
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext("2d", { willReadFrequently: true });
  context.scale(width, height);
  for (const { tool, polygons } of [{ tool: "anew", polygons: outline }, ...steps]) {
    context.fillStyle = "black";
    if (tool === "anew") context.fillRect(0, 0, 1, 1);
    if (tool === "add") joinSatellite(context, polygons[0]);
    context.fillStyle = tool === "remove" ? "black" : "white";
    context.fill(new Path2D(pathOf(polygons)), polygons.length > 1 ? "evenodd" : "nonzero");
  }
  return canvas.convertToBlob();
}

/** Draw a strip from a small `polygon` to the nearest part of what is painted. */
function joinSatellite(context, polygon) {
  const { width, height } = context.canvas;
  const { data } = context.getImageData(0, 0, width, height);
  const mean = (axis) => polygon.reduce((sum, vertex) => sum + vertex[axis], 0) / polygon.length;
  const middle = [mean(0), mean(1)];
  let [painted, least, nearest] = [0, Infinity, null];
  for (let pixel = 0; pixel < width * height; pixel++) {
    if (data[4 * pixel] < 255) continue;
    const [x, y] = [(pixel % width) / width, pixel / width / height];
    const away = Math.hypot(x - middle[0], y - middle[1]);
    if (away < least) [least, nearest] = [away, [x, y]];
    painted += 1 / (width * height);
  }
  if (areaOf(polygon) >= SATELLITE_SHARE * painted) return;
  Object.assign(context, { strokeStyle: "white", lineWidth: STRIP_WIDTH, lineCap: "round" });
  context.stroke(new Path2D(`M${middle}L${nearest}`));
}

function areaOf(polygon) {
  const cross = ([x, y], index) => x * polygon.at(index - 1)[1] - y * polygon.at(index - 1)[0];
  return Math.abs(polygon.map(cross).reduce((sum, part) => sum + part, 0)) / 2;
}

/**
 * Store a case's `mask`, so that it can be taken back. After `signal` aborts, the case has its old
 * one.
 */
export async function saveMask(stored, mask, signal) {
  const earlier = await call("GET", stored.path("mask"));
  if (signal.aborted) return;
  // A request that has left cannot be called back, so it is undone instead.
  await call("PUT", stored.path("mask") + stored.guard, multipart({ mask }));
  update({ earlierMask: { pictureKey: stored.pictureKey, mask: earlier } });
  if (signal.aborted) await restoreMask(stored);
  else await refresh();
}

export function mayRestoreMask(subject) {
  return state.earlierMask?.pictureKey === subject.pictureKey;
}

export async function restoreMask(stored) {
  try {
    await call("PUT", stored.path("mask"), multipart({ mask: state.earlierMask.mask }));
    update({ earlierMask: null });
    toast(`${stored.id} has its earlier outline again.`);
  } catch (error) {
    warn(`${stored.id} still has the new outline. ${error.message}`);
  }
  await refresh();
}

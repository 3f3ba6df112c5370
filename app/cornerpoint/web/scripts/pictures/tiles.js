// Small pictures of stored cases.

import { fill, h, showBlob } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { diagnosisOf } from "../base/words.js";

/** A grid of larger photographs would take a tablet's whole memory. */
const SHARPENED_PIXELS = 4e6;

/** With `sharpens`, the photograph replaces a thumbnail that is too coarse for its place. */
export function tilePicture(stored, { sharpens = false } = {}) {
  const image = h("img", { alt: "" });
  const element = h("span", { class: "tile-picture", "data-state": "loading" });
  const lacks = (text) => {
    element.dataset.state = "absent";
    fill(element, h("span", { class: "placeholder" }, icon("photograph"), text));
  };
  const load = async () => {
    const thumbnail = await stored.thumbnail();
    if (!thumbnail) return lacks("No photograph");
    await showBlob(image, thumbnail);
    fill(element, image).dataset.state = "shown";
    const { width, height } = (await stored.record()).picture;
    const isCoarse = element.clientWidth * devicePixelRatio > 1.1 * image.naturalWidth;
    if (sharpens && isCoarse && width * height <= SHARPENED_PIXELS) {
      await showBlob(image, await stored.picture());
    }
  };
  load().catch(() => image.isConnected || lacks("The picture cannot be shown"));
  return element;
}

export function caption(record, details = record.id) {
  const diagnosis = diagnosisOf(record);
  return h(
    "span",
    { class: "caption" },
    h("strong", { title: diagnosis, class: !record.diagnosis && "dim" }, diagnosis),
    h("small", { title: details }, details),
  );
}

export function tile(stored, record, onclick) {
  const content = [tilePicture(stored), caption(record)];
  return h("li", {}, h("button", { type: "button", class: "tile", onclick }, content));
}

/** Shape a grid's tiles like its typical photograph, so that none needs bars or cropping. */
export function shapeTiles(grid, records) {
  const aspects = records.flatMap(({ picture }) =>
    picture ? [picture.width / picture.height] : [],
  );
  const median = aspects.sort((a, b) => a - b)[aspects.length >> 1];
  if (median) grid.style.setProperty("--aspect", Math.min(Math.max(median, 1), 1.6));
}

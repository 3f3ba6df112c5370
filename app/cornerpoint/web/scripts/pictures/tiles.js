// Small pictures of stored cases.

import { useLoad, useUrl } from "../base/hooks.js";
import { icon } from "../base/icons.js";
import { h, useState } from "../base/preact.js";
import { StoredCase } from "../base/subjects.js";
import { diagnosisOf, ownerOf } from "../base/words.js";

/** A grid of larger photographs would take a tablet's whole memory. */
const SHARPENED_PIXELS = 4e6;

/** With `sharpens`, the photograph replaces a thumbnail that is too coarse for its place. */
export function Thumbnail({ stored, sharpens, pending }) {
  const [isCoarse, setCoarse] = useState(false);
  const small = useLoad(() => stored?.thumbnail(), [stored?.pictureKey]);
  const large = useLoad(() => isCoarse && stored?.picture(), [stored?.pictureKey, isCoarse]);
  const src = useUrl(large.value || small.value);
  const onload = ({ target }) => {
    const { width, height } = stored.record.picture;
    const isStretched = target.clientWidth * devicePixelRatio > 1.1 * target.naturalWidth;
    if (sharpens && isStretched && width * height <= SHARPENED_PIXELS) setCoarse(true);
  };
  const shown = pending || small.pending ? "loading" : src ? "shown" : "absent";
  const why = small.error || !stored ? "The picture cannot be shown" : "No photograph";
  return h(
    "span",
    { class: "tile-picture", "data-state": shown },
    shown === "shown" && h("img", { alt: "", src, onload }),
    shown === "absent" && h("span", { class: "placeholder" }, icon("photograph"), why),
  );
}

export function caption(record, ...lines) {
  return h(
    "span",
    { class: "caption" },
    h("strong", { class: record.diagnosis ? null : "dim" }, diagnosisOf(record)),
    lines.map((text) => text && h("small", {}, text)),
  );
}

/** `onopen` gets a case's id. */
export function tiles(label, records, onopen, linesOf = (one) => [one.id, ownerOf(one)]) {
  const tile = (record) =>
    h(
      "li",
      { key: record.id },
      h(
        "button",
        { type: "button", class: "tile", onclick: () => onopen(record.id) },
        h(Thumbnail, { stored: new StoredCase(record) }),
        caption(record, ...linesOf(record)),
      ),
    );
  const attributes = { class: "tiles", "aria-label": label, style: tileShape(records) };
  return h("ul", attributes, records.map(tile));
}

/** Shape a grid's tiles like its typical photograph, so that none needs bars or cropping. */
export function tileShape(records) {
  const aspects = records.flatMap(({ picture }) =>
    picture ? [picture.width / picture.height] : [],
  );
  const median = aspects.sort((a, b) => a - b)[aspects.length >> 1];
  return median ? { "--aspect": String(Math.min(Math.max(median, 1), 1.6)) } : {};
}

// The grid of nearest cases.

import { fill, h, shortcut } from "./dom.js";
import { caption, shapeTiles, tilePicture } from "./tiles.js";
import { voteButtons, voteByKey } from "./voting.js";
import { metadataLine } from "./words.js";

/** `update` shows the inquiry's result. A case that stays keeps its card, and its picture. */
export function cardGrid(inquiry, onopen) {
  const element = h("ol", { class: "cards", "aria-label": "Similar cases" });
  let cards = new Map();
  let shown;

  function update() {
    if (shown === inquiry.result) return;
    shown = inquiry.result;
    const focused = document.activeElement;
    const neighbors = shown?.neighbors ?? [];
    const cases = neighbors.map(({ id }) => inquiry.storedCase(id));
    cards = new Map(cases.map((one) => [one, cards.get(one) ?? card(inquiry, one.id, onopen)]));
    cases.forEach((one, index) => cards.get(one).update(neighbors[index], index + 1));
    fill(element, [...cards.values()].map((one) => one.element));
    if (element.contains(focused)) focused.focus({ preventScroll: true });
    Promise.allSettled(cases.map((one) => one.record())).then((read) => {
      shapeTiles(element, read.flatMap(({ value }) => value ?? []));
    });
  }

  inquiry.addEventListener("vote", () => cards.forEach((one) => one.votes.update()));
  element.addEventListener("keydown", (event) => {
    const columns = getComputedStyle(element).gridTemplateColumns.split(" ").length;
    const steps = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns };
    const all = [...element.children];
    const next = all[all.indexOf(event.target.closest("li")) + steps[shortcut(event)]];
    if (!next) return;
    event.preventDefault();
    next.querySelector("button").focus();
  });
  return { element, update };
}

function card(inquiry, id, onopen) {
  const [marks, text] = [h("span", { class: "marks" }), h("span")];
  const votes = voteButtons(inquiry, id);
  const opener = h(
    "button",
    { type: "button", class: "tile", title: "Compare, and see why it matched", onclick: () => onopen(id) },
    tilePicture(inquiry.storedCase(id), { sharpens: true }),
    marks,
    text,
  );
  const onkeydown = (event) => voteByKey(inquiry, id, shortcut(event));
  const update = (neighbor, rank) => {
    const isNew = inquiry.newcomers.has(id);
    fill(marks, h("span", { class: "badge" }, rank), isNew && h("span", { class: "badge new" }, "New"));
    fill(text, caption(neighbor, [id, metadataLine(neighbor.metadata)].filter(Boolean).join(" · ")));
    votes.update();
  };
  const element = h("li", { class: "card", "data-id": id, onkeydown }, opener, votes.element);
  return { element, votes, update };
}

// The grid of nearest cases.

import { fill, h, shortcut } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { caseLine } from "../base/words.js";
import { caption, shapeTiles, tilePicture } from "../pictures/tiles.js";
import { voteButtons, voteByKey } from "./voting.js";

/**
 * `update` shows the inquiry's result: a case that stays keeps its card, and its picture.
 * `move` follows an arrow key from the card that has the focus, or else goes to the first.
 */
export function cardGrid(inquiry, onopen) {
  const element = h("ol", { class: "cards", "aria-label": "Similar cases" });
  let cards = new Map();
  let shown;

  function update() {
    if (shown === inquiry.result) return;
    shown = inquiry.result;
    const focused = element.contains(document.activeElement) && document.activeElement;
    const neighbors = shown?.neighbors ?? [];
    const cases = neighbors.map(({ id }) => inquiry.storedCase(id));
    cards = new Map(cases.map((one) => [one, cards.get(one) ?? card(inquiry, one.id, onopen)]));
    cases.forEach((one, index) => cards.get(one).update(neighbors[index], index + 1));
    fill(
      element,
      [...cards.values()].map((one) => one.element),
    );
    if (focused) {
      (focused.isConnected ? focused : element.querySelector(".tile"))?.focus({
        preventScroll: true,
      });
    }
    Promise.allSettled(cases.map((one) => one.record())).then((read) => {
      shapeTiles(
        element,
        read.flatMap(({ value }) => value ?? []),
      );
    });
  }

  function move(event) {
    const columns = getComputedStyle(element).gridTemplateColumns.split(" ").length;
    const steps = { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns };
    const step = steps[shortcut(event)];
    const all = [...element.children];
    const place = all.indexOf(event.target.closest(".card"));
    const next = step && all[place < 0 ? 0 : place + step];
    if (!next) return;
    event.preventDefault();
    next.querySelector(".tile").focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  }

  inquiry.addEventListener("vote", () => cards.forEach((one) => one.votes.update()));
  return { element, update, move };
}

function card(inquiry, id, onopen) {
  const [marks, text] = [h("span", { class: "marks" }), h("span")];
  const votes = voteButtons(inquiry, id);
  const opener = h(
    "button",
    { type: "button", class: "tile", onclick: () => onopen(id) },
    tilePicture(inquiry.storedCase(id), { sharpens: true }),
    marks,
    text,
    h("span", { class: "invitation" }, "Compare", icon("forward")),
  );
  const onkeydown = (event) => voteByKey(inquiry, id, shortcut(event));
  const update = (neighbor, rank) => {
    const isNew = inquiry.newcomers.has(id);
    fill(
      marks,
      h("span", { class: "badge" }, rank),
      isNew && h("span", { class: "badge new" }, "New"),
    );
    fill(text, caption(neighbor, caseLine(id, neighbor)));
    votes.update();
  };
  const element = h("li", { class: "card", "data-id": id, onkeydown }, opener, votes.element);
  return { element, votes, update };
}

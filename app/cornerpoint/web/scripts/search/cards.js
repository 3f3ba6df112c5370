// The grid of nearest cases, and the keys that move among them and vote.

import { useKeys, useLoad } from "../base/hooks.js";
import { icon } from "../base/icons.js";
import { openDialog } from "../base/place.js";
import { h, useLayoutEffect, useRef } from "../base/preact.js";
import { state } from "../base/state.js";
import { storedCase, useSubject } from "../base/subjects.js";
import { factsOf, idsOf, standingOf } from "../base/words.js";
import { Thumbnail, caption, tileShape } from "../pictures/tiles.js";
import { search } from "./searches.js";
import { VOTE_KEYS, castVote, refine, voteButtons } from "./voting.js";

export function Cards({ subject, answer: { result, isRefined } }) {
  const { votes, applied, seen } = search();
  const ids = result.neighbors.map(({ id }) => id);
  const gone = [...new Set([...applied, ...votes].map(({ id }) => id))]
    .filter((id) => !ids.includes(id))
    .sort();
  const cases = useLoad(() => Promise.all(ids.map(storedCase)), [JSON.stringify(ids)]);
  const style = tileShape(cases.last?.map(({ record }) => record) ?? []);
  const card = (neighbor, index) => {
    const { id } = neighbor;
    const isNew = isRefined && !seen.includes(id);
    return h(Card, { key: id, subject, id, neighbor, rank: index + 1, isNew });
  };
  return h(
    "div",
    { ref: useCardKeys(subject), style },
    h("ol", { class: "cards", "aria-label": "Similar cases" }, result.neighbors.map(card)),
    gone.length > 0 &&
      h(
        "section",
        { class: "voted" },
        h("h2", {}, "Also voted on"),
        h(
          "ul",
          { class: "cards", "aria-label": "Also voted on" },
          gone.map((id) => h(Card, { key: id, subject, id })),
        ),
      ),
  );
}

/** A case that has left the result has no `neighbor`. */
function Card({ subject, id, neighbor, rank, isNew }) {
  const { value: stored, pending } = useSubject(id);
  const record = neighbor ?? stored?.record ?? { id, diagnosis: "…", metadata: {} };
  const onclick = () => openDialog(neighbor ? { compare: id } : { open: id });
  return h(
    "li",
    { class: "card", "data-id": id },
    h(
      "button",
      { type: "button", class: "tile", onclick },
      h(Thumbnail, { stored, pending, sharpens: true }),
      neighbor &&
        h(
          "span",
          { class: "marks" },
          h("span", { class: "badge" }, rank),
          isNew && h("span", { class: "badge new" }, "New"),
          h("span", { class: "badge invitation" }, "Compare", icon("forward")),
        ),
      caption(record, standingOf(record), factsOf(record), idsOf(record)),
    ),
    voteButtons(subject, id),
  );
}

/** Keys act on the card that last had the focus or was compared, unless that is out of sight. */
function useCardKeys(subject) {
  const latest = useRef(null);
  const all = () => [...element.current.querySelectorAll(".card")];
  const remembered = () => all().find((card) => card.dataset.id === latest.current);
  const element = useKeys((key, event) => {
    const own = [event.target.closest(".card"), remembered()].find(
      (card) => card && isInView(card),
    );
    const current = own ?? all().find(isInView);
    const step = current && stepOf(key, current.parentElement);
    if (step) {
      event.preventDefault();
      focus(own ? (all()[all().indexOf(own) + step] ?? own) : current);
    } else if (key === "r" && !event.repeat) refine(subject);
    else if (current && VOTE_KEYS.has(key) && !event.repeat) {
      if (!current.contains(event.target)) focus(current);
      castVote(subject, current.dataset.id, VOTE_KEYS.get(key));
    }
  });
  useLayoutEffect(() => {
    const remember = ({ target }) => (latest.current = target.closest(".card").dataset.id);
    element.current.addEventListener("focusin", remember);
  }, []);
  const { compare } = state.place;
  useLayoutEffect(() => {
    if (!compare) return undefined;
    const follow = () => {
      const card = element.current && all().find(({ dataset }) => dataset.id === compare);
      if (card && !document.querySelector("dialog[open]")) focus(card);
    };
    return () => queueMicrotask(follow); // Once the dialog has given the focus back.
  }, [compare]);
  return element;
}

function stepOf(key, grid) {
  const columns = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
  return { arrowleft: -1, arrowright: 1, arrowup: -columns, arrowdown: columns }[key];
}

function focus(card) {
  card.querySelector(".tile").focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

/** Whether the card's middle or its buttons can be seen. */
function isInView(card) {
  return [card, card.lastChild].some((part) => {
    const { x, y, width, height } = part.getBoundingClientRect();
    return card.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

// The bar below the neighbors: the votes so far, their keys, and the button that applies them.

import { button } from "../base/controls.js";
import { fill, h } from "../base/dom.js";
import { session } from "../base/session.js";
import { counted } from "../base/words.js";

/** Call `update` after any change of the result. */
export function refineBar(inquiry) {
  const refine = () => inquiry.hasFreshVotes && !inquiry.busy && inquiry.refine();
  const text = h("p");
  const clearVotes = () => {
    start.focus(); // The button that has the focus is about to be hidden.
    inquiry.clearVotes();
  };
  const clear = button("Clear votes", clearVotes, { class: "quiet" });
  const start = button("Refine", refine, { class: "primary" });
  const key = (letter, meaning) => h("span", {}, h("kbd", {}, letter), meaning);
  const keys = h(
    "p",
    { class: "keys hint" },
    key("←→", "case"),
    key("S", "shape"),
    key("C", "color"),
    key("T", "texture"),
    key("A", "all"),
    key("N", "none"),
    key("R", "refine"),
  );
  const update = () => {
    const count = inquiry.votes.size;
    const teaches = session.profile ? `, which teach ${session.profile}` : "";
    fill(
      text,
      count
        ? `Votes on ${counted(count, "case")}${teaches}`
        : "Mark what looks alike, then refine.",
    );
    clear.hidden = !count && !inquiry.isRefined;
    start.ariaDisabled = String(!inquiry.hasFreshVotes);
  };
  inquiry.addEventListener("vote", update);
  return { element: h("div", { class: "refine-bar" }, text, keys, clear, start), update, refine };
}

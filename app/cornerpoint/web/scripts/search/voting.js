// The buttons and keys that say in which aspects a case looks like the query.

import { button, iconButton, press } from "../base/controls.js";
import { h } from "../base/dom.js";
import { ASPECTS, capitalized } from "../base/words.js";

const KEYS = new Map([
  ["a", "all"],
  ["s", "shape"],
  ["c", "color"],
  ["t", "texture"],
  ["n", "none"],
]);

const voteOf = (isAlike) => Object.fromEntries(ASPECTS.map((aspect) => [aspect, isAlike(aspect)]));

function isChosen(vote, choice) {
  if (!vote) return false;
  if (choice === "all") return ASPECTS.every((aspect) => vote[aspect]);
  return choice === "none" ? !ASPECTS.some((aspect) => vote[aspect]) : vote[choice];
}

/** Taking back the last aspect is no vote at all, rather than a vote against. */
function toggled(vote, choice) {
  if (!ASPECTS.includes(choice)) {
    return isChosen(vote, choice) ? null : voteOf(() => choice === "all");
  }
  const next = voteOf((aspect) => (aspect === choice) !== isChosen(vote, aspect));
  return isChosen(next, "none") ? null : next;
}

function choose(inquiry, id, choice) {
  inquiry.vote(id, toggled(inquiry.votes.get(id), choice));
}

export function voteByKey(inquiry, id, key) {
  if (KEYS.has(key)) choose(inquiry, id, KEYS.get(key));
}

/** Call `update` after any vote. */
export function voteButtons(inquiry, id) {
  const chooser = (choice) => () => choose(inquiry, id, choice);
  const aspectButton = (aspect) => {
    const title = `Alike in ${aspect} (${aspect[0].toUpperCase()})`;
    return [aspect, button(capitalized(aspect), chooser(aspect), { title })];
  };
  const buttons = new Map([
    ["all", iconButton("alike", "Alike in all three", chooser("all"))],
    ...ASPECTS.map(aspectButton),
    ["none", iconButton("unlike", "Not alike", chooser("none"))],
  ]);
  const update = () => {
    for (const [choice, one] of buttons) press(one, isChosen(inquiry.votes.get(id), choice));
  };
  update();
  const attributes = { class: "votes joined", role: "group", "aria-label": `Vote on ${id}` };
  return { element: h("div", attributes, [...buttons.values()]), update };
}

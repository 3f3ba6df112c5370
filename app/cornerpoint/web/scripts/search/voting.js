// Saying in which aspects a case looks like the query, and refining the result by that.

import { button, iconButton } from "../base/controls.js";
import { h } from "../base/preact.js";
import { ASPECTS, capitalized } from "../base/words.js";
import { changeSearch, hasFreshVotes, search, voteOn } from "./searches.js";
import { teach } from "./teaching.js";

export const VOTE_KEYS = new Map([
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

export function castVote(subject, id, choice) {
  const vote = toggled(voteOn(id), choice);
  const others = search().votes.filter((one) => one.id !== id);
  changeSearch({ votes: vote ? [...others, { id, ...vote }] : others });
  teach(subject);
}

export function refine(subject) {
  const { votes, shown } = search();
  if (hasFreshVotes()) changeSearch({ applied: votes, seen: shown });
  teach(subject);
}

export function clearVotes(subject) {
  changeSearch({ votes: [], applied: [] });
  teach(subject);
}

export function voteButtons(subject, id) {
  const control = (choice) => ({ "aria-pressed": isChosen(voteOn(id), choice) });
  const chooser = (choice) => () => castVote(subject, id, choice);
  const aspectButton = (aspect) => {
    const title = `Alike in ${aspect} (${aspect[0].toUpperCase()})`;
    return button(capitalized(aspect), chooser(aspect), { title, ...control(aspect) });
  };
  return h(
    "div",
    { class: "votes joined", role: "group", "aria-label": `Vote on ${id}` },
    iconButton("alike", "Alike in all three", chooser("all"), control("all")),
    ASPECTS.map(aspectButton),
    iconButton("unlike", "Not alike", chooser("none"), control("none")),
  );
}

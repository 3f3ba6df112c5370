// What the user has set in each search. Its result is drawn from that, and from nothing else.

import { keepPhotograph } from "../base/kept-photographs.js";
import { amend, go } from "../base/place.js";
import { state, update } from "../base/state.js";

const KEPT = 20;
export const NO_FILTERS = {
  diagnoses: [],
  /** Pairs of a key and its condition, as the service takes it. */
  metadata: [],
  /** The id of a case, a lesion or a patient that is left out, as it was typed. */
  leaveOut: "",
  patient: "",
  /** Bounds of the date, as the service takes them. */
  taken: null,
  confirmed: false,
  withUndiagnosed: false,
};
const NEW_SEARCH = {
  limit: 10,
  filters: NO_FILTERS,
  /** Each is { id, shape, color, texture }. */
  votes: [],
  /** The votes that the result is refined by. */
  applied: [],
  /** The ids of all cases shown so far, and of those shown before the latest refinement. */
  shown: [],
  seen: [],
  /** By profile: its `weights` before these votes, and the `votes` that it has on which `query`. */
  lessons: {},
};

export function searchName({ collection, case: id, photograph } = state.place) {
  return JSON.stringify([collection, id ?? null, photograph ?? null]);
}

export function search(name = searchName()) {
  return state.searches[name] ?? NEW_SEARCH;
}

export function changeSearch(changes, name = searchName()) {
  const others = Object.entries(state.searches).filter(([other]) => other !== name);
  const changed = [name, { ...search(name), ...changes }];
  update({ searches: Object.fromEntries([...others.slice(-KEPT), changed]) });
}

export function searchCase(id) {
  go({ view: "search", case: id });
  changeSearch(NEW_SEARCH);
}

export function searchFile(image) {
  go({ view: "search", photograph: keepPhotograph({ image }) });
}

/** Go on with this search, by a `case` or a `photograph` that shows the same lesion. */
export function replaceSubject(subject) {
  const [kept, { [searchName()]: _, ...searches }] = [search(), state.searches];
  update({ searches });
  const isOnOther = ({ id }) => id !== subject.case;
  amend({ case: null, photograph: null, ...subject });
  const [votes, applied] = [kept.votes.filter(isOnOther), kept.applied.filter(isOnOther)];
  changeSearch({ ...kept, votes, applied });
}

export function voteOn(id) {
  return search().votes.find((vote) => vote.id === id);
}

export function areSameVotes(some, others) {
  const text = (votes) => String(votes.map((vote) => JSON.stringify(vote)).sort());
  return text(some) === text(others);
}

export function hasFreshVotes() {
  return !areSameVotes(search().votes, search().applied);
}

export function filterCount({ diagnoses, metadata, leaveOut, patient, taken, confirmed }) {
  const others = [diagnoses.length, leaveOut, patient, taken, confirmed];
  return metadata.length + others.filter(Boolean).length;
}

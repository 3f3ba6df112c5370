// Asking the service for a search's result.

import { call, ifFound, remembered, route } from "../base/api.js";
import { useLoad } from "../base/hooks.js";
import { collection, diagnosedCount, mayWrite, revision } from "../base/session.js";
import { state } from "../base/state.js";
import { listCases, storedCase } from "../base/subjects.js";
import { warn } from "../base/toasts.js";
import { areSpelledAlike, listed } from "../base/words.js";
import { changeSearch, search, searchName } from "./searches.js";
import { lessonName, startingWeights } from "./teaching.js";

const SURROUNDINGS = 200;

/**
 * Load the `result` of the present search, the `unrefined` one of the same `filters` before any
 * vote, and what was `leftOut`. The collection's changes load it again.
 */
export function useAnswer(subject) {
  const { limit, filters, applied, lessons } = search();
  const [name, resets] = [searchName(), lessons[lessonName()]?.resets];
  const inputs = [Boolean(subject), limit, filters, JSON.stringify(applied), state.profile, resets];
  return useLoad(() => subject && answer(subject, name), inputs, `${subject?.key}${revision()}`);
}

async function answer(subject, name) {
  const { limit, filters } = search(name);
  const [query, weights, leftOut] = await Promise.all([
    subject.query(),
    startingWeights(subject, name),
    filters.leaveOut && findLesion(subject, filters.leaveOut),
    dropLostVotes(name),
  ]);
  const filter = {
    diagnosis: filters.diagnoses.length ? filters.diagnoses : null,
    labeled: (!filters.withUndiagnosed && diagnosedCount(collection()) > 0) || null,
    metadata: Object.fromEntries(filters.metadata),
    exclude_ids: leftOut?.id ? [leftOut.id] : [],
  };
  const body = { ...query, weights, limit, filter, lesion_id: leftOut?.lesion_id };
  const ask = (step, more) => call("POST", route(subject.collection, step), { ...body, ...more });
  const votes = search(name).applied;
  const [unrefined, refined] = await Promise.all([
    ask("search"),
    votes.length > 0 && ask("feedback", { votes }),
  ]);
  return { unrefined, result: refined || unrefined, isRefined: Boolean(refined), filters, leftOut };
}

async function dropLostVotes(name) {
  const ids = [...new Set([...search(name).votes, ...search(name).applied].map(({ id }) => id))];
  const read = (id) => ifFound(call("GET", route(collection().name, "cases", id)));
  const found = await Promise.all(ids.map(read));
  const lost = ids.filter((_, index) => !found[index]);
  if (!lost.length) return;
  const kept = (votes) => votes.filter(({ id }) => !lost.includes(id));
  changeSearch({ votes: kept(search(name).votes), applied: kept(search(name).applied) }, name);
  warn(`Your vote on ${listed(lost).join("")} was dropped: the case has been deleted.`);
}

/** Resolve to many cases near the subject, whatever the filters are. */
export function surroundings(subject) {
  const ask = async () => {
    const query = { ...(await subject.query()), limit: SURROUNDINGS };
    return (await call("POST", route(subject.collection, "search"), query)).neighbors;
  };
  return remembered([subject.key, "surroundings", revision()], ask);
}

/** Resolve to a case that has `text` as its id or its lesion's, in any letter case, or to null. */
async function findLesion(subject, text) {
  const known = [subject.record ?? [], await surroundings(subject)].flat();
  const by = (isMatch) => known.find((one) => [one.id, one.lesion_id ?? ""].some(isMatch));
  const near = by((id) => id === text) ?? by((id) => areSpelledAlike(id, text));
  if (near) return near;
  const named = /^\.\.?$/.test(text) ? null : await ifFound(storedCase(text));
  if (named || !mayWrite()) return named?.record;
  return (await listCases({ lesion_id: text }, 1)).cases[0];
}

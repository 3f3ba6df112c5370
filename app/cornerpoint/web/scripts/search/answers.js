// Asking the service for a search's result.

import { call, ifFound, route } from "../base/api.js";
import { useLoad } from "../base/hooks.js";
import { useLayoutEffect, useState } from "../base/preact.js";
import { collection, diagnosedCount, revision } from "../base/session.js";
import { state } from "../base/state.js";
import { warn } from "../base/toasts.js";
import { listed } from "../base/words.js";
import { leavingOut, patientNamed } from "./leaving-out.js";
import { changeSearch, search, searchName } from "./searches.js";
import { lessonName, startingWeights } from "./teaching.js";

/** How soon to ask again for evidence that the service is still measuring. */
const MEASURING_MS = 3000;

/**
 * Load the `result` of the present search, the `unrefined` one of the same `filters` before any
 * vote, what was `leftOut`, and the `options` as they were sent.
 * The collection's changes load it again.
 */
export function useAnswer(subject) {
  const { limit, filters, applied, lessons } = search();
  const [name, resets] = [searchName(), lessons[lessonName()]?.resets];
  const inputs = [Boolean(subject), limit, filters, JSON.stringify(applied), state.profile, resets];
  const [looks, setLooks] = useState(0);
  const version = `${subject?.key} ${revision()} ${looks}`;
  const asked = useLoad(() => subject && answer(subject, name), inputs, version);
  useLayoutEffect(() => {
    const isMeasuring = asked.value?.unrefined.evidence_reason === "measuring";
    const timer = isMeasuring && setTimeout(setLooks, MEASURING_MS, looks + 1);
    return () => clearTimeout(timer);
  }, [asked.value]);
  return asked;
}

async function answer(subject, name) {
  const { limit, filters } = search(name);
  const [query, weights, leftOut, patient] = await Promise.all([
    subject.query(),
    startingWeights(subject, name),
    filters.leaveOut && leavingOut(subject, filters.leaveOut),
    filters.patient && patientNamed(subject, filters.patient),
    dropLostVotes(name),
  ]);
  const filter = {
    diagnosis: filters.diagnoses.length ? filters.diagnoses : null,
    labeled: (!filters.withUndiagnosed && diagnosedCount(collection()) > 0) || null,
    metadata: Object.fromEntries(filters.metadata),
    patient_id: patient || null,
    taken: filters.taken,
    confirmed: filters.confirmed || null,
    ...leftOut.filter,
  };
  const options = { weights, limit, filter, ...leftOut.query };
  const ask = (step, more) =>
    call("POST", route(subject.collection, step), { ...query, ...options, ...more });
  const votes = search(name).applied;
  const [unrefined, refined] = await Promise.all([
    ask("search"),
    votes.length > 0 && ask("feedback", { votes, evidence: false }),
  ]);
  const [result, isRefined] = [refined || unrefined, Boolean(refined)];
  return { unrefined, result, isRefined, filters, leftOut, options: { ...options, votes } };
}

async function dropLostVotes(name) {
  const ids = [...new Set([...search(name).votes, ...search(name).applied].map(({ id }) => id))];
  const read = (id) => ifFound(call("GET", route(collection().name, "cases", id)));
  const found = await Promise.all(ids.map(read));
  const lost = ids.filter((_, index) => !found[index]);
  if (!lost.length) return;
  const kept = (votes) => votes.filter(({ id }) => !lost.includes(id));
  const { votes, applied, lessons } = search(name);
  const lesson = ([key, one]) => [key, { ...one, votes: kept(one.votes ?? []) }];
  const keptLessons = Object.fromEntries(Object.entries(lessons).map(lesson));
  changeSearch({ votes: kept(votes), applied: kept(applied), lessons: keptLessons }, name);
  warn(`Your vote on ${listed(lost).join("")} was dropped: the case has been deleted.`);
}

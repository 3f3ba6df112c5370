// Finding the case, the lesion or the patient that a typed id stands for.

import { call, ifFound, route } from "../base/api.js";
import { mayWrite } from "../base/session.js";
import { listCases, storedCase } from "../base/subjects.js";
import { areSpelledAlike } from "../base/words.js";

const LOOKED_AT = 200;

/**
 * Resolve to what a search must send to leave `text` out, in its `query` and in its `filter`, and
 * to the `words` that say so. Without either, they say why nothing is left out.
 */
export async function leavingOut(subject, text) {
  const cases = await casesToMatch(subject, text);
  const by = (label) => matching(cases, label, text);
  const [[named], ofLesion, [ofPatient]] = [by("id"), by("lesion_id"), by("patient_id")];
  const own = ofLesion.find((one) => one.patient_id === subject.record?.patient_id);
  const patients = new Set(ofLesion.map((one) => one.patient_id));
  const found = named ?? own ?? (patients.size === 1 ? ofLesion[0] : null);
  if (found?.lesion_id) {
    const { lesion_id, patient_id } = found;
    const lesion = patient_id ? `${lesion_id} of patient ${patient_id}` : lesion_id;
    return {
      query: { lesion_id, patient_id },
      words: `All pictures of lesion ${lesion} are left out.`,
    };
  }
  if (found) return { filter: { exclude_ids: [found.id] }, words: `${found.id} is left out.` };
  if (ofPatient) {
    const whose = { patient_id: ofPatient.patient_id };
    return { filter: { not: whose }, words: `All of patient ${whose.patient_id} is left out.` };
  }
  const why = patients.size
    ? `Several patients have a lesion “${text}”. Enter the id of one of its cases`
    : `There is no such lesion, case or patient as “${text}”`;
  return { words: `${why}. Nothing is left out.` };
}

/** Resolve to a patient's id as the collection spells it. */
export async function patientNamed(subject, text) {
  return matching(await casesToMatch(subject, text), "patient_id", text)[0]?.patient_id ?? text;
}

/** Letter case counts only where it tells two ids apart. */
function matching(cases, label, text) {
  const alike = cases.filter((one) => areSpelledAlike(one[label] ?? "", text));
  const exact = alike.filter((one) => one[label] === text);
  return exact.length ? exact : alike;
}

/**
 * A key that may not list cases still finds those that are spelled exactly so, and the near ones.
 */
async function casesToMatch(subject, text) {
  const query = { ...(await subject.query()), limit: LOOKED_AT, evidence: false };
  const near = async (filter) =>
    (await call("POST", route(subject.collection, "search"), { ...query, filter })).neighbors;
  const listed = async () => (await listCases({ search: text }, LOOKED_AT)).cases;
  const named = async () => !/^\.\.?$/.test(text) && (await ifFound(storedCase(text)))?.record;
  const found = await Promise.all([
    near(null),
    near({ lesion_id: text }),
    near({ patient_id: text }),
    mayWrite() ? listed() : named(),
  ]);
  return [subject.record, ...found].flat().filter(Boolean);
}

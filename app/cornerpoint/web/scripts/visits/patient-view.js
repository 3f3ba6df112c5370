// A patient's lesions, each with its visits in order. A lesion without a patient is shown alone.

import { button, emptyState, failure, hint, loading, notice } from "../base/controls.js";
import { useAction, useLoad } from "../base/hooks.js";
import { openDialog } from "../base/place.js";
import { h } from "../base/preact.js";
import { revision } from "../base/session.js";
import { state } from "../base/state.js";
import { listCases } from "../base/subjects.js";
import { counted, dotted } from "../base/words.js";
import { tiles } from "../pictures/tiles.js";
import { erasePatient } from "./erasing.js";

const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** Where a case is seen among its other visits. Null if it belongs with no others. */
export function visitsPlace({ patient_id: patient, lesion_id: lesion }) {
  if (patient) return { view: "patient", patient };
  return lesion && { view: "patient", lesion };
}

export function dayOf(record) {
  return record.taken ?? "No date";
}

/**
 * Load the cases of the place's patient or lesion, the earliest first and those without a date
 * last.
 */
export function useVisits() {
  const { patient = null, lesion } = state.place;
  const load = async () => {
    if (!patient && !lesion) return [];
    const { cases } = await listCases({ patient_id: patient, lesion_id: lesion });
    const inOrder = (a, b) => byNumber(dayOf(a), dayOf(b)) || byNumber(a.id, b.id);
    return cases.filter((one) => one.patient_id === patient).sort(inOrder);
  };
  return useLoad(load, [patient, lesion], revision());
}

export function PatientView() {
  const { patient, lesion } = state.place;
  const visits = useVisits();
  const erasing = useAction(() => erasePatient(patient));
  const cases = visits.value ?? [];
  const named = [...new Set(cases.flatMap((one) => one.lesion_id ?? []))].sort(byNumber);
  const lesions = [...named, null]
    .map((id) => [id, cases.filter((one) => one.lesion_id === id)])
    .filter(([, some]) => some.length);
  return h(
    "div",
    { class: "view browse" },
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, patient ? `Patient ${patient}` : `Lesion ${lesion}`),
      hint(
        visits.value &&
          dotted(patient && counted(named.length, "lesion"), counted(cases.length, "case")),
      ),
      patient &&
        cases.length > 0 &&
        button("Erase patient…", erasing.run, { disabled: erasing.busy }),
    ),
    h(
      "div",
      { class: "scroller stack", "aria-busy": visits.busy },
      visits.pending && loading("Loading cases…"),
      failure(visits),
      erasing.error && notice("error", erasing.error.message),
      lesions.map(lesionSection),
      visits.value?.length === 0 &&
        emptyState("There are no such cases", "This collection has none, or they were erased."),
    ),
  );
}

function lesionSection([id, visits]) {
  const title = id === null ? "Without a lesion id" : `Lesion ${id}`;
  const pictured = visits.filter(({ picture }) => picture);
  const compare = () => openDialog({ first: pictured[0].id, second: pictured.at(-1).id });
  return h(
    "section",
    { key: title, class: "lesion", "aria-label": title },
    h(
      "div",
      { class: "toolbar" },
      h("h3", {}, title),
      pictured.length > 1 && button("Compare visits", compare),
    ),
    tiles(
      title,
      visits,
      (open) => openDialog({ open }),
      (one) => [dayOf(one), one.id],
    ),
  );
}

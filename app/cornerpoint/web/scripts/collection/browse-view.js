// The collection, page by page.

import {
  button,
  emptyState,
  failure,
  fileButton,
  hint,
  input,
  loading,
  select,
} from "../base/controls.js";
import { useLoad } from "../base/hooks.js";
import { keepPhotograph } from "../base/kept-photographs.js";
import { amend, go, link, openDialog } from "../base/place.js";
import { h } from "../base/preact.js";
import { collection, diagnosedCount, revision, takesPhotographs } from "../base/session.js";
import { state } from "../base/state.js";
import { listCases } from "../base/subjects.js";
import { counted } from "../base/words.js";
import { tiles } from "../pictures/tiles.js";

const PAGE = 48;
const PATIENTS = 8;
/** No diagnosis is spelled with a space in front. */
const UNDIAGNOSED = " none";

export function BrowseView() {
  const { name, count, diagnoses } = collection();
  const { shown = PAGE, ...conditions } = state.place.list ?? {};
  const inputs = [JSON.stringify(conditions), shown];
  const listed = useLoad(
    () => listCases({ ...conditions, search: conditions.search?.trim() }, shown),
    inputs,
    revision(),
  );
  const { cases = [], more } = listed.last ?? {};
  const find = (search) => amend({ list: { ...conditions, search } });
  const narrow = (changes) => go({ view: "collection", list: { ...conditions, ...changes } });

  const counts = new Map(Object.entries(diagnoses));
  if (conditions.diagnosis && !counts.has(conditions.diagnosis))
    counts.set(conditions.diagnosis, 0);
  const choices = [...counts].map(([one, number]) => [one, `${one} (${number})`]);
  const undiagnosed = count - diagnosedCount(collection());
  const add = (image) => openDialog({ add: keepPhotograph({ image }) });
  const showMore = () => amend({ list: { ...conditions, shown: shown + PAGE } });
  return h(
    "div",
    { class: "view browse" },
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, name),
      hint(counted(count, "case")),
      input(conditions.search, find, {
        type: "search",
        placeholder: "Find by part of an id",
        "aria-label": "Find by part of a case’s, lesion’s or patient’s id",
        maxlength: 256,
      }),
      select(
        [[null, "All diagnoses"], [UNDIAGNOSED, `No diagnosis (${undiagnosed})`], ...choices],
        conditions.labeled === false ? UNDIAGNOSED : conditions.diagnosis,
        (one) =>
          narrow(
            one === UNDIAGNOSED
              ? { diagnosis: null, labeled: false }
              : { diagnosis: one, labeled: null },
          ),
        { "aria-label": "Diagnosis" },
      ),
      button("Families", () => openDialog({ dialog: "families" })),
      button("New collection", () => openDialog({ dialog: "new-collection" })),
      takesPhotographs() && fileButton("Add a case", add, { glyph: "plus", class: "primary" }),
    ),
    h(
      "div",
      { class: "scroller", "aria-busy": listed.busy },
      conditions.search && patientLinks(cases),
      tiles("Cases", cases, (id) => openDialog({ open: id })),
      h(
        "div",
        { class: "more" },
        listed.pending && loading("Loading cases…"),
        failure(listed),
        more && button("Show more", showMore),
        listed.value && !cases.length && emptiness(count),
      ),
    ),
  );
}

function patientLinks(cases) {
  const patients = [...new Set(cases.flatMap((one) => one.patient_id ?? []))];
  const linkTo = (patient) => link(patient, { view: "patient", patient });
  const isFew = patients.length > 0 && patients.length <= PATIENTS;
  return isFew && h("p", { class: "row patients" }, "Patients:", patients.map(linkTo));
}

function emptiness(count) {
  if (count) {
    const showAll = button("Show all cases", () => go({ view: "collection" }));
    return emptyState("No case matches", "Loosen a filter, or clear them all.", showAll);
  }
  return emptyState("No cases yet", [
    "Add a photograph with its diagnosis, or bring a whole folder with ",
    h("code", {}, "cornerpoint import"),
    ".",
  ]);
}

// The collection, page by page.

import {
  button,
  emptyState,
  failure,
  fileButton,
  hint,
  loading,
  select,
} from "../base/controls.js";
import { useLoad } from "../base/hooks.js";
import { keepPhotograph } from "../base/kept-photographs.js";
import { amend, go, openDialog } from "../base/place.js";
import { h } from "../base/preact.js";
import { collection, revision, takesPhotographs } from "../base/session.js";
import { state } from "../base/state.js";
import { listCases } from "../base/subjects.js";
import { counted } from "../base/words.js";
import { tiles } from "../pictures/tiles.js";

const PAGE = 48;

export function BrowseView() {
  const { name, count, diagnoses } = collection();
  const { shown = PAGE, ...conditions } = state.place.list ?? {};
  const inputs = [JSON.stringify(conditions), shown];
  const listed = useLoad(() => listCases(conditions, shown), inputs, revision());
  const { cases = [], more } = listed.last ?? {};
  const narrow = (changes) => go({ view: "collection", list: { ...conditions, ...changes } });

  const counts = new Map(Object.entries(diagnoses));
  if (conditions.diagnosis && !counts.has(conditions.diagnosis))
    counts.set(conditions.diagnosis, 0);
  const choices = [...counts].map(([one, number]) => [one, `${one} (${number})`]);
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
      select(
        [[null, "All diagnoses"], ...choices],
        conditions.diagnosis,
        (diagnosis) => narrow({ diagnosis }),
        { "aria-label": "Diagnosis" },
      ),
      button("New collection", () => openDialog({ dialog: "new-collection" })),
      takesPhotographs() && fileButton("Add a case", add, { glyph: "plus", class: "primary" }),
    ),
    h(
      "div",
      { class: "scroller", "aria-busy": listed.busy },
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

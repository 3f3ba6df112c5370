// The screen of one search: the query on one side, its neighbors and the votes on the other.

import { button, loading, select } from "../base/controls.js";
import { useLeaving } from "../base/hooks.js";
import { closeDialog, go, openDialog } from "../base/place.js";
import { h, useLayoutEffect, useRef, useState } from "../base/preact.js";
import { collection, diagnosedCount } from "../base/session.js";
import { state } from "../base/state.js";
import { useSubject } from "../base/subjects.js";
import { toast, warn } from "../base/toasts.js";
import { counted } from "../base/words.js";
import { Comparison } from "../comparison/comparison.js";
import { useAnswer } from "./answers.js";
import { Cards } from "./cards.js";
import { evidence } from "./evidence.js";
import { Filters } from "./filters.js";
import { failedSearch, remarks } from "./remarks.js";
import { QueryPanel } from "./query-panel.js";
import { refineBar } from "./refine-bar.js";
import { Report } from "./report.js";
import { changeSearch, filterCount, search, searchName } from "./searches.js";
import { tally } from "./tally.js";
import { followSubject, lessonState } from "./teaching.js";
import { weights } from "./weights.js";

const LIMITS = [6, 10, 24, 48];

export function Results() {
  const { place, profile } = state;
  const loaded = useSubject(place.case, place.photograph);
  const subject = loaded.value;
  const asked = useAnswer(subject);
  const failed = [loaded, asked].find(({ error }) => error);
  const isBusy = loaded.pending || asked.pending;
  const answer = failed ? null : asked.last;
  const neighbors = answer?.result.neighbors ?? [];
  const rank = neighbors.findIndex(({ id }) => id === place.compare);

  const { limit, filters, shown } = search();
  const active = filterCount(filters);
  const [showsFilters, setShowsFilters] = useState(active > 0);
  const scroller = useRef();
  useLayoutEffect(() => scroller.current.scrollTo({ top: 0 }), [asked.pending, showsFilters]);
  useLayoutEffect(() => {
    const ids = new Set([...shown, ...neighbors.map(({ id }) => id)]);
    if (ids.size > shown.length) changeSearch({ shown: [...ids] });
  }, [answer]);
  const isComparedLost = Boolean(place.compare) && !isBusy && rank < 0;
  useLayoutEffect(() => {
    if (!isComparedLost) return;
    closeDialog("compare");
    if (answer) toast(`${place.compare} is no longer among the nearest cases.`);
  }, [isComparedLost]);
  useLayoutEffect(() => void (subject && followSubject(subject)), [subject?.key]);
  useUnsavedWarning();

  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("h2", {}, "Most similar cases"),
    h(
      "div",
      { class: "hint", role: "status" },
      answer && (isBusy ? loading("Searching…") : neighbors.length > 0 && statusOf(answer)),
    ),
    button(active ? `Filter · ${active}` : "Filter", () => setShowsFilters(!showsFilters), {
      glyph: "filter",
      "aria-expanded": showsFilters,
      disabled: !subject,
    }),
    select(
      LIMITS.map((count) => [count, `${count} cases`]),
      limit,
      (count) => changeSearch({ limit: count }),
      { "aria-label": "How many cases" },
    ),
    button("Report", () => openDialog({ dialog: "report" }), {
      glyph: "report",
      disabled: !neighbors.length,
    }),
    button("New search", () => go({ view: "search" }), { glyph: "search" }),
  );
  const findings = neighbors.length > 0 && [
    h("section", {}, evidence(answer.unrefined, collection())),
    h("section", {}, tally(answer, collection())),
    h("section", {}, weights(answer, collection(), profile)),
  ];
  return h(
    "div",
    { class: failed ? "results failed" : "results" },
    h(
      "div",
      { class: "side" },
      subject && h(QueryPanel, { subject }),
      h(
        "div",
        { class: "findings", tabindex: 0, role: "group", "aria-label": "Findings" },
        findings,
      ),
    ),
    h(
      "section",
      { class: "neighbors", "aria-label": "Result", "aria-busy": loaded.busy || asked.busy },
      toolbar,
      h(
        "div",
        { class: "scroller", ref: scroller },
        subject && showsFilters && h(Filters),
        h(
          "div",
          { class: "state stack" },
          failed ? failedSearch(failed, subject) : answer && remarks(answer),
          !failed && !answer && loading("Finding the most similar cases…"),
        ),
        neighbors.length > 0 && h(Cards, { subject, answer }),
      ),
      neighbors.length > 0 && refineBar(subject),
    ),
    place.dialog === "report" && answer && h(Report, { subject, answer }),
    rank >= 0 && h(Comparison, { subject, result: answer.result, rank }),
  );
}

function statusOf({ result, isRefined, filters }) {
  if (isRefined) {
    const fresh = result.neighbors.filter(({ id }) => !search().seen.includes(id)).length;
    return fresh ? `Refined by your votes · ${fresh} new` : "Refined by your votes";
  }
  if (filterCount(filters)) return "Among the cases that pass the filters";
  const diagnosed = diagnosedCount(collection());
  return diagnosed && !filters.withUndiagnosed
    ? `Among ${counted(diagnosed, "diagnosed case")}`
    : `Among ${counted(collection().count, "case")}`;
}

function useUnsavedWarning() {
  const [name, { profile }, isUnsaved] = [searchName(), state, lessonState() === "unsaved"];
  useLeaving(() => {
    const isLeft = isUnsaved && state.searches[name];
    if (isLeft) warn(`Your votes were not saved to ${profile}. Go back and refine to save them.`);
  });
}

// The screen of one search: the query on one side, its neighbors and the votes on the other.

import { button, emptyState, loading, notice, select } from "../base/controls.js";
import { fill, h, shortcut } from "../base/dom.js";
import { diagnosedCount, session } from "../base/session.js";
import { counted } from "../base/words.js";
import { compare } from "../comparison/comparison.js";
import { cardGrid } from "./cards.js";
import { filterCount, showFilters } from "./filters.js";
import { queryPanel } from "./query-panel.js";
import { refineBar } from "./refine-bar.js";
import { tally } from "./tally.js";
import { weights } from "./weights.js";

const LIMITS = [6, 12, 24, 48];
const UNUSUAL_PERCENTILE = 95;
const ADVICE = new Map([
  ["no-lesion", "Draw the outline yourself, or try another photograph."],
  ["not-an-image", "Drop another file here, or start a new search."],
  ["too-large", "Choose a smaller file."],
  ["not-found", "Start a new search."],
]);

export function resultsScreen(inquiry, { onreplaced, onleave }) {
  const grid = cardGrid(inquiry, (id) => compare(inquiry, id));
  const [state, status] = [h("div", { class: "state" }), h("p", { class: "hint", role: "status" })];
  const [counts, weighed] = [h("section"), h("section")];
  const filters = h("div", { class: "filters", id: "filters", hidden: true });
  const toggleFilters = () => {
    filters.hidden = !filters.hidden;
    filterButton.ariaExpanded = String(!filters.hidden);
    scroller.scrollTo({ top: 0 });
    if (!filters.querySelector("form")) showFilters(filters, inquiry, session.collection);
  };
  const filterButton = button("Filter", toggleFilters, {
    glyph: "filter",
    "aria-expanded": "false",
    "aria-controls": "filters",
  });
  const limit = select(
    LIMITS.map((count) => [count, `${count} cases`]),
    inquiry.options.limit,
    {
      "aria-label": "How many cases",
      onchange: () => inquiry.search({ limit: Number(limit.value) }),
    },
  );
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("h2", {}, "Most similar cases"),
    status,
    filterButton,
    limit,
    button("New search", onleave, { glyph: "search" }),
  );
  const bar = refineBar(inquiry);
  const scroller = h("div", { class: "scroller" }, filters, state, grid.element);
  const neighbors = h(
    "section",
    { class: "neighbors", "aria-label": "Result" },
    toolbar,
    scroller,
    bar.element,
  );
  const side = h(
    "div",
    { class: "side" },
    queryPanel(inquiry.subject, onreplaced),
    h(
      "div",
      { class: "findings", tabindex: 0, role: "group", "aria-label": "Findings" },
      counts,
      weighed,
    ),
  );

  // Before the first result there are no votes to lose, and the picture may have failed too.
  const onretry = () => (inquiry.result ? inquiry.search() : onreplaced(inquiry.subject));
  let shown = null;
  inquiry.addEventListener("change", () => {
    const { result, error, busy } = inquiry;
    const hasNeighbors = result?.neighbors.length > 0 && !error;
    const active = filterCount(inquiry.options);
    neighbors.ariaBusy = String(busy);
    grid.element.hidden = bar.element.hidden = !hasNeighbors;
    filterButton.disabled = limit.disabled = !result;
    filterButton.lastChild.textContent = active ? `Filter · ${active}` : "Filter";
    grid.update();
    bar.update();
    fill(state, stateOf(inquiry, { onretry, onleave }));
    fill(status, hasNeighbors && statusOf(inquiry));
    fill(counts, hasNeighbors && tally(inquiry, session.collection));
    fill(weighed, hasNeighbors && weights(inquiry, session.collection, session.profile));
    if (result !== shown) scroller.scrollTo({ top: 0 });
    shown = result;
  });
  const onkeydown = (event) => (shortcut(event) === "r" ? bar.refine() : grid.move(event));
  return h("div", { class: "results", tabindex: -1, onkeydown }, side, neighbors);
}

function statusOf({ isRefined, newcomers, options }) {
  if (isRefined) {
    return newcomers.size
      ? `Refined by your votes · ${newcomers.size} new`
      : "Refined by your votes";
  }
  if (filterCount(options)) return "Among the cases that pass the filters";
  const { collection } = session;
  if (!options.filter.labeled) return `Among ${counted(collection.count, "case")}`;
  return `Among ${counted(diagnosedCount(collection), "diagnosed case")}`;
}

function stateOf(inquiry, { onretry, onleave }) {
  const { result, unrefined, error, busy } = inquiry;
  if (error) {
    const advice = ADVICE.get(error.kind);
    const next = advice
      ? button("New search", onleave)
      : button("Try again", onretry, { class: "primary" });
    const clear = inquiry.votes.size > 0 && button("Clear votes", () => inquiry.clearVotes());
    const said = emptyState(
      "The search did not succeed",
      `${error.message} ${advice ?? ""}`,
      next,
      clear,
    );
    said.role = "alert";
    return said;
  }
  if (!result) return busy && loading("Finding the most similar cases…");
  if (!result.neighbors.length) {
    return filterCount(inquiry.options)
      ? emptyState("No case passes the filters", "Loosen a filter, or clear them all.")
      : emptyState(
          "There is nothing to compare with",
          "Add diagnosed cases to this collection first.",
        );
  }
  const { percentile } = unrefined.neighbors[0];
  if (!(percentile > UNUSUAL_PERCENTILE)) return null;
  return notice(
    "warning",
    h(
      "strong",
      {},
      filterCount(inquiry.options)
        ? "Nothing that passes the filters is really similar. "
        : "Nothing here is really similar. ",
    ),
    percentile < 100
      ? `${Math.floor(percentile)}% of this collection’s lesions have`
      : "Practically every lesion in this collection has",
    " a closer match than this one has. Check the outline, and give these cases little weight.",
  );
}

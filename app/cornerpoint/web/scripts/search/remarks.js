// What is said above a search's cases, or in their place.

import { button, emptyState, fileButton, hint, notice } from "../base/controls.js";
import { keepPhotograph } from "../base/kept-photographs.js";
import { go, openDialog } from "../base/place.js";
import { h } from "../base/preact.js";
import { state } from "../base/state.js";
import { filterCount, replaceSubject, search } from "./searches.js";
import { clearVotes } from "./voting.js";

export function failedSearch({ error, retry }, subject) {
  const leave = button("New search", () => go({ view: "search" }));
  const choose = (image) => replaceSubject({ photograph: keepPhotograph({ image }) });
  const draw = () => openDialog({ redraw: "outline" });
  const hasVotes = subject && search().applied.length > 0;
  const failure = (title, advice, ...actions) =>
    h("div", { role: "alert" }, emptyState(title, advice, actions));
  if (error.kind === "not-found" && !subject) {
    const advice = `The collection has no case “${state.place.case}”. It may have been deleted.`;
    return failure("There is no such case", advice, leave);
  }
  if (error.kind === "not-kept") {
    const again = fileButton("Choose it again", choose, { class: "primary" });
    return failure("The photograph is needed again", error.message, again, leave);
  }
  if (error.kind === "no-lesion") {
    const advice = `${error.message} If it shows one, mark that yourself.`;
    const mark = button("Draw around the lesion", draw, { glyph: "draw", class: "primary" });
    return failure("No lesion was found", advice, mark, leave);
  }
  if (["not-an-image", "too-large"].includes(error.kind)) {
    const another = fileButton("Choose another file", choose, { class: "primary" });
    return failure("This file cannot be used", error.message, another, leave);
  }
  return failure(
    "The search did not succeed",
    error.message,
    button("Try again", retry, { class: "primary" }),
    hasVotes && button("Clear votes", () => clearVotes(subject)),
  );
}

export function remarks({ unrefined, result, filters, leftOut }) {
  const isFiltered = filterCount(filters) > 0;
  return [
    leftOut &&
      (leftOut.query || leftOut.filter ? hint(leftOut.words) : notice("error", leftOut.words)),
    result.neighbors.length ? unrefined.warnings.map(caution) : emptiness(isFiltered),
  ];
}

function emptiness(isFiltered) {
  return isFiltered
    ? emptyState("No case passes the filters", "Loosen a filter, or clear them all.")
    : emptyState(
        "There is nothing to compare with",
        "Add diagnosed cases to this collection first.",
      );
}

function caution({ title, message }) {
  return notice("warning", h("strong", {}, title), " ", message);
}

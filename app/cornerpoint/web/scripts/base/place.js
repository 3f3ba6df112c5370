// Where the user is: a view, what it shows, and the dialogs over it.
//
// A place's strings are ids, and make up the address. Its objects, such as a list's filters, could
// say something about a patient, so they are only in the tab's history.

import { h } from "./preact.js";
import { state, update } from "./state.js";

/** History is written in order, since going back takes a moment. */
let written = Promise.resolve();
let onWentBack = null;

function addressOf({ view, ...parts }) {
  const ids = Object.entries(parts).filter(([, value]) => typeof value === "string");
  return ids.length ? `#${view}?${new URLSearchParams(ids)}` : `#${view}`;
}

function readHistory() {
  const [view, ids] = location.hash.slice(1).split("?");
  return (
    history.state ?? { ...Object.fromEntries(new URLSearchParams(ids)), view: view || "search" }
  );
}

function show(place, write) {
  const { under, ...own } = place;
  update({ place, recent: under ? state.recent : { ...state.recent, [place.view]: own } });
  written = written.then(write);
}

/** Go to another place in the same collection, unless it names one. */
export function go(place) {
  const next = { collection: state.place.collection, ...place };
  show(next, () => history.pushState(next, "", addressOf(next)));
}

/** Change the place without a step in the history. */
export function amend(changes, place = state.place) {
  const next = { ...place, ...changes };
  show(next, () => history.replaceState(next, "", addressOf(next)));
}

/** A dialog is a step in the history, so that Back closes it. */
export function openDialog(parts) {
  go({ ...state.place, ...parts, under: state.place });
}

/** Close the dialog that `part` stands for, if it is still open with this `value`. */
export function closeDialog(part, value = state.place[part]) {
  const { under } = state.place;
  if (!value || state.place[part] !== value) return;
  if (!under) return amend({ [part]: null });
  show(under, () => {
    history.back();
    return new Promise((resolve) => (onWentBack = resolve));
  });
  closeDialog(part, value);
}

export function link(label, place, attributes = {}) {
  const onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(place);
  };
  const href = addressOf({ collection: state.place.collection, ...place });
  return h("a", { href, onclick, ...attributes }, label);
}

export function followHistory() {
  addEventListener("popstate", () => {
    if (onWentBack) onWentBack();
    else {
      state.question?.onclose(); // It was about the place that was left.
      show(readHistory());
    }
    onWentBack = null;
  });
  show(readHistory());
}

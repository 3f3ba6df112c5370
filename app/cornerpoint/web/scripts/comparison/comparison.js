// A neighbor beside the query, with linked zoom and the explanation below.

import { button, iconButton, press } from "../base/controls.js";
import { dialogHeader, openDialog } from "../base/dialogs.js";
import { fill, h, shortcut } from "../base/dom.js";
import { caseLine, diagnosisOf } from "../base/words.js";
import { Viewer, outlineToggle } from "../pictures/viewer.js";
import { Zoom, followGestures, zoomButtons } from "../pictures/zoom.js";
import { voteButtons, voteByKey } from "../search/voting.js";
import { Explanation } from "./explanation.js";

export function compare(inquiry, id) {
  const { result, subject } = inquiry;
  const zoom = new Zoom();
  const viewers = [new Viewer("The query", zoom), new Viewer("The case", zoom)];
  const explanation = new Explanation(viewers);
  const [title, label, voting] = [h("span"), h("figcaption"), h("div")];
  const queryShown = viewers[0].show(subject);
  let rank = result.neighbors.findIndex((neighbor) => neighbor.id === id);
  let votes;

  function show(step) {
    rank = (rank + step + result.neighbors.length) % result.neighbors.length;
    const neighbor = result.neighbors[rank];
    const stored = inquiry.storedCase(neighbor.id);
    const details = caseLine(neighbor.id, neighbor);
    votes = voteButtons(inquiry, neighbor.id);
    fill(title, `Case ${rank + 1} of ${result.neighbors.length}`);
    fill(
      label,
      h("strong", { class: "legend" }, diagnosisOf(neighbor)),
      h("small", { title: details }, details),
    );
    fill(voting, votes.element);
    explanation.show(
      [subject, stored],
      result,
      neighbor,
      Promise.all([queryShown, viewers[1].show(stored)]),
    );
    if (!dialog.contains(document.activeElement)) next.focus(); // What had it has been replaced.
  }

  const toggleExplanation = () => {
    explanation.element.hidden = !explanation.element.hidden;
    press(explain, !explanation.element.hidden);
  };
  const explain = button("Explain", toggleExplanation, {
    glyph: "diagram",
    "aria-pressed": "true",
  });
  const next = iconButton("forward", "Next case", () => show(1), { autofocus: true });
  const stepper = h(
    "div",
    { class: "joined" },
    iconButton("back", "Previous case", () => show(-1)),
    next,
  );
  const tools = h("div", { class: "row" }, zoomButtons(zoom), outlineToggle(), explain);
  const queryLabel = h(
    "figcaption",
    {},
    h("strong", { class: "legend" }, "Query"),
    h("small", {}, subject.title),
  );
  const pair = h(
    "div",
    { class: "pair" },
    h("figure", { class: "query" }, viewers[0].element, queryLabel),
    h("figure", { class: "case" }, viewers[1].element, label),
  );
  const dialog = openDialog(
    "Comparison",
    "full comparison",
    dialogHeader(title, stepper, voting, tools),
    pair,
    explanation.element,
  );
  const closed = new AbortController();
  dialog.addEventListener("close", () => closed.abort());
  inquiry.addEventListener("vote", () => votes.update(), { signal: closed.signal });
  dialog.addEventListener("keydown", (event) => {
    const key = shortcut(event);
    if (key === "arrowleft" || key === "arrowright") show(key === "arrowleft" ? -1 : 1);
    else voteByKey(inquiry, result.neighbors[rank].id, key);
  });
  viewers.forEach((viewer) => followGestures(viewer));
  show(0);
}

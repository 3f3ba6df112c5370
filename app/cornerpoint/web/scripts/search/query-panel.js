// The subject of a search: its picture, its outline, and what can be done with it.

import { button, notice } from "../base/controls.js";
import { fill, h } from "../base/dom.js";
import { mayWrite } from "../base/session.js";
import { Photograph } from "../base/subjects.js";
import { caseLine, diagnosisOf } from "../base/words.js";
import { addCase } from "../collection/add-case.js";
import { redrawOutline } from "../pictures/outline-editor.js";
import { Viewer, outlineToggle } from "../pictures/viewer.js";
import { followGestures } from "../pictures/zoom.js";

/** `onreplaced` gets the subject once it has been redrawn or stored. */
export function queryPanel(subject, onreplaced) {
  const isPhotograph = subject instanceof Photograph;
  const viewer = new Viewer("The query");
  const [labels, tools, warnings] = [
    h("small"),
    h("div", { class: "row" }),
    h("div", { class: "stack" }),
  ];
  followGestures(viewer);
  viewer.show(subject).then((found) => {
    if (!viewer.isShown) return;
    const redraw = () => redrawOutline(subject, onreplaced);
    fill(
      tools,
      found && outlineToggle(),
      (isPhotograph || mayWrite()) &&
        button(found ? "Redraw" : "Draw the outline", redraw, { glyph: "draw" }),
      found &&
        isPhotograph &&
        mayWrite() &&
        button("Add case…", () => addCase(subject, onreplaced), { glyph: "plus" }),
    );
    fill(
      warnings,
      found?.picture.warnings.map((text) => notice("warning", text)),
    );
  });
  if (isPhotograph) fill(labels, "Not stored");
  else {
    const describe = (record) => caseLine(diagnosisOf(record), record);
    subject.record().then(
      (record) => (labels.textContent = labels.title = describe(record)),
      () => {},
    ); // The search says why.
  }
  const title = h(
    "div",
    { class: "query-title" },
    h("h2", { title: subject.title }, subject.title),
    labels,
  );
  return h(
    "section",
    { class: "query", "aria-label": "Query" },
    title,
    viewer.element,
    tools,
    warnings,
  );
}

// The start of a search: bring a photograph, or pick a stored case.

import { call, route } from "../base/api.js";
import { fileButton, form, notice, submit, textInput } from "../base/controls.js";
import { fill, h } from "../base/dom.js";
import { icon } from "../base/icons.js";
import { mayWrite, session, takesPhotographs } from "../base/session.js";
import { StoredCase } from "../base/subjects.js";
import { counted } from "../base/words.js";
import { shapeTiles, tile } from "../pictures/tiles.js";

const EXAMPLES = 12;

export function welcomeScreen({ onfile, onsubject }) {
  const { name, count } = session.collection;
  const dropZone = h(
    "section",
    { class: "drop-zone" },
    icon("photograph"),
    h("h2", {}, "Find the diagnosed lesions most like yours"),
    h("p", {}, "Drop or paste a dermoscopy photograph anywhere on this page. It is not stored."),
    fileButton("Choose a photograph", onfile, { class: "primary large" }),
    h("p", { class: "hint" }, "JPEG, PNG, TIFF, BMP, WebP or DICOM"),
  );
  const id = textInput({ "aria-label": "Case id", placeholder: "Case id", required: true });
  const byId = async () => {
    const stored = new StoredCase(name, id.value.trim());
    await stored.record();
    onsubject(stored);
  };
  const examples = h("div");
  const stored = h(
    "section",
    { class: "examples" },
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, takesPhotographs() ? "Or start from a stored case" : "Start from a stored case"),
      h(
        "p",
        { class: "hint" },
        mayWrite()
          ? h("a", { href: "#collection" }, `Browse all ${counted(count, "case")}`)
          : counted(count, "case"),
      ),
      form(byId, id, submit("Search", "")),
    ),
    examples,
  );
  if (mayWrite() && count) showExamples(examples, name, onsubject);
  const unpictured = h(
    "p",
    { class: "hint" },
    "This collection holds your own diagrams, so it takes no photographs.",
  );
  const advice = mayWrite()
    ? ["Add some under ", h("a", { href: "#collection" }, "Collection"), "."]
    : "Ask whoever keeps it to add some.";
  return h(
    "div",
    { class: "welcome" },
    takesPhotographs() ? dropZone : unpictured,
    count
      ? stored
      : notice("warning", "This collection has no cases to compare with yet. ", advice),
  );
}

async function showExamples(place, collection, onsubject) {
  try {
    const { cases } = await call("GET", `${route(collection, "cases")}?limit=${EXAMPLES}`);
    const tiles = cases.map((record) => {
      const stored = new StoredCase(collection, record.id, record);
      return tile(stored, record, () => onsubject(new StoredCase(collection, record.id)));
    });
    const grid = h("ul", { class: "tiles", "aria-label": "Stored cases" }, tiles);
    const areSynthetic =
      cases.length > 0 && cases.every(({ metadata }) => metadata.synthetic === true);
    shapeTiles(grid, cases);
    fill(
      place,
      grid,
      areSynthetic &&
        h(
          "p",
          { class: "hint" },
          "These lesions are synthetic. They were generated for this demo, and show no patient.",
        ),
    );
  } catch (error) {
    fill(place, notice("error", error.message));
  }
}

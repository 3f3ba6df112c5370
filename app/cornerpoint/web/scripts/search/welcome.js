// The start of a search: bring a photograph, or pick a stored case.

import { ifFound } from "../base/api.js";
import { failure, fileButton, form, hint, input, notice, submit } from "../base/controls.js";
import { useAction, useLoad } from "../base/hooks.js";
import { icon } from "../base/icons.js";
import { link } from "../base/place.js";
import { h, useState } from "../base/preact.js";
import { collection, mayWrite, revision, takesPhotographs } from "../base/session.js";
import { listCases, storedCase } from "../base/subjects.js";
import { checkedId, counted } from "../base/words.js";
import { tiles } from "../pictures/tiles.js";
import { searchCase, searchFile } from "./searches.js";

const EXAMPLES = 12;
const PART_OF_ID = " Under Collection, a part of it is enough.";

export function Welcome() {
  const dropZone = h(
    "section",
    { class: "drop-zone" },
    icon("photograph"),
    h("h2", {}, "Find the diagnosed lesions most like yours"),
    h("p", {}, "Drop or paste a dermoscopy photograph anywhere on this page. It is not stored."),
    fileButton("Choose a photograph", searchFile, { class: "primary large" }),
    hint("JPEG, PNG, TIFF, BMP, WebP or DICOM"),
  );
  const advice = mayWrite()
    ? ["Add some under ", link("Collection", { view: "collection" }), "."]
    : "Ask whoever keeps it to add some.";
  return h(
    "div",
    { class: "welcome" },
    takesPhotographs()
      ? dropZone
      : hint("This collection holds your own diagrams, so it takes no photographs."),
    collection().count
      ? h(StoredCases)
      : notice("warning", "This collection has no cases to compare with yet. ", advice),
  );
}

function StoredCases() {
  const [text, setText] = useState("");
  const byId = useAction(async () => {
    const id = checkedId(text, "case id");
    if (!(await ifFound(storedCase(id)))) {
      throw new Error(`No case has the id “${id}”.${mayWrite() ? PART_OF_ID : ""}`);
    }
    searchCase(id);
  });
  const examples = useLoad(() => mayWrite() && listCases({}, EXAMPLES), [], revision());
  const cases = examples.value?.cases ?? [];
  const count = counted(collection().count, "case");
  const named = { "aria-label": "Case id", placeholder: "Case id", maxlength: 256 };
  return h(
    "section",
    { class: "examples", "aria-busy": examples.pending },
    h(
      "div",
      { class: "toolbar" },
      h("h2", {}, takesPhotographs() ? "Or start from a stored case" : "Start from a stored case"),
      hint(mayWrite() ? link(`Browse all ${count}`, { view: "collection" }) : count),
      form(byId, input(text, setText, named), submit("Search", { class: null })),
    ),
    failure(examples),
    cases.length > 0 && [
      tiles("Stored cases", cases, searchCase),
      cases.every(({ metadata }) => metadata.synthetic === true) &&
        hint(
          "These lesions are synthetic. They were generated for this demo, and show no patient.",
        ),
    ],
  );
}

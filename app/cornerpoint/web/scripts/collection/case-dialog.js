// One stored case: look at it, correct it, or delete it.

import { call } from "../base/api.js";
import { button, field, form, notice, submit, textInput, toast } from "../base/controls.js";
import { ask, dialogHeader, openDialog } from "../base/dialogs.js";
import { fill, h } from "../base/dom.js";
import { announceCase, session } from "../base/session.js";
import { valueText } from "../base/words.js";
import { redrawOutline } from "../pictures/outline-editor.js";
import { Viewer, outlineToggle } from "../pictures/viewer.js";
import { followGestures, zoomButtons } from "../pictures/zoom.js";

/** `read` gives the labels as the service takes them. */
export function labelFields(record = {}) {
  const diagnosis = textInput({ value: record.diagnosis, list: "diagnoses", maxlength: 256 });
  const lesion = textInput({
    value: record.lesion_id,
    maxlength: 256,
    placeholder: "Shared by all pictures of one lesion",
  });
  const known = Object.keys(session.collection.diagnoses).map((value) => h("option", { value }));
  return {
    fields: [
      field("Diagnosis", diagnosis),
      h("datalist", { id: "diagnoses" }, known),
      field("Lesion id", lesion),
    ],
    read: () => ({ diagnosis: diagnosis.value, lesion_id: lesion.value }),
  };
}

/** A large picture beside a form. `current` gives the subject with the latest outline. */
export function pictureDialog(title, subject, sideContent) {
  const viewer = new Viewer(subject.title);
  const [tools, warnings] = [h("div", { class: "row" }), h("div", { class: "stack" })];
  const show = async (shown) => {
    subject = shown;
    const found = await viewer.show(shown);
    const redraw = button("Redraw", () => redrawOutline(shown, show), { glyph: "draw" });
    fill(tools, viewer.isShown && [zoomButtons(viewer.zoom), outlineToggle(), redraw]);
    const problems =
      found?.picture.warnings ??
      (await shown.outline().then(
        () => [],
        (error) => [error.message],
      ));
    fill(
      warnings,
      problems.map((text) => notice("warning", text)),
    );
  };
  followGestures(viewer);
  show(subject);
  const body = h(
    "div",
    { class: "pictured" },
    viewer.element,
    h("div", { class: "stack" }, warnings, sideContent),
  );
  const dialog = openDialog(title, "large", dialogHeader(title, tools), body);
  return { dialog, current: () => subject };
}

export function openCase(stored, record, onsearch) {
  const labels = labelFields(record);
  const save = async () => {
    // Only what was edited is sent, so a colleague's correction of the other label stays.
    const edited = Object.entries(labels.read()).filter(
      ([name, text]) => text !== (record[name] ?? ""),
    );
    if (edited.length) {
      announceCase(record.id, await call("PATCH", stored.path(), Object.fromEntries(edited)));
      toast(`${record.id} was corrected.`);
    }
    dialog.close();
  };
  const search = () => {
    dialog.close();
    onsearch(current());
  };
  const remove = () =>
    ask({
      title: "Delete this case?",
      fields: h(
        "p",
        {},
        `“${record.id}” is erased for good, with its photograph and the votes on it.`,
      ),
      verb: "Delete case",
      kind: "danger",
      action: async () => {
        await call("DELETE", stored.path());
        dialog.close();
        announceCase(record.id, null);
        toast(`${record.id} was deleted.`);
      },
    });
  const facts = Object.entries(record.metadata).map(([name, value]) => [
    h("dt", {}, name),
    h("dd", {}, valueText(value)),
  ]);
  const { dialog, current } = pictureDialog(record.id, stored, [
    button("Find similar cases", search, { glyph: "search", class: "primary large" }),
    form(save, labels.fields, [
      button("Delete…", remove, { class: "quiet aside" }),
      submit("Save", ""),
    ]),
    facts.length > 0 && h("dl", { class: "facts" }, facts),
  ]);
}

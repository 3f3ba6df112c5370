// One stored case: look at it, correct it, or delete it.

import { call } from "../base/api.js";
import { button, form, notice, submit } from "../base/controls.js";
import { ask, useDraft } from "../base/dialogs.js";
import { useAction } from "../base/hooks.js";
import { closeDialog } from "../base/place.js";
import { h } from "../base/preact.js";
import { mayWrite, refresh } from "../base/session.js";
import { StoredCase, listCases, useSubject } from "../base/subjects.js";
import { toast, warn } from "../base/toasts.js";
import { counted, diagnosisOf, tidy } from "../base/words.js";
import { searchCase } from "../search/searches.js";
import { differences, editedLabels, labelFields } from "./labels.js";
import { PictureDialog } from "./picture-dialog.js";

export function CaseDialog({ id }) {
  const loaded = useSubject(id);
  const stored = loaded.value;
  const close = () => closeDialog("open", id);
  const saving = useAction(async (signal) => {
    if (!draft.value) return close();
    const labels = editedLabels(stored.record, edits);
    const record = await correct(stored, labels, signal);
    draft.drop();
    close();
    await refresh();
    if (tell(record, stored.record, labels) && "diagnosis" in labels) offerToOthers(record);
  });
  const draft = useDraft(["case", id], `Your changes to ${id} were`, saving);
  /** `base` is the case as it was when the editing began. */
  const { base = stored?.record, edits = {} } = draft.value ?? {};
  const onedits = (next) => draft.set(Object.keys(next).length ? { base, edits: next } : undefined);
  const news = stored ? differences(stored.record, base) : [];

  const leaveFor = (act) => async () => (await draft.mayLeave()) && act();
  const remove = () =>
    ask({
      title: "Delete this case?",
      text: `“${id}” is erased for good, with its photograph and the votes on it.`,
      verb: "Delete case",
      kind: "danger",
      act: async (signal) => {
        await call("DELETE", stored.path(), null, { signal });
        draft.drop();
        close();
        await refresh();
        toast(`${id} was deleted.`);
      },
    });
  const buttons = mayWrite() && [
    button("Delete…", remove, { class: "quiet aside" }),
    submit(news.length ? "Save over it" : "Save", { class: null }),
  ];
  const findSimilar = leaveFor(() => searchCase(id));
  return h(
    PictureDialog,
    { label: id, loaded, onclose: leaveFor(close) },
    button("Find similar cases", findSimilar, { glyph: "search", class: "primary large" }),
    news.length > 0 &&
      notice("warning", "Someone else has just changed this case. ", news.join(" ")),
    stored &&
      form(
        saving,
        h(
          "fieldset",
          { class: "stack", disabled: !mayWrite() },
          labelFields(stored.record, edits, onedits),
        ),
        buttons,
      ),
  );
}

/** Resolve to the corrected case. It is refused if the case has changed since `stored` was read. */
export async function correct(stored, labels, signal) {
  const now = await call("GET", stored.path(), null, { signal });
  if (differences(now, stored.record).length) {
    await refresh();
    throw new Error("Someone else changed this case first. Check it, and save again.");
  }
  return call("PATCH", stored.path(), labels, { signal });
}

/** Say what came of a correction, and return whether anything did. */
function tell(record, earlier, { diagnosis }) {
  const isChanged = differences(record, earlier).length > 0;
  if (diagnosis && record.diagnosis !== tidy(diagnosis)) {
    warn(
      `${isChanged ? `${record.id} was corrected` : "Nothing was changed"}: the diagnosis is ` +
        `spelled “${record.diagnosis}”, as in the collection’s other cases.`,
    );
  } else toast(isChanged ? `${record.id} was corrected.` : "Nothing was changed.");
  return isChanged;
}

async function offerToOthers(record) {
  const { lesion_id: lesion, diagnosis } = record;
  if (!lesion) return;
  const { cases } = await listCases({ lesion_id: lesion }).catch((error) => {
    warn(`Check the other pictures of lesion ${lesion}: they could not be read. ${error.message}`);
    return { cases: [] };
  });
  let others = cases.filter((one) => one.diagnosis !== diagnosis);
  if (!others.length) return;
  const names = others.map((one) => `${one.id} (${diagnosisOf(one)})`).join(", ");
  const pictures = counted(others.length, "other picture");
  ask({
    title: "Correct the whole lesion?",
    text: `Lesion ${lesion} has ${pictures}: ${names}.`,
    verb: diagnosis ? `Set to ${diagnosis}` : "Clear the diagnosis",
    refusal: "Only this picture",
    act: async (signal) => {
      for (const one of others) {
        await correct(new StoredCase(one), { diagnosis }, signal);
        others = others.slice(1);
      }
      await refresh();
      toast(`Lesion ${lesion} was corrected.`);
    },
  });
}

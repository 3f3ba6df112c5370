// One stored case: look at it, correct it, or delete it.

import { call } from "../base/api.js";
import { button, form, hint, notice, submit } from "../base/controls.js";
import { ask, useDraft } from "../base/dialogs.js";
import { useAction } from "../base/hooks.js";
import { closeDialog, go } from "../base/place.js";
import { h } from "../base/preact.js";
import { mayWrite, refresh } from "../base/session.js";
import { StoredCase, listCases, useSubject } from "../base/subjects.js";
import { toast, warn } from "../base/toasts.js";
import { capitalized, counted, diagnosisOf, standingOf, tidy } from "../base/words.js";
import { searchCase } from "../search/searches.js";
import { visitsPlace } from "../visits/patient-view.js";
import { differences, editedLabels, labelFields } from "./labels.js";
import { PictureDialog } from "./picture-dialog.js";

export function CaseDialog({ id }) {
  const loaded = useSubject(id);
  const stored = loaded.value;
  const close = () => closeDialog("open", id);
  const saving = useAction(async (signal) => {
    if (!draft.value) return close();
    const labels = editedLabels(stored.record, edits);
    const record = await stored.correct(labels, signal).catch(explainStale);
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
        await call("DELETE", stored.path() + stored.guard, null, { signal }).catch(explainStale);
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
    stored && whoseLinks(stored.record, draft),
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

function whoseLinks(record, draft) {
  const place = mayWrite() && visitsPlace(record);
  const show = async () => (await draft.mayLeave()) && go(place);
  const label = record.patient_id ? "This patient’s lesions" : "This lesion’s visits";
  return [
    standingOf(record) && hint(capitalized(standingOf(record))),
    place && button(label, show),
  ];
}

async function explainStale(error) {
  if (error.kind !== "stale") throw error;
  await refresh();
  throw new Error("Someone else changed this case first. Check it, and try again.");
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
  const { lesion_id: lesion, patient_id: patient, diagnosis } = record;
  if (!lesion) return;
  const { cases } = await listCases({ lesion_id: lesion, patient_id: patient }).catch((error) => {
    warn(`Check the other pictures of lesion ${lesion}: they could not be read. ${error.message}`);
    return { cases: [] };
  });
  let others = cases.filter((one) => one.patient_id === patient && one.diagnosis !== diagnosis);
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
        await new StoredCase(one).correct({ diagnosis }, signal).catch(explainStale);
        others = others.slice(1);
      }
      await refresh();
      toast(`Lesion ${lesion} was corrected.`);
    },
  });
}

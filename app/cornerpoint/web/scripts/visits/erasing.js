// Erasing a patient from every collection that the key may write.

import { call } from "../base/api.js";
import { ask } from "../base/dialogs.js";
import { amend } from "../base/place.js";
import { refresh } from "../base/session.js";
import { warn } from "../base/toasts.js";
import { counted, listed } from "../base/words.js";

function whatGoes({ collections }) {
  const part = ({ name, cases }) => `${counted(cases.length, "case")} in “${name}”`;
  return listed(collections.map(part)).join("") || "no case";
}

export async function erasePatient(patient) {
  const path = `v1/patients/${encodeURIComponent(patient)}`;
  const planned = await call("DELETE", `${path}?dry_run=true`);
  ask({
    title: `Erase patient ${patient}?`,
    text:
      `This erases ${whatGoes(planned)} for good, with their photographs and the votes on them. ` +
      "Their copies in other collections are counted in. Later imports leave them out.",
    verb: "Erase patient",
    kind: "danger",
    act: async (signal) => {
      const erased = await call("DELETE", path, null, { signal });
      amend({ view: "collection", patient: null });
      await refresh();
      warn(`Patient ${patient} was erased: ${whatGoes(erased)}.`);
    },
  });
}

// Which family each diagnosis belongs to, and whether that is benign or malignant.

import { call, route } from "../base/api.js";
import { failure, field, form, hint, input, loading, select, submit } from "../base/controls.js";
import { Dialog } from "../base/dialogs.js";
import { useAction, useLoad } from "../base/hooks.js";
import { closeDialog } from "../base/place.js";
import { h, useState } from "../base/preact.js";
import { collection, refresh, revision } from "../base/session.js";
import { toast, warn } from "../base/toasts.js";
import { checkedId, counted, tidy } from "../base/words.js";

const NATURES = ["benign", "indeterminate", "malignant"].map((nature) => [nature, nature]);
const ABOUT =
  "A case keeps its own words. Evidence and scores go by family, and a diagnosis without one " +
  "is counted by itself, as neither benign nor malignant. Each change is saved at once.";

const path = () => route(collection().name, "families");

async function save(edits, outcome, signal) {
  await call("PATCH", path(), edits, { signal });
  await refresh();
  toast(outcome);
}

export function Families() {
  const mapping = useLoad(() => call("GET", path()), [], revision());
  const { diagnoses = {}, natures = {} } = mapping.value ?? {};
  const change = (edits, outcome) =>
    save(edits, outcome).catch((error) => warn(`Nothing was saved. ${error.message}`));
  const families = Object.keys(natures).map((family) => [family, family]);
  const row = ([diagnosis, { family, nature, source, count }]) => {
    const place = (chosen) =>
      change(
        { diagnoses: { [diagnosis]: chosen } },
        chosen ? `“${diagnosis}” is in the family ${chosen}.` : `“${diagnosis}” is as usual again.`,
      );
    const classify = (chosen) =>
      change({ natures: { [family]: chosen } }, `The family ${family} counts as ${chosen}.`);
    const unset = source === "usual" ? [] : [[null, source ? "As usual" : "No family"]];
    return h(
      "tr",
      { key: diagnosis },
      h("th", { scope: "row" }, diagnosis, h("small", {}, counted(count, "case"))),
      h(
        "td",
        {},
        select([...unset, ...families], nature && family, place, {
          "aria-label": `Family of ${diagnosis}`,
        }),
      ),
      h(
        "td",
        {},
        nature && select(NATURES, nature, classify, { "aria-label": `Nature of ${diagnosis}` }),
      ),
    );
  };
  const head = ["Diagnosis", "Family", "Nature"].map((name) => h("th", { scope: "col" }, name));
  return h(
    Dialog,
    { label: "Families", kind: "families", onclose: () => closeDialog("dialog") },
    h(
      "div",
      { class: "scroller stack", "aria-busy": mapping.busy },
      hint(ABOUT),
      mapping.pending && loading("Loading…"),
      failure(mapping),
      h(
        "table",
        {},
        h("thead", {}, h("tr", {}, head)),
        h("tbody", {}, Object.entries(diagnoses).map(row)),
      ),
      h(NewFamily),
    ),
  );
}

function NewFamily() {
  const [[text, setText], [nature, setNature]] = [useState(""), useState(null)];
  const adding = useAction(async (signal) => {
    const name = checkedId(tidy(text), "name for the family");
    if (!nature) throw new Error("Say whether the family is benign, indeterminate or malignant.");
    await save({ natures: { [name]: nature } }, `The family ${name} can now be chosen.`, signal);
    setText("");
  });
  const fields = h(
    "div",
    { class: "halves" },
    field("New family", input(text, setText, { maxlength: 256 })),
    field("Its nature", select([[null, "Choose…"], ...NATURES], nature, setNature)),
  );
  return form(adding, fields, submit("Add family", { class: null }));
}

// Storing a photograph as a case.

import { call, multipart, route } from "../base/api.js";
import { button, field, form, select, submit, textInput, toast } from "../base/controls.js";
import { h } from "../base/dom.js";
import { announceCase } from "../base/session.js";
import { StoredCase } from "../base/subjects.js";
import { labelFields, pictureDialog } from "./case-dialog.js";

export function addCase(photograph, onadded) {
  const id = textInput({
    value: photograph.title.replace(/\.[^.]*$/, ""),
    required: true,
    maxlength: 256,
  });
  const labels = labelFields();
  const age = h("input", { type: "number", min: 0, max: 130 });
  const sex = select(
    [
      ["", "Not stated"],
      ["female", "female"],
      ["male", "male"],
    ],
    "",
  );
  const store = async () => {
    const metadata = {
      ...(age.value && { age: age.valueAsNumber }),
      ...(sex.value && { sex: sex.value }),
    };
    const stated = Object.keys(metadata).length ? JSON.stringify(metadata) : null;
    const body = multipart({ ...current().files, ...labels.read(), metadata: stated });
    const path = route(photograph.collection, "cases", id.value.trim(), "image");
    const record = await call("PUT", path, body).catch((error) => {
      throw error.kind === "conflict"
        ? new Error("Another case has this id. Choose a different one.")
        : error;
    });
    dialog.close();
    onadded?.(new StoredCase(photograph.collection, record.id, record));
    announceCase(record.id, record);
    toast(`${record.id} was added.`);
  };
  const fields = [
    field("Case id", id),
    labels.fields,
    h("div", { class: "halves" }, field("Age", age), field("Sex", sex)),
  ];
  const { dialog, current } = pictureDialog("Add a case", photograph, [
    form(store, fields, [button("Cancel", () => dialog.close()), submit("Add case")]),
    h("p", { class: "hint" }, "The photograph is stored without its EXIF, GPS and patient tags."),
  ]);
  id.select();
}

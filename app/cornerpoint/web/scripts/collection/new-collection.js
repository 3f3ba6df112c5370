import { call, route } from "../base/api.js";
import { field, input } from "../base/controls.js";
import { FormDialog } from "../base/dialogs.js";
import { closeDialog, go } from "../base/place.js";
import { h, useState } from "../base/preact.js";
import { preferCollection, refresh } from "../base/session.js";
import { state } from "../base/state.js";
import { areSpelledAlike, checkedName } from "../base/words.js";

const close = () => closeDialog("dialog", "new-collection");

export function NewCollection() {
  const [text, setText] = useState("");
  const act = async (signal) => {
    const name = checkedName(text, "name");
    await refresh();
    const taken = state.collections.find((one) => areSpelledAlike(one.name, name));
    if (taken)
      throw new Error(`There is a collection “${taken.name}” already. Choose another name.`);
    await call("PUT", route(name), {}, { signal });
    await refresh();
    close();
    preferCollection(name);
    go({ view: "collection", collection: name });
  };
  return h(
    FormDialog,
    { title: "New collection", verb: "Create", act, onclose: close },
    h("p", {}, "A collection holds the diagnosed photographs that a search looks through."),
    field("Name", input(text, setText, { maxlength: 64, autofocus: true })),
  );
}

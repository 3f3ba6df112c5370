import { button, form, iconButton, submit } from "./controls.js";
import { h } from "./dom.js";

/** Show a modal dialog, which leaves the document when it closes. */
export function openDialog(label, kind, ...content) {
  const dialog = h("dialog", { class: kind, "aria-label": label }, content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function dialogHeader(title, ...controls) {
  const close = (event) => event.target.closest("dialog").close();
  return h(
    "div",
    { class: "dialog-header" },
    h("h2", {}, title),
    controls,
    iconButton("close", "Close", close, { class: "square quiet" }),
  );
}

/** A small form in a dialog, which closes once `action` has succeeded. */
export function ask({ title, fields, verb, action, kind }) {
  const finish = async () => {
    await action();
    dialog.close();
  };
  const buttons = [button("Cancel", () => dialog.close()), submit(verb, kind)];
  const dialog = openDialog(title, "small", dialogHeader(title), form(finish, fields, buttons));
  dialog.querySelector("input")?.focus();
  return dialog;
}

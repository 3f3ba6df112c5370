// Modal dialogs, questions, and the drafts that keep what was entered in them.

import { button, form, iconButton, submit } from "./controls.js";
import { useAction, useKeys, useLeaving } from "./hooks.js";
import { h, useLayoutEffect, useRef } from "./preact.js";
import { state, update } from "./state.js";
import { toast, warn } from "./toasts.js";

/** It is open as long as it is drawn. `onclose` is the user's wish, which may be refused. */
export function Dialog({ label, title = label, kind, tools, onclose, children }) {
  const oncancel = (event) => {
    if (event.target.type === "file") return; // A file chooser's own event.
    event.preventDefault();
    if (!event.repeat) onclose();
  };
  const element = useKeys((key, event) => key === "escape" && oncancel(event));
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog.showModal();
    return () => dialog.close();
  }, []);
  return h(
    "dialog",
    { class: kind, "aria-label": label, ref: element, oncancel },
    h(
      "div",
      { class: "dialog-header" },
      h("h2", {}, title),
      tools,
      iconButton("close", "Close", onclose, { class: "square quiet" }),
    ),
    children,
  );
}

/** A small form in a dialog. `act` closes it. */
export function FormDialog({ title, verb, kind, refusal = "Cancel", act, onclose, children }) {
  const action = useAction(act);
  const cancel = () => {
    action.cancel();
    onclose();
  };
  const buttons = [button(refusal, cancel), submit(verb, { class: kind ?? "primary" })];
  return h(Dialog, { label: title, kind: "small", onclose }, form(action, children, buttons));
}

/** Resolve to whether the user agreed, and `act` then succeeded. */
export function ask({ act, ...question }) {
  return new Promise((resolve) => {
    const answer = (agreed) => {
      if (state.question === asked) update({ question: null });
      resolve(agreed);
    };
    const agree = async (signal) => {
      await act?.(signal);
      answer(true);
    };
    const asked = { ...question, key: {}, act: agree, onclose: () => answer(false) };
    update({ question: asked });
  });
}

export function question() {
  return state.question && h(FormDialog, state.question, h("p", {}, state.question.text));
}

/**
 * Keep what is entered in a dialog until it is saved or given up. `what` names it in messages, and
 * `saving` is the action that saves it. `mayLeave` resolves to whether the user may go elsewhere.
 */
export function useDraft(name, what, saving) {
  const key = JSON.stringify([state.place.collection, ...name]);
  const value = state.drafts[key];
  const isUnsaved = useRef();
  isUnsaved.current = Boolean(value);
  const set = (draft) => {
    isUnsaved.current = Boolean(draft);
    update({ drafts: { ...state.drafts, [key]: draft } });
  };
  useLeaving(() => {
    if (!isUnsaved.current) return;
    queueMicrotask(() =>
      saving.busy && state.access.role ? toast("Still saving…") : warn(`${what} not saved.`),
    );
  });
  const mayLeave = async () =>
    !value ||
    saving.busy ||
    ask({
      title: "Leave without saving?",
      text: `${what} not saved.`,
      verb: "Discard",
      kind: "danger",
      refusal: "Keep editing",
      act: () => set(undefined),
    });
  return { value, set, drop: () => set(undefined), mayLeave };
}

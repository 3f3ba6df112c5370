// A line that says how something ended, over whatever is on the screen.

import { h, useLayoutEffect, useRef } from "./preact.js";
import { state, update } from "./state.js";

const READ_MS = 5000;

export function toast(text) {
  update({ toast: { text } });
}

/** It takes more than a move of the pointer to dismiss this one. */
export function warn(text) {
  update({ toast: { text, isWarning: true } });
}

/** It stays until there has been time to read it, and the user has then gone on. */
export function Toast() {
  const [shown, element] = [state.toast, useRef()];
  useLayoutEffect(() => {
    if (!shown) return undefined;
    const [popover, replaced] = [element.current, new AbortController()];
    const dismiss = () => update({ toast: null });
    const dismissAtNextAct = () => {
      for (const act of ["click", "keydown", ...(shown.isWarning ? [] : ["pointermove"])]) {
        addEventListener(act, dismiss, { signal: replaced.signal, capture: true });
      }
    };
    const timer = setTimeout(dismissAtNextAct, READ_MS);
    popover.showPopover();
    return () => {
      clearTimeout(timer);
      replaced.abort();
      popover.hidePopover();
    };
  }, [shown]);
  const kind = shown?.isWarning && "warning";
  return h(
    "div",
    { role: "status" },
    h("p", { id: "toast", class: kind, popover: "manual", ref: element }, shown?.text),
  );
}

// Buttons, fields and messages.

import { cancelRequests } from "./api.js";
import { icon } from "./icons.js";
import { h, useLayoutEffect, useState } from "./preact.js";

const SLOW_MS = 3000;

export function button(label, onclick, { glyph, ...attributes } = {}) {
  const content = [glyph && icon(glyph), h("span", {}, label)];
  return h("button", { type: "button", onclick, ...attributes }, content);
}

export function iconButton(glyph, label, onclick, attributes = {}) {
  const named = { "aria-label": label, title: label, class: "square" };
  return h("button", { type: "button", onclick, ...named, ...attributes }, icon(glyph));
}

export function fileButton(label, onfile, attributes) {
  const onchange = ({ target }) => {
    const [file] = target.files;
    target.value = ""; // So that the same file can be chosen again.
    if (file) onfile(file);
  };
  return [
    button(label, (event) => event.currentTarget.nextSibling.click(), attributes),
    h("input", { type: "file", hidden: true, onchange }),
  ];
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export function input(value, ontext, attributes = {}) {
  const oninput = ({ target }) => ontext(target.value);
  const plain = { type: "text", autocomplete: "off", spellcheck: false };
  return h("input", { ...plain, value: value ?? "", oninput, ...attributes });
}

/** An input whose text counts only once it is entered, or left. */
export function LateInput({ value, ontext, ...attributes }) {
  const [typed, setTyped] = useState(null);
  const onchange = ({ target }) => {
    setTyped(null);
    ontext(target.value.trim());
  };
  return input(typed ?? value, setTyped, { onchange, ...attributes });
}

export function suggestions(id, values) {
  const options = values.map((value) => h("option", { value }));
  return h("datalist", { id }, options);
}

/** `choices` are pairs of any value and its label. */
export function select(choices, chosen, onchoose, attributes = {}) {
  const option = ([value, label]) => h("option", { value: String(value ?? "") }, label);
  const onchange = ({ target }) => onchoose(choices[target.selectedIndex][0]);
  return h("select", { value: String(chosen ?? ""), onchange, ...attributes }, choices.map(option));
}

export function chip(label, checked, oncheck) {
  const onchange = ({ target }) => oncheck(target.checked);
  const box = h("input", { type: "checkbox", checked: Boolean(checked), onchange });
  return h("label", { class: "chip" }, box, label);
}

export function hint(...content) {
  return h("p", { class: "hint" }, content);
}

/** `value` and `mark` are shares of the whole length. */
export function bar(value, { kind = "", mark = null } = {}) {
  const style = { "--value": String(value), "--mark": String(mark) };
  return h("span", { class: `bar ${kind} ${mark === null ? "" : "marked"}`, style });
}

/** `kind` is "warning" or "error". */
export function notice(kind, ...content) {
  const role = kind === "error" ? "alert" : "status";
  return h("div", { class: `notice ${kind}`, role }, icon("warning"), h("p", {}, content));
}

/** Why a load failed, if it did, and a way on. */
export function failure({ error, retry }, lead = "") {
  return error && notice("error", lead, error.message, " ", textButton("Try again", retry));
}

export function textButton(label, onclick) {
  return button(label, onclick, { class: "text" });
}

export function emptyState(title, advice, ...actions) {
  return h(
    "div",
    { class: "empty" },
    h("h2", {}, title),
    h("p", {}, advice),
    h("div", { class: "row" }, actions),
  );
}

export function loading(text, oncancel = cancelRequests) {
  return h(Loading, { text, oncancel });
}

function Loading({ text, oncancel }) {
  const [isSlow, setSlow] = useState(false);
  useLayoutEffect(() => {
    const timer = setTimeout(setSlow, SLOW_MS, true);
    return () => clearTimeout(timer);
  }, []);
  return h(
    "p",
    { class: "loading", role: "status" },
    isSlow ? ["The service is slow to answer.", textButton("Stop waiting", oncancel)] : text,
  );
}

/** A form that runs an `action` of `useAction`, and shows how it goes. */
export function form(action, fields, buttons) {
  const onsubmit = (event) => {
    event.preventDefault();
    action.run();
  };
  const stop = () => {
    action.cancel();
    cancelRequests();
  };
  return h(
    "form",
    { onsubmit, "aria-busy": action.busy },
    fields,
    h(
      "div",
      { class: "problem" },
      action.error && notice("error", action.error.message),
      action.busy && loading("One moment…", stop),
    ),
    h("div", { class: "row end" }, buttons),
  );
}

export function submit(label, attributes = {}) {
  return h("button", { type: "submit", class: "primary", ...attributes }, label);
}

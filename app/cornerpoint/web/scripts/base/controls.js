// Buttons, fields and messages.

import { fill, h } from "./dom.js";
import { icon } from "./icons.js";

export function button(label, onclick, { glyph, ...attributes } = {}) {
  const content = [glyph && icon(glyph), h("span", {}, label)];
  return h("button", { type: "button", onclick, ...attributes }, content);
}

export function iconButton(glyph, label, onclick, attributes = {}) {
  const named = { "aria-label": label, title: label, class: "square" };
  return h("button", { type: "button", onclick, ...named, ...attributes }, icon(glyph));
}

export function fileButton(label, onfile, attributes) {
  const input = h("input", { type: "file", hidden: true });
  input.addEventListener("change", () => {
    const [file] = input.files;
    input.value = ""; // So that the same file can be chosen again.
    if (file) onfile(file);
  });
  return [button(label, () => input.click(), attributes), input];
}

export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export function textInput(attributes = {}) {
  return h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
}

/** `choices` are pairs of a value and its label. */
export function select(choices, chosen, attributes = {}) {
  const option = ([value, label]) => h("option", { value, selected: value === chosen }, label);
  return h("select", attributes, choices.map(option));
}

export function press(element, pressed) {
  element.setAttribute("aria-pressed", String(pressed));
}

/** `kind` is "warning" or "error". */
export function notice(kind, ...content) {
  const role = kind === "error" ? "alert" : "status";
  return h("div", { class: `notice ${kind}`, role }, icon("warning"), h("p", {}, content));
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

export function loading(text) {
  return h("p", { class: "loading", role: "status" }, text);
}

/** A form that waits for `action`, and shows what it throws. */
export function form(action, fields, buttons) {
  const problem = h("div", { class: "problem" });
  const element = h("form", {}, fields, problem, h("div", { class: "row end" }, buttons));
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    fill(problem);
    try {
      await action();
    } catch (error) {
      fill(problem, notice("error", error.message));
    }
    element.ariaBusy = "false";
  });
  return element;
}

export function submit(label, kind = "primary") {
  return h("button", { type: "submit", class: kind }, label);
}

let toastTimer;

export function toast(text) {
  const element = fill(document.getElementById("toast"), h("p", {}, text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(element), 4000);
}

// The masthead's controls, and the screen that asks for a key.

import { button, field, form, input, notice, select, submit } from "../base/controls.js";
import { useAction } from "../base/hooks.js";
import { icon } from "../base/icons.js";
import { go, openDialog } from "../base/place.js";
import { h, useLayoutEffect, useRef, useState } from "../base/preact.js";
import { collection, lock, preferCollection, unlock } from "../base/session.js";
import { state } from "../base/state.js";

export function accountControls() {
  const { collections, place, profile, access } = state;
  const choose = (name) => {
    preferCollection(name);
    go({ view: place.view, collection: name });
  };
  const names = collections.map(({ name }) => [name, name]);
  const askProfile = () => openDialog({ dialog: "profile" });
  const title = `Forget the key “${access?.key}”, in every tab`;
  return [
    names.length > 0 && select(names, place.collection, choose, { "aria-label": "Collection" }),
    collection() &&
      button(profile ?? "No profile", askProfile, { glyph: "person", class: "quiet" }),
    access?.key && button("Lock", lock, { glyph: "key", class: "quiet lock", title }),
  ];
}

export function KeyScreen() {
  const [secret, setSecret] = useState("");
  const action = useAction(() => unlock(secret.trim()));
  const ref = useRef();
  useLayoutEffect(() => ref.current.focus(), []);
  const attributes = { type: "password", required: true, pattern: "[ -~]+", ref };
  return h(
    "div",
    { class: "gate" },
    icon("key"),
    h("h2", {}, "Enter your API key"),
    state.refusedKey && notice("warning", "The key that you were using was revoked."),
    h("p", {}, "Whoever runs this service can make you one. It is kept until you close this tab."),
    form(action, field("API key", input(secret, setSecret, attributes)), submit("Continue")),
  );
}

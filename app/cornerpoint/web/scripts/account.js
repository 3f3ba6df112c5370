// The masthead's controls: the collection, the profile and the key.

import { call, keepKey, route } from "./base/api.js";
import { button, field, form, notice, select, submit, textInput, toast } from "./base/controls.js";
import { ask } from "./base/dialogs.js";
import { fill, h } from "./base/dom.js";
import { icon } from "./base/icons.js";
import { chooseCollection, chooseProfile, mayWrite, restart, session } from "./base/session.js";
import { counted } from "./base/words.js";

export function accountControls() {
  const { collections, collection, profile, key } = session;
  const chooser = select(
    collections.map(({ name }) => [name, name]),
    collection?.name,
    {
      "aria-label": "Collection",
      onchange: () => chooseCollection(chooser.value),
    },
  );
  return [
    collection && chooser,
    collection &&
      button(profile ?? "No profile", askProfile, {
        glyph: "person",
        class: "quiet",
        id: "profile",
      }),
    key !== null &&
      button("Lock", forgetKey, { glyph: "key", class: "quiet", title: `Forget the key “${key}”` }),
  ];
}

/** Whoever comes next must not teach this user's profile. */
function forgetKey() {
  keepKey(null);
  restart();
  chooseProfile("");
}

export function keyScreen() {
  const input = textInput({ type: "password", required: true, pattern: "[ -~]+" });
  const unlock = async () => {
    const secret = input.value.trim();
    const { role } = await call("GET", "access", undefined, secret);
    if (!role) throw new Error("This key is unknown, or was revoked. Check it and try again.");
    keepKey(secret);
    restart();
  };
  return h(
    "div",
    { class: "gate" },
    icon("key"),
    h("h2", {}, "Enter your API key"),
    h("p", {}, "Whoever runs this service can make you one. It is kept until you close this tab."),
    form(unlock, field("API key", input), submit("Continue")),
  );
}

async function askProfile() {
  const input = textInput({
    value: session.profile,
    list: "profiles",
    maxlength: 64,
    pattern: "[^\\/]*",
    title: "A name without a slash",
  });
  const about =
    "A profile learns from your votes what you find similar, and brings that to your next search. " +
    "Leave the name blank to search without one.";
  const [names, learned] = [h("datalist", { id: "profiles" }), h("div", { class: "row" })];
  const dialog = ask({
    title: "Profile",
    fields: [h("p", {}, about), field("Your name", input), names, learned],
    verb: "Use profile",
    action: () => chooseProfile(input.value.trim()),
  });
  if (!mayWrite()) return;
  try {
    const { profiles } = await call("GET", route(session.collection.name, "profiles"));
    const own = profiles.find(({ name }) => name === session.profile);
    const reset = () => {
      dialog.close();
      confirmReset();
    };
    fill(
      names,
      profiles.map(({ name }) => h("option", { value: name })),
    );
    fill(
      learned,
      own && [
        h(
          "p",
          { class: "hint aside" },
          `${own.name} has learned from ${counted(own.votes, "vote")}.`,
        ),
        button("Reset…", reset),
      ],
    );
  } catch (error) {
    fill(learned, notice("error", error.message));
  }
}

function confirmReset() {
  const { profile, collection } = session;
  ask({
    title: "Reset this profile?",
    fields: h(
      "p",
      {},
      `All that “${profile}” has learned in “${collection.name}” is erased, `,
      "and it starts again from the collection’s weights.",
    ),
    verb: "Reset profile",
    kind: "danger",
    action: async () => {
      await call("DELETE", route(collection.name, "profiles", profile));
      chooseProfile(profile);
      toast("The profile was reset.");
    },
  });
}

// Choosing the profile that votes teach, and resetting it.

import { call, ifFound, route } from "../base/api.js";
import { button, failure, field, hint, input, suggestions } from "../base/controls.js";
import { FormDialog, ask } from "../base/dialogs.js";
import { useLoad } from "../base/hooks.js";
import { closeDialog } from "../base/place.js";
import { h, useState } from "../base/preact.js";
import { collection, mayWrite } from "../base/session.js";
import { state, update } from "../base/state.js";
import { toast } from "../base/toasts.js";
import { checkedName, counted } from "../base/words.js";
import { forgetLessons } from "../search/teaching.js";

const ABOUT =
  "A profile learns from your votes what you find similar, and brings that to your next search. " +
  "Leave the name blank to search without one.";

const close = () => closeDialog("dialog", "profile");
const path = (...steps) => route(collection().name, "profiles", ...steps);
const listProfiles = async () => (mayWrite() ? (await call("GET", path())).profiles : []);

export function ProfileDialog() {
  const [text, setText] = useState(state.profile ?? "");
  const listed = useLoad(listProfiles, []);
  const profiles = listed.value ?? [];
  const own = profiles.find(({ name }) => name === state.profile);
  const attributes = { list: "profiles", maxlength: 64, autofocus: true };
  const names = profiles.map(({ name }) => name);
  return h(
    FormDialog,
    { title: "Profile", verb: "Use profile", act: () => choose(text), onclose: close },
    h("p", {}, ABOUT),
    field("Your name", input(text, setText, attributes)),
    suggestions("profiles", names),
    failure(listed),
    own &&
      h(
        "div",
        { class: "row spread" },
        hint(`${own.name} has learned from ${counted(own.votes, "vote")}.`),
        button("Reset…", reset),
      ),
  );
}

async function choose(text) {
  const name = text.trim() ? checkedName(text, "name") : null;
  const known = name && (await ifFound(call("GET", path(name))));
  update({ profile: known?.name ?? name });
  close();
  if (known) {
    const spelling = known.name === text.trim() ? "" : "That name has a profile already. ";
    toast(`${spelling}“${known.name}” has learned from ${counted(known.votes, "vote")}.`);
  } else if (name) toast(`“${name}” is a new profile. Your first vote starts it.`);
}

function reset() {
  const { profile } = state;
  ask({
    title: "Reset this profile?",
    text:
      `All that “${profile}” has learned in “${collection().name}” is erased, ` +
      "and it starts again from the collection’s weights.",
    verb: "Reset profile",
    kind: "danger",
    act: async (signal) => {
      await call("DELETE", path(profile), null, { signal });
      forgetLessons();
      close();
      toast("The profile was reset.");
    },
  });
}

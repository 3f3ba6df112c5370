// Starts the page, switches between its views, and takes dropped and pasted photographs.

import { accountControls, keyScreen } from "./account.js";
import { button, emptyState, loading, toast } from "./base/controls.js";
import { fill, h, turns } from "./base/dom.js";
import {
  loadCollections,
  loadSession,
  mayWrite,
  session,
  takesPhotographs,
} from "./base/session.js";
import { BrowseView, createCollection } from "./collection/browse-view.js";
import { SearchView } from "./search/search-view.js";

const [main, navigation, account] = ["main", "views", "account"].map((id) =>
  document.getElementById(id),
);
const nextTurn = turns();
let views = null;

async function start() {
  const isLatest = nextTurn();
  views = null;
  document.querySelectorAll("dialog").forEach((dialog) => dialog.close());
  fill(navigation);
  fill(main, loading("Loading…"));
  const failure = await loadSession().catch((error) => error);
  if (!isLatest()) return;
  if (failure) fill(main, failedStart(failure));
  else if (!session.role) fill(main, keyScreen()).querySelector("input").focus();
  else if (!session.collection) fill(main, noCollection());
  else openViews();
}

function openViews() {
  const search = new SearchView();
  const collection = mayWrite() ? new BrowseView((stored) => search.search(stored)) : null;
  const link = (href, label) => h("a", { href }, label);
  views = { search, collection };
  fill(main, search.element, collection?.element);
  fill(navigation, collection && [link("#search", "Search"), link("#collection", "Collection")]);
  search.welcome();
  showView();
}

function failedStart(error) {
  const retry = button("Try again", start, { class: "primary" });
  return emptyState("The page could not start", error.message, retry);
}

function noCollection() {
  if (!mayWrite()) {
    return emptyState(
      "There is no collection for this key",
      "Ask whoever runs this service for access to one.",
    );
  }
  const command = (text) => h("code", {}, text);
  return emptyState(
    "There is no collection yet",
    [
      "Create one and add cases here, bring a whole folder with ",
      command("cornerpoint import"),
      ", or look around first with ",
      command("cornerpoint serve --demo"),
      ".",
    ],
    button("Create a collection", createCollection, { class: "primary" }),
  );
}

function showView() {
  if (!views) return;
  const browses = location.hash === "#collection" && Boolean(views.collection);
  views.search.element.hidden = browses;
  if (!views.collection) return;
  views.collection.element.hidden = !browses;
  if (browses) views.collection.show();
  for (const link of navigation.children) {
    link.ariaCurrent = link.hash === (browses ? "#collection" : "#search") ? "page" : null;
  }
}

function takeFiles(event, { files }) {
  if (!files.length) return;
  event.preventDefault();
  if (!views || document.querySelector("dialog")) return;
  if (!takesPhotographs()) toast("This collection takes no photographs.");
  else if (files.length > 1) toast("Bring one photograph at a time.");
  else views.search.searchFile(files[0]);
}

addEventListener("restart", start);
addEventListener("keyrefused", () => views && start());
addEventListener("hashchange", showView);
addEventListener("sessionchange", () => fill(account, accountControls()));
addEventListener("profilechange", () => views?.search.changeProfile());
addEventListener("casechange", async ({ detail }) => {
  await loadCollections().catch((error) => toast(error.message));
  views?.search.caseChanged(detail);
  views?.collection?.caseChanged(detail);
});
addEventListener("paste", (event) => takeFiles(event, event.clipboardData));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("receiving");
});
addEventListener("dragleave", () => document.body.classList.remove("receiving"));
addEventListener("drop", (event) => {
  document.body.classList.remove("receiving");
  takeFiles(event, event.dataTransfer);
});
start();

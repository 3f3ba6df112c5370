// The collection, page by page.

import { call, route } from "../base/api.js";
import {
  button,
  emptyState,
  field,
  fileButton,
  loading,
  notice,
  select,
  textInput,
} from "../base/controls.js";
import { ask } from "../base/dialogs.js";
import { fill, h, turns } from "../base/dom.js";
import { chooseCollection, session, takesPhotographs } from "../base/session.js";
import { Photograph, StoredCase } from "../base/subjects.js";
import { counted } from "../base/words.js";
import { shapeTiles, tile } from "../pictures/tiles.js";
import { addCase } from "./add-case.js";
import { openCase } from "./case-dialog.js";

const PAGE = 48;

export class BrowseView {
  #toolbar = h("div", { class: "toolbar" });
  #grid = h("ul", { class: "tiles", "aria-label": "Cases" });
  #end = h("div", { class: "more" });
  #tiles = new Map();
  #diagnosis = "";
  #isCurrent = false;
  #nextTurn = turns();
  #onsearch;
  element = h(
    "div",
    { class: "view browse" },
    this.#toolbar,
    h("div", { class: "scroller" }, this.#grid, this.#end),
  );

  constructor(onsearch) {
    this.#onsearch = onsearch;
  }

  show() {
    if (this.#isCurrent) return;
    this.#isCurrent = true;
    this.#showToolbar();
    this.#load();
  }

  /** A case on the screen is changed where it stands, so that one's place in the list is kept. */
  caseChanged({ id, record }) {
    const old = this.#tiles.get(id);
    if (old && session.collection.count) {
      this.#tiles.delete(id);
      const hadFocus = old.contains(document.activeElement);
      if (record) old.after(this.#tile(record));
      if (hadFocus) old.nextElementSibling?.firstChild.focus();
      old.remove();
      this.#showToolbar();
    } else {
      this.#isCurrent = false;
      if (!this.element.hidden) this.show();
    }
  }

  #showToolbar() {
    const { name, count, diagnoses } = session.collection;
    const choices = Object.entries(diagnoses).map(([one, cases]) => [one, `${one} (${cases})`]);
    if (this.#diagnosis && !Object.hasOwn(diagnoses, this.#diagnosis)) {
      choices.push([this.#diagnosis, `${this.#diagnosis} (0)`]);
    }
    const chooser = select([["", "All diagnoses"], ...choices], this.#diagnosis, {
      "aria-label": "Diagnosis",
      onchange: () => {
        this.#diagnosis = chooser.value;
        this.#load();
      },
    });
    const add = (file) => addCase(new Photograph(name, file));
    fill(
      this.#toolbar,
      h("h2", {}, name),
      h("p", { class: "hint" }, counted(count, "case")),
      chooser,
      button("New collection", createCollection),
      takesPhotographs() && fileButton("Add a case", add, { glyph: "plus", class: "primary" }),
    );
  }

  async #load(cursor) {
    const isLatest = this.#nextTurn();
    const parameters = Object.entries({ limit: PAGE, cursor, diagnosis: this.#diagnosis }).filter(
      ([, value]) => value,
    );
    if (!cursor) {
      this.#tiles.clear();
      fill(this.#grid);
    }
    fill(this.#end, loading("Loading cases…"));
    try {
      const page = await call(
        "GET",
        `${route(session.collection.name, "cases")}?${new URLSearchParams(parameters)}`,
      );
      if (!isLatest()) return;
      if (!cursor) shapeTiles(this.#grid, page.cases);
      this.#grid.append(...page.cases.map((record) => this.#tile(record)));
      fill(
        this.#end,
        page.next_cursor && button("Show more", () => this.#load(page.next_cursor)),
        !this.#tiles.size &&
          emptyState("No cases yet", [
            "Add a photograph with its diagnosis, or bring a whole folder with ",
            h("code", {}, "cornerpoint import"),
            ".",
          ]),
      );
    } catch (error) {
      if (isLatest()) {
        fill(
          this.#end,
          notice("error", error.message),
          button("Try again", () => this.#load(cursor)),
        );
      }
    }
  }

  #tile(record) {
    const stored = () => new StoredCase(session.collection.name, record.id, record);
    const element = tile(stored(), record, () => openCase(stored(), record, this.#onsearch));
    this.#tiles.set(record.id, element);
    return element;
  }
}

export function createCollection() {
  const input = textInput({ required: true, maxlength: 64 });
  ask({
    title: "New collection",
    fields: [
      h("p", {}, "A collection holds the diagnosed photographs that a search looks through."),
      field("Name", input),
    ],
    verb: "Create",
    action: async () => {
      const { name } = await call("PUT", route(input.value.trim()), {});
      location.hash = "collection";
      chooseCollection(name);
    },
  });
}

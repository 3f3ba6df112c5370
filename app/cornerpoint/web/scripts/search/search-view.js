// The search view: the welcome screen until there is a subject, and then its results.

import { fill, h } from "../base/dom.js";
import { session } from "../base/session.js";
import { Photograph, StoredCase } from "../base/subjects.js";
import { Inquiry } from "./inquiry.js";
import { resultsScreen } from "./results.js";
import { welcomeScreen } from "./welcome.js";

export class SearchView {
  element = h("div", { class: "view" });
  #inquiry = null;

  welcome() {
    this.#inquiry = null;
    const onsubject = (subject) => this.search(subject);
    fill(this.element, welcomeScreen({ onfile: (file) => this.searchFile(file), onsubject }));
  }

  searchFile(file) {
    this.search(new Photograph(session.collection.name, file));
  }

  search(subject) {
    location.hash = "search";
    this.element.hidden = false; // At once, since nothing hidden can take the focus.
    this.#start(subject).focus();
  }

  /** Start over under another profile, which must not be taught the votes of the one before. */
  changeProfile() {
    this.#inquiry?.clearVotes();
  }

  /** Show nothing that an edit of the collection has outdated. */
  caseChanged({ id, record }) {
    const subject = this.#inquiry?.subject;
    if (!subject || (subject.id === id && !record)) this.welcome();
    else if (subject.id === id) this.#start(new StoredCase(subject.collection, id, record));
    else this.#inquiry.caseChanged(id, record);
  }

  #start(subject) {
    this.#inquiry = new Inquiry(subject);
    const screen = resultsScreen(this.#inquiry, {
      onreplaced: (replacement) => this.search(replacement),
      onleave: () => this.welcome(),
    });
    fill(this.element, screen);
    this.#inquiry.search();
    return screen;
  }
}

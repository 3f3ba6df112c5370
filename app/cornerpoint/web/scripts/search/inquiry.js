// One subject's search: its options, the votes so far, and the latest result.

import { call, route } from "../base/api.js";
import { turns } from "../base/dom.js";
import { diagnosedCount, session } from "../base/session.js";
import { StoredCase } from "../base/subjects.js";

/** Fires "change" when its result or its state does, and "vote" when a vote does. */
export class Inquiry extends EventTarget {
  #cases = new Map();
  #nextTurn = turns();
  /** The votes that the result is refined by, as they are sent. */
  #applied = [];
  #shownBefore = new Set();
  /** By case id: { shape, color, texture }, each a boolean. */
  votes = new Map();
  /** Cases without a diagnosis are left out, unless the collection has no others. */
  options = { limit: 12, filter: { labeled: diagnosedCount(session.collection) > 0 || null } };
  result = null;
  /** The result of the same options before any vote. */
  unrefined = null;
  /** The cases that the latest refinement brought in. */
  newcomers = new Set();
  busy = false;
  error = null;

  constructor(subject) {
    super();
    this.subject = subject;
  }

  get isRefined() {
    return this.result !== this.unrefined;
  }

  get hasFreshVotes() {
    return JSON.stringify(this.#ballots()) !== JSON.stringify(this.#applied);
  }

  storedCase(id) {
    if (!this.#cases.has(id)) this.#cases.set(id, new StoredCase(this.subject.collection, id));
    return this.#cases.get(id);
  }

  /** A null vote takes it back. */
  vote(id, vote) {
    if (vote) this.votes.set(id, vote);
    else this.votes.delete(id);
    this.dispatchEvent(new Event("vote"));
  }

  search(options = {}) {
    Object.assign(this.options, options);
    return this.#run(async () => {
      const unrefined = await this.#ask("search");
      return { unrefined, result: await this.#refined(unrefined), newcomers: new Set() };
    });
  }

  refine() {
    this.#applied = this.#ballots();
    for (const { id } of this.result.neighbors) this.#shownBefore.add(id);
    return this.#run(async () => {
      const unrefined = this.unrefined;
      const result = await this.#refined(unrefined);
      const ids = this.#applied.length ? result.neighbors.map(({ id }) => id) : [];
      return { result, newcomers: new Set(ids.filter((id) => !this.#shownBefore.has(id))) };
    });
  }

  clearVotes() {
    this.votes.clear();
    this.#applied = [];
    this.#shownBefore.clear();
    return this.search();
  }

  /** Search again without what was known of a case. A null `record` means that it was deleted. */
  caseChanged(id, record) {
    this.#cases.delete(id);
    if (!record) {
      this.votes.delete(id);
      this.#applied = this.#applied.filter((vote) => vote.id !== id);
    }
    return this.search();
  }

  /** Return many cases near the subject, whatever the filter is. */
  async surroundings() {
    const query = { ...(await this.subject.query()), limit: 200 };
    return (await call("POST", route(this.subject.collection, "search"), query)).neighbors;
  }

  #ballots() {
    return [...this.votes].map(([id, vote]) => ({ id, ...vote }));
  }

  #refined(unrefined) {
    return this.#applied.length ? this.#ask("feedback", { votes: this.#applied }) : unrefined;
  }

  async #ask(step, extra) {
    const query = { ...(await this.subject.query()), ...this.options, profile: session.profile };
    return call("POST", route(this.subject.collection, step), { ...query, ...extra });
  }

  async #run(fetchState) {
    const isLatest = this.#nextTurn();
    this.#update({ busy: true, error: null });
    const state = await fetchState().catch((error) => ({ error }));
    if (isLatest()) this.#update({ busy: false, ...state });
  }

  #update(state) {
    Object.assign(this, state);
    this.dispatchEvent(new Event("change"));
  }
}

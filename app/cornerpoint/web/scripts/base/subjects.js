// The two things that can be shown and searched for: a stored case, and a photograph.
// Both have the same methods, and each fetches a thing once.

import { call, multipart, route } from "./api.js";
import { announceCase } from "./session.js";

class Subject {
  #known = new Map();

  constructor(collection) {
    this.collection = collection;
  }

  once(name, fetchIt) {
    if (!this.#known.has(name)) {
      const forget = (error) => {
        this.#known.delete(name);
        throw error;
      };
      this.#known.set(name, fetchIt().catch(forget));
    }
    return this.#known.get(name);
  }
}

export class StoredCase extends Subject {
  /** `record` is the case as the service lists it, if that is at hand. */
  constructor(collection, id, record) {
    super(collection);
    this.id = this.title = id;
    if (record) this.once("record", async () => record);
  }

  path(...steps) {
    return route(this.collection, "cases", this.id, ...steps);
  }

  record() {
    return this.once("record", () => call("GET", this.path()));
  }

  /** Null for a case without a photograph, as are `picture` and `outline`. */
  thumbnail() {
    return this.#pictured("thumbnail");
  }

  picture() {
    return this.#pictured("image");
  }

  outline() {
    return this.#pictured("outline");
  }

  diagrams() {
    return this.once("diagrams", async () => {
      const { has_diagrams: stored } = await this.record();
      return stored ? (await call("GET", this.path("diagrams"))).diagrams : {};
    });
  }

  region(diagram, point) {
    return this.#pictured("region", `?${new URLSearchParams({ diagram, point })}`);
  }

  async query() {
    return { case_id: this.id };
  }

  /** Store a corrected mask, and return the case as it then is. */
  async withMask(mask) {
    const record = await call("PUT", this.path("mask"), multipart({ mask }));
    announceCase(this.id, record);
    return new StoredCase(this.collection, this.id, record);
  }

  #pictured(part, parameters = "") {
    return this.once(part + parameters, async () => {
      const { picture } = await this.record();
      return picture && call("GET", this.path(part) + parameters);
    });
  }
}

export class Photograph extends Subject {
  constructor(collection, file, mask = null) {
    super(collection);
    this.title = file.name;
    this.files = { image: file, mask };
  }

  picture() {
    const body = multipart({ image: this.files.image });
    return this.once("picture", () => call("POST", "v1/upright", body));
  }

  outline() {
    return this.once("outline", () => this.#send(["segment"]));
  }

  async diagrams() {
    return (await this.#described()).diagrams;
  }

  region(diagram, point) {
    return this.once(`${diagram}/${point}`, () => this.#send(["region"], { diagram, point }));
  }

  /** The photograph is described once. Filters and votes then send only its vectors. */
  async query() {
    return { vectors: (await this.#described()).vectors };
  }

  async withMask(mask) {
    const redrawn = new Photograph(this.collection, this.files.image, mask);
    redrawn.once("picture", () => this.picture());
    return redrawn;
  }

  #described() {
    const options = JSON.stringify({ limit: 1, include_diagrams: true });
    return this.once("described", () => this.#send(["search", "image"], { options }));
  }

  #send(steps, fields) {
    return call("POST", route(this.collection, ...steps), multipart({ ...this.files, ...fields }));
  }
}

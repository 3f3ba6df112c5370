// Who is using the page, and on which collection.

import { call } from "./api.js";

const COLLECTION = "cornerpoint.collection";
const PROFILE = "cornerpoint.profile";

export const session = {
  /** The key's name; null where the service has no keys. */
  key: null,
  /** Null until a key that the service needs has been entered. */
  role: null,
  collections: [],
  collection: null,
  profile: sessionStorage.getItem(PROFILE),
};

export function mayWrite() {
  return session.role === "write" || session.role === "admin";
}

export function takesPhotographs() {
  return Boolean(session.collection?.descriptor.preset);
}

export function diagnosedCount(collection) {
  return Object.values(collection.diagnoses).reduce((sum, count) => sum + count, 0);
}

export async function loadSession() {
  Object.assign(session, await call("GET", "access"));
  await loadCollections();
}

export async function loadCollections() {
  session.collections = session.role ? (await call("GET", "v1/collections")).collections : [];
  const name = session.collection?.name ?? localStorage.getItem(COLLECTION);
  const { collections } = session;
  session.collection =
    collections.find((one) => one.name === name) ??
    collections.find((one) => one.descriptor.preset && one.count) ??
    collections[0];
  dispatchEvent(new Event("sessionchange"));
}

export function chooseCollection(name) {
  localStorage.setItem(COLLECTION, name);
  session.collection = null;
  restart();
}

export function chooseProfile(name) {
  session.profile = name || null;
  sessionStorage.setItem(PROFILE, name);
  dispatchEvent(new Event("sessionchange"));
  dispatchEvent(new Event("profilechange"));
}

/** Drop everything on the page, and start again from the key. */
export function restart() {
  dispatchEvent(new Event("restart"));
}

/** `record` is the case as it now is, or null once it has been deleted. */
export function announceCase(id, record) {
  dispatchEvent(new CustomEvent("casechange", { detail: { id, record } }));
}

// Photographs that are not stored, kept so that a reload and Back find them.
//
// They are too large for the tab's own storage. So the browser's cache has them, encrypted with a
// key that only the tab has: once that is closed or locked, nobody can read them.

import { state, update } from "./state.js";

const CACHE = "cornerpoint.photographs";
const KEPT_MS = 24 * 3600 * 1000;
const inMemory = new Map();

const randomBytes = (count) => crypto.getRandomValues(new Uint8Array(count));
const entry = (token) => new URL(`kept/${token}`, location);
const cipherKey = () =>
  crypto.subtle.importKey("raw", Uint8Array.from(state.photographKey), "AES-GCM", false, [
    "encrypt",
    "decrypt",
  ]);

/** Keep an `image` file and perhaps its `mask`, and return the token that finds them. */
export function keepPhotograph(files) {
  const token = `${Date.now().toString(36)}-${randomBytes(6).join("")}`;
  inMemory.set(token, files);
  if (!state.photographKey) update({ photographKey: [...randomBytes(32)] });
  // Browsers have no cache for a page without TLS. A reload then asks for the photograph again.
  write(token, files).catch(() => {});
  return token;
}

/** Resolve to the files, or to null if this tab does not have them. */
export async function keptPhotograph(token) {
  if (!inMemory.has(token)) inMemory.set(token, await read(token).catch(() => null));
  return inMemory.get(token);
}

export function forgetPhotographs() {
  inMemory.clear();
}

async function write(token, { image, mask }) {
  const form = new FormData();
  form.append("image", image);
  if (mask) form.append("mask", mask);
  const [plain, iv] = [new Response(form), randomBytes(12)];
  const headers = { "content-type": plain.headers.get("content-type"), "x-iv": iv.join() };
  const bytes = await plain.arrayBuffer();
  const sealed = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, await cipherKey(), bytes);
  const cache = await caches.open(CACHE);
  await cache.put(entry(token), new Response(sealed, { headers }));
  for (const request of await cache.keys()) {
    const keptAt = parseInt(request.url.split("/").at(-1), 36);
    if (keptAt < Date.now() - KEPT_MS) await cache.delete(request);
  }
}

async function read(token) {
  const found = await caches.match(entry(token), { cacheName: CACHE });
  const iv = Uint8Array.from(found.headers.get("x-iv").split(","));
  const sealed = await found.arrayBuffer();
  const plain = await crypto.subtle.decrypt({ name: "AES-GCM", iv }, await cipherKey(), sealed);
  return Object.fromEntries(await new Response(plain, { headers: found.headers }).formData());
}

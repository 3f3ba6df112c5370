// Requests to the service. Paths are relative, so the page also works behind a proxy's prefix.

import { capitalized } from "./words.js";

const KEY = "cornerpoint.key";

export class Refusal extends Error {
  constructor(message, type = "") {
    super(message);
    this.kind = type.split(":").at(-1);
  }
}

/** The key lasts as long as the tab, since a clinic's computer is shared. */
export function keepKey(secret) {
  if (secret) sessionStorage.setItem(KEY, secret);
  else sessionStorage.removeItem(KEY);
}

export function route(collection, ...steps) {
  return `v1/collections/${[collection, ...steps].map(encodeURIComponent).join("/")}`;
}

/** Return a multipart body of the fields that have a value. */
export function multipart(fields) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) {
    // A file's own name is not sent: it may be the patient's.
    if (value instanceof Blob) body.append(name, value, name);
    else if (value != null) body.append(name, value);
  }
  return body;
}

/** Return the answer as parsed JSON, or as a blob when it is a picture. */
export async function call(method, path, body, secret = sessionStorage.getItem(KEY)) {
  const headers = secret ? { authorization: `Bearer ${secret}` } : {};
  if (body && !(body instanceof FormData)) {
    headers["content-type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(path, { method, headers, body }).catch(() => {
    throw new Refusal("The service cannot be reached. Check that it is running, and try again.");
  });
  if (response.status === 204) return null;
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = await (isJson ? response.json() : response.blob());
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("keyrefused"));
  const detail = answer.detail ?? `the service answered with status ${response.status}`;
  throw new Refusal(capitalized(detail).replace(/\.?$/, "."), answer.type);
}

// Requests to the public API. A failure is always a Problem.

import { askForKey, keyHeaders } from "./key.js";
import { Problem } from "./problem.js";

export function urlOf(path, query = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(query);
  return url;
}

/** Calls `attempt` with the key's headers, and again with a new key whenever one is demanded. */
export async function authorised(attempt) {
  for (;;) {
    const response = await attempt(keyHeaders());
    if (response.ok) return response;
    const wantsKey =
      response.status === 401 && response.headers.get("WWW-Authenticate") === "Bearer";
    if (!wantsKey || !(await askForKey())) throw await Problem.of(response);
  }
}

export function request(path, { method, query, headers, signal } = {}) {
  return authorised(async (key) => {
    try {
      return await fetch(urlOf(path, query), { method, signal, headers: { ...headers, ...key } });
    } catch {
      throw signal?.aborted ? signal.reason : Problem.unreachable();
    }
  });
}

export async function getJson(path, options) {
  const response = await request(path, options);
  return response.json().catch(() => {
    throw options?.signal?.aborted ? options.signal.reason : Problem.unreachable();
  });
}

// Requests to the public API. A failure is always a Problem.

import { askForKey, keyHeaders } from "./key.js";
import { Problem } from "./problem.js";

const RETRY_MILLISECONDS = 1000;
// A connection on which nothing has moved for this long is given up, and tried anew.
const STALL_MILLISECONDS = 30_000;

export function urlOf(path, query = {}) {
  const url = new URL(path, document.baseURI);
  url.search = new URLSearchParams(
    Object.entries(query).filter(([, value]) => value !== undefined),
  );
  return url;
}

/** Calls `attempt` with the key's headers, and again with a new key whenever one is demanded. */
async function authorised(attempt) {
  for (;;) {
    const response = await attempt(keyHeaders());
    if (response.ok) return response;
    const challenge = response.headers.get("WWW-Authenticate") ?? "";
    const wantsKey = response.status === 401 && /^Bearer\b/i.test(challenge);
    if (!wantsKey || !(await askForKey())) throw await Problem.of(response);
  }
}

/** A request that `isQuick` asks nothing slow of the server, so a long silence is a stall. */
export function request(path, { query, headers, isQuick, ...options } = {}) {
  return authorised(async (key) => {
    const limit = isQuick && AbortSignal.timeout(STALL_MILLISECONDS);
    const signal = AbortSignal.any([options.signal, limit].filter(Boolean));
    try {
      const all = { ...headers, ...key };
      return await fetch(urlOf(path, query), { ...options, signal, headers: all });
    } catch {
      throw options.signal?.aborted ? options.signal.reason : Problem.unreachable();
    }
  });
}

export async function getJson(path, options) {
  const response = await request(path, options);
  return response.json().catch(() => {
    throw options?.signal?.aborted ? options.signal.reason : Problem.unreachable();
  });
}

/** With XMLHttpRequest, since fetch cannot tell how far an upload has come. */
export function send(method, url, body, { headers, signal, onProgress }) {
  const attempt = (key) =>
    new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const xhr = new XMLHttpRequest();
      const abort = () => xhr.abort();
      let timer;
      function watch() {
        clearTimeout(timer);
        timer = setTimeout(() => {
          reject(Object.assign(Problem.unreachable(), { isStall: true }));
          xhr.abort();
        }, STALL_MILLISECONDS);
      }
      signal.addEventListener("abort", abort);
      // Once all is sent there may be a job, and only the answer tells which one to erase.
      xhr.upload.onload = () => signal.removeEventListener("abort", abort);
      xhr.upload.onprogress = (event) => {
        watch();
        onProgress(event);
      };
      xhr.onprogress = watch;
      xhr.onloadend = () => clearTimeout(timer);
      xhr.onabort = () => reject(signal.reason ?? Problem.unreachable());
      xhr.onerror = () => reject(Problem.unreachable());
      xhr.onload = () => {
        const kept = ["WWW-Authenticate", "Upload-Offset"];
        const headers = kept.map((name) => [name, xhr.getResponseHeader(name) ?? ""]);
        resolve(new Response(xhr.response || null, { status: xhr.status, headers }));
      };
      xhr.open(method, url);
      for (const header of Object.entries({ ...headers, ...key })) xhr.setRequestHeader(...header);
      watch();
      xhr.send(body);
    });
  return authorised(attempt);
}

/** Repeats `work` for as long as the server is away or busy, or else as `isPassing` says. */
export async function persistently(work, { signal, tell }, isPassing = (error) => error.isPassing) {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      if (!isPassing(error)) throw error;
      tell({ phase: "reconnecting" });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      signal.throwIfAborted();
    }
  }
}

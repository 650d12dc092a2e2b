// Following a job to its end, downloading its file, and erasing it.
//
// A watcher is `{signal, tell, isBrowsing}`. It may stop the work, and is told of progress. It
// `isBrowsing` while the person moves among the screens of one bundle.

import { ledger } from "../state/ledger.js";
import { state } from "../state/state.js";
import { getJson, persistently, request, urlOf } from "./client.js";
import { hasKey } from "./key.js";

const POLL_SECONDS = 1;
const URL_LIFETIME_MILLISECONDS = 60_000;

export const getJob = (id, options) => getJson(`v1/jobs/${id}`, { ...options, isQuick: true });
export const hasEnded = ({ status }) => status === "succeeded" || status === "failed";

/** Resolves to null if it has expired or was erased. */
export const findJob = (id, options) =>
  getJob(id, options).catch((error) =>
    error.code === "job-not-found" ? null : Promise.reject(error),
  );

/** The job outlives a lost connection or a restart of the service. */
export async function follow(id, watcher) {
  for (let wait = 0; ; wait = POLL_SECONDS) {
    const options = { query: { wait }, signal: watcher.signal };
    const job = await persistently(() => getJob(id, options), watcher);
    if (hasEnded(job)) return job;
    watcher.tell(job.progress);
  }
}

export async function erase(id) {
  await request(`v1/jobs/${id}`, { method: "DELETE", isQuick: true }).catch(
    (error) => error.code === "job-not-found" || Promise.reject(error),
  );
  ledger.remove(id);
}

/** The server lists the jobs of a caller whom it knows. The browser remembers those of others. */
export async function storedJobs(signal) {
  const jobs = [];
  if (state.caller === null) {
    for (const { job: id } of ledger.entries.filter((entry) => entry.job)) {
      const job = await findJob(id, { signal });
      if (job) jobs.push(job);
      else ledger.remove(id);
    }
    return jobs;
  }
  let cursor;
  do {
    const page = await getJson("v1/jobs", { query: { cursor }, signal });
    jobs.push(...page.jobs);
    cursor = page.next_cursor;
  } while (cursor);
  return jobs;
}

export async function eraseAllJobs() {
  if (state.caller !== null) await request("v1/jobs", { method: "DELETE" });
  const forget = state.caller === null ? erase : ledger.remove;
  for (const { job } of ledger.entries) if (job) await forget(job);
}

/** Resolves to the `size` of an ended job's file, and the `summary` of its report. */
export async function describeResult({ links, result_valid: isValid }, signal) {
  const path = links.bundle ?? links.export;
  const query = { allow_invalid: isValid === false || undefined };
  const { headers } = await request(path, { method: "HEAD", query, signal });
  const { summary } = await getJson(links.report, { signal });
  return { size: Number(headers.get("Content-Length")), summary };
}

/** A link lets the browser write straight to disk, but can carry no key and tells of no failure. */
export async function download(id, path, { name, query } = {}) {
  const { links } = await getJob(id);
  const link = `${links.self}/${path}`;
  if (!hasKey()) return saveAs(urlOf(link, query), name ?? "");
  const response = await request(link, { query });
  const given = response.headers.get("Content-Disposition")?.match(/filename="(.+?)"/)?.[1];
  saveBlob(await response.blob(), name ?? given ?? path);
}

export function saveBlob(blob, name) {
  const href = URL.createObjectURL(blob);
  saveAs(href, name);
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MILLISECONDS);
}

function saveAs(href, name) {
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

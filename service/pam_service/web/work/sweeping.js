// Erases what the page has put on the server and no longer needs. All other code only changes the
// state, so no way out of a piece of work can leave a job or an upload behind.

import { erase, findJob, hasEnded } from "../api/jobs.js";
import { eraseUpload } from "../api/resumable.js";
import { remove, update } from "../state/items.js";
import { ledger, PAGE } from "../state/ledger.js";
import { state } from "../state/state.js";
import { prune, release } from "./slots.js";

const AGAIN_MILLISECONDS = 2000;
let sweeping = Promise.resolve();
let timer;

/** Gives up the uploads that a job has been given, or with `isCancelled` all of them. */
export function releaseUploads(isCancelled = false) {
  mark();
  const unread = ledger.entries.filter(({ readBy }) => !readBy).map(({ upload }) => upload);
  for (const item of state.items.filter(({ uploads }) => uploads?.length > 0)) {
    update(item, { uploads: item.uploads.filter((id) => !isCancelled && unread.includes(id)) });
  }
}

/** Notes in the ledger what this page uses, and marks what it was the last to use. */
function mark() {
  const uploads = state.items.flatMap((item) => item.uploads ?? []);
  const needed = new Set([...prune(), ...uploads]);
  ledger.change(({ job, upload, caller, holders = [], isKept }) => {
    if (caller !== state.caller) return null;
    const others = holders.filter((page) => page !== PAGE);
    if (needed.has(job ?? upload)) return { holders: [...others, PAGE], isUnwanted: false };
    const wasLast = holders.includes(PAGE) && others.length === 0;
    return { holders: others, ...(wasLast && !isKept && { isUnwanted: true }) };
  });
}

/** Rejects if the server cannot be reached. What is left is tried again shortly. */
export function sweep() {
  mark();
  sweeping = sweeping.catch(() => {}).then(eraseUnwanted);
  return sweeping;
}

async function eraseUnwanted() {
  // A tab that was closed during a job could not give up its upload.
  const isSpent = ({ readBy, holders }) => readBy && holders.length === 0;
  const due = () => ledger.entries.filter((entry) => entry.isUnwanted || isSpent(entry));
  clearTimeout(timer);
  let mayPass = true;
  try {
    for (const { job } of due()) if (job) await erase(job);
    for (const { upload, readBy } of due()) {
      if (upload && !(await isAtWork(readBy))) await eraseUpload(upload);
    }
  } catch (error) {
    mayPass = error.isPassing;
    throw error;
  } finally {
    const again = () => sweep().catch(() => {});
    if (mayPass && due().length > 0) timer = setTimeout(again, AGAIN_MILLISECONDS);
  }
}

async function isAtWork(id) {
  const job = id && ledger.entries.some((entry) => entry.job === id) && (await findJob(id));
  return Boolean(job) && !hasEnded(job);
}

/** Takes jobs that were erased or have expired out of the state, with all that was made of them. */
export function forgetJobs(ids) {
  for (const item of state.items) if (ids.includes(item.job)) remove(item);
  for (const [name, { job }] of Object.entries(state.slots)) if (ids.includes(job)) release(name);
}

export async function forgetMissingJobs() {
  for (const id of prune()) if (!(await findJob(id))) forgetJobs([id]);
}

addEventListener("pageshow", mark);
addEventListener("pagehide", () => {
  mark();
  ledger.forgetHolder(PAGE);
});

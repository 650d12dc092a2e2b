// Runs each piece of work once. A slot remembers the job that was started for a request, so a screen
// that is drawn again, or reloaded, takes that job up. `sweeping.js` erases a job that has no slot.

import { getJson, persistently } from "../api/client.js";
import { follow } from "../api/jobs.js";
import { Problem } from "../api/problem.js";
import { requireReadable, submit } from "../api/upload.js";
import { filesOf, idsOf } from "../state/items.js";
import { save, state } from "../state/state.js";
import { listed } from "../words.js";

/** The reason with which a watcher's signal is aborted when the person presses Cancel. */
export const CANCELLED = new DOMException("Cancelled", "AbortError");

// A report can be too large for the browser's storage, and a reload can fetch it again.
const reports = new WeakMap();

/**
 * A request is `{operation, items, input, options}`. Resolves to `{result}`, with the `job` and its
 * `expiresAt` if it holds a file. Only a repair may give a bundle that is not valid.
 */
export async function run(name, request, watcher) {
  const { operation, items = [], input = [], options } = request;
  const key = JSON.stringify([operation, idsOf(items), input, options]);
  const isNew = state.slots[name]?.key !== key;
  if (isNew) requireFiles(items);
  if (isNew || !watcher.isBrowsing) await requireUnchanged(items);
  watcher.signal.throwIfAborted();
  if (isNew) {
    release(name);
    const started = await submit(operation, { items, input, options }, watcher);
    const slot = { key, items: idsOf(items), input, ...started };
    // If the person has moved on meanwhile, the slot may be in use again.
    if (!watcher.signal.aborted || (watcher.signal.reason !== CANCELLED && !state.slots[name])) {
      state.slots[name] = slot;
      save();
    }
    watcher.signal.throwIfAborted();
  }
  const slot = state.slots[name];
  try {
    return slot.job ? await outcomeOf(slot, operation, watcher) : slot;
  } catch (error) {
    const isOver = error.endsJob || error.code === "job-not-found";
    if (isOver || (error === CANCELLED && !slot.isDone)) release(name);
    throw error;
  }
}

async function outcomeOf(slot, operation, watcher) {
  const job = await follow(slot.job, watcher);
  if (job.error) throw new Problem({ ...job.error, endsJob: true });
  const { report, text, bundle, export: file } = job.links;
  const reading = { query: { format: "json" }, signal: watcher.signal };
  const result =
    reports.get(slot) ?? (await persistently(() => getJson(report ?? text, reading), watcher));
  if (bundle && !result.valid && operation !== "repair") {
    const detail = "It is not handed over. The faults are listed below.";
    throw new Problem({ code: "result-invalid", detail, report: result, endsJob: true });
  }
  reports.set(slot, result);
  Object.assign(slot, { isDone: true, isValid: result.valid });
  if (!bundle && !file) Object.assign(slot, { job: undefined, result });
  save();
  return { job: slot.job, result, expiresAt: job.expires_at };
}

function requireFiles(items) {
  const lost = items.filter((item) => !filesOf(item)).map((item) => `“${item.name}”`);
  if (lost.length === 0) return;
  const detail = `A page cannot keep hold of files when it is reloaded. Choose ${listed(lost)} again.`;
  throw new Problem({ code: "file-needed", detail });
}

export async function requireUnchanged(items) {
  for (const item of items) await requireReadable(item);
}

export function release(name) {
  delete state.slots[name];
  save();
}

/** Forgets all that was made of an item that has left the list, or of a job that is forgotten. */
export function prune() {
  const items = state.items.flatMap((item) => [item, item.replaced ?? []].flat());
  const ids = new Set(idsOf(items));
  const isOfItems = (each) => each.items.every((id) => ids.has(id));
  state.answers = state.answers.filter(isOfItems);
  for (;;) {
    const jobs = new Set([...items, ...Object.values(state.slots)].flatMap(({ job }) => job ?? []));
    const isLive = (slot) => isOfItems(slot) && slot.input.every((job) => jobs.has(job));
    const dead = Object.keys(state.slots).filter((name) => !isLive(state.slots[name]));
    if (dead.length === 0) return jobs;
    dead.forEach(release);
  }
}

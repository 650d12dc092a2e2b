// Starts an operation on items and on the bundles of earlier jobs.

import { filesOf } from "../state/items.js";
import { ledger, PAGE } from "../state/ledger.js";
import { newId } from "../state/state.js";
import { size } from "../words.js";
import { capabilities } from "./catalogues.js";
import { persistently, send, urlOf } from "./client.js";
import { Problem } from "./problem.js";
import { isWorthResuming, sendResumably } from "./resumable.js";

/** Resolves to `{job}`, an id, if the work goes on, and to `{result}` if it is done. */
export async function submit(operation, { items, input, options }, watcher) {
  const large = items.filter(isWorthResuming);
  const small = items.filter((item) => !isWorthResuming(item));
  const files = small.flatMap(filesOf);
  const total = bytesIn(items);
  await requireWithinLimits(total, files); // which also has a key asked for before much is sent
  const tellSent = (done) =>
    total && watcher.tell({ phase: "uploading", bytes_done: done, bytes_total: total });
  const leaving = (event) => event.preventDefault();
  if (total) addEventListener("beforeunload", leaving);
  try {
    const uploads = [];
    for (const [at, item] of large.entries()) {
      const before = bytesIn(large.slice(0, at));
      const tellShare = (share) => tellSent(before + share * item.size);
      uploads.push(await sendResumably(item, watcher, tellShare, () => requireReadable(item)));
    }
    // All options travel in the body, since some are long and some are private.
    const form = new FormData();
    const ids = [...input, ...items.flatMap((item) => item.job ?? []), ...uploads];
    form.append("options", JSON.stringify({ ...options, input: ids }));
    for (const file of files) form.append("file", file);
    const sending = {
      // With this key, a repeat gives the same job. It would also keep a job that nobody fetches.
      headers: options?.wait ? {} : { "Idempotency-Key": newId() },
      signal: watcher.signal,
      onProgress: (sent) => tellSent(bytesIn(large) + (bytesIn(small) * sent.loaded) / sent.total),
    };
    const post = () => send("POST", urlOf(`v1/${operation}`), form, sending);
    const response = await persistently(post, watcher, (error) => error.isStall);
    const body = await response.json();
    const job = body.links ? body.id : undefined;
    ledger.change(({ upload }) => uploads.includes(upload) && { readBy: job ?? "answered" });
    if (!job) return { result: body };
    ledger.add({ job, holders: [PAGE] });
    return { job };
  } catch (error) {
    if (error.code === "unreachable") for (const item of items) await requireReadable(item);
    throw error;
  } finally {
    removeEventListener("beforeunload", leaving);
  }
}

const bytesIn = (items) => items.reduce((sum, item) => sum + (item.size ?? 0), 0);

async function requireWithinLimits(bytes, files) {
  const { max_upload_bytes: mostBytes, max_upload_files: mostFiles } = await capabilities();
  const refuse = (detail) => Promise.reject(new Problem({ code: "limit-exceeded", detail }));
  if (bytes > mostBytes) {
    return refuse(
      `That is ${size(bytes)}, and it takes ${size(mostBytes)} at a time. ` +
        "Bring fewer files, or compress them into a ZIP.",
    );
  }
  if (files.length > mostFiles) return refuse("These are too many files. Bring them as a ZIP.");
}

/** A browser refuses to read a file that was edited, moved or renamed after it was chosen. */
export async function requireReadable(item) {
  const read = (file) =>
    file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        const detail = `“${file.name}” was changed or moved after you chose it. Choose it again.`;
        throw new Problem({ code: "file-changed", detail, items: [item] });
      });
  await Promise.all((filesOf(item) ?? []).map(read));
}

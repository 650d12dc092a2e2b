// Sends a large file or folder in pieces, by tus 1.0. It goes on after a lost connection, and after
// a reload once the same files are chosen again.

import { filesOf, update } from "../state/items.js";
import { ledger, PAGE } from "../state/ledger.js";
import { persistently, request, send, urlOf } from "./client.js";
import { asTar } from "./tar.js";

const TUS = { "Tus-Resumable": "1.0.0" };
const PIECE_BYTES = 8 * 2 ** 20;
const GONE = [404, 410];
// The server has more than we thought, or still holds the connection that was cut.
const OUT_OF_STEP = [409, 423];

export const isWorthResuming = (item) => item.size > PIECE_BYTES;

/** Resolves to the id for `input`. `tellShare` is given the share that has been sent. */
export async function sendResumably(item, watcher, tellShare, requireReadable) {
  const { signal } = watcher;
  const files = filesOf(item).toSorted((one, other) => (one.name < other.name ? -1 : 1));
  const file = item.fileCount ? asTar(files, item.name) : files[0];
  const mark = await markOf(files, file);
  let isRetry = false;

  async function attempt() {
    // A browser blames the network for a file that has changed.
    if (isRetry) await requireReadable();
    isRetry = true;
    let { id, offset } = (await findUpload(mark, signal)) ?? (await create(file, mark, signal));
    update(item, { uploads: [id] });
    while (offset < file.size) {
      const response = await send(
        "PATCH",
        urlOf(pathOf(id)),
        file.slice(offset, offset + PIECE_BYTES),
        {
          headers: {
            ...TUS,
            "Content-Type": "application/offset+octet-stream",
            "Upload-Offset": offset,
          },
          signal,
          onProgress: ({ loaded }) => tellShare((offset + loaded) / file.size),
        },
      );
      offset = Number(response.headers.get("Upload-Offset"));
    }
    return id;
  }

  const isPassing = (error) => error.isPassing || OUT_OF_STEP.includes(error.status);
  return persistently(attempt, watcher, isPassing);
}

const pathOf = (id) => `v1/uploads/${id}`;

/** Tells one upload from another without keeping a name. It is FNV-1a, as plain HTTP has no SHA. */
async function markOf(files, whole) {
  const listing = files.map(({ name, size, lastModified }) => `${name} ${size} ${lastModified}`);
  const sample = new Blob([...listing, whole.slice(0, 4096), whole.slice(-4096)]);
  const bytes = new Uint8Array(await sample.arrayBuffer());
  const hash = bytes.reduce((sum, byte) => Math.imul(sum ^ byte, 16777619), 2166136261);
  return `${whole.size} ${hash}`;
}

async function findUpload(mark, signal) {
  // An upload that another tab has given to a job is erased when that job ends.
  const isFree = ({ readBy, holders }) => !readBy || holders.includes(PAGE);
  const free = ledger.entries.filter(isFree);
  const entry = free.find((each) => each.mark === mark && !each.isUnwanted);
  return entry ? uploadStatus(entry.upload, signal) : null;
}

/** Resolves to this browser's uploads, as `{id, offset, size, expires}`. */
export async function storedUploads(signal) {
  const ids = ledger.entries.flatMap((entry) => entry.upload ?? []);
  return (await Promise.all(ids.map((id) => uploadStatus(id, signal)))).filter(Boolean);
}

/** Resolves to null if the upload has expired. */
async function uploadStatus(id, signal) {
  try {
    const options = { method: "HEAD", headers: TUS, signal, isQuick: true };
    const { headers } = await request(pathOf(id), options);
    return {
      id,
      offset: Number(headers.get("Upload-Offset")),
      size: Number(headers.get("Upload-Length")),
      expires: headers.get("Upload-Expires"),
    };
  } catch (error) {
    if (!GONE.includes(error.status)) throw error;
    ledger.remove(id);
    return null;
  }
}

async function create(file, mark, signal) {
  signal.throwIfAborted();
  const name = btoa(String.fromCharCode(...new TextEncoder().encode(file.name)));
  // The server erases a brief upload soon after its job, even if this tab has been closed.
  const metadata = `filename ${name},brief`;
  const headers = { ...TUS, "Upload-Length": file.size, "Upload-Metadata": metadata };
  const response = await request("v1/uploads", { method: "POST", headers, isQuick: true });
  const id = response.headers.get("Location").split("/").at(-1);
  ledger.add({ upload: id, mark, holders: [PAGE] });
  return { id, offset: 0 };
}

export async function eraseUpload(id) {
  await request(pathOf(id), { method: "DELETE", headers: TUS, isQuick: true }).catch(
    (error) => GONE.includes(error.status) || Promise.reject(error),
  );
  ledger.remove(id);
}

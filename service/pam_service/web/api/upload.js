// Sends files with XMLHttpRequest, since fetch cannot tell how far an upload has come.

import { importers } from "./catalogues.js";
import { authorised, urlOf } from "./client.js";
import { erase } from "./jobs.js";
import { Problem } from "./problem.js";

/** Resolves to `{job}` if the work goes on, and to `{result}` if it is done. */
export async function upload(action, files, query, { signal, tell } = {}) {
  await importers(); // a small request first, so that a key is asked for before gigabytes are sent
  const form = new FormData();
  for (const file of files) form.append("file", file);
  const leaving = (event) => event.preventDefault();
  addEventListener("beforeunload", leaving);
  try {
    const url = urlOf(`v1/${action}`, query);
    const response = await authorised((headers) => post(url, form, headers, signal, tell));
    const body = await response.json();
    const answer = response.status === 202 ? { job: body } : { result: body };
    if (signal?.aborted && answer.job) await erase(answer.job.id);
    signal?.throwIfAborted();
    return answer;
  } catch (error) {
    if (error.code === "unreachable") await requireReadable(files);
    throw error;
  } finally {
    removeEventListener("beforeunload", leaving);
  }
}

function post(url, form, headers, signal, tell) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const xhr = new XMLHttpRequest();
    const abort = () => xhr.abort();
    signal?.addEventListener("abort", abort);
    // Once all is sent there may be a job, and only the answer tells which one to erase.
    xhr.upload.onload = () => signal?.removeEventListener("abort", abort);
    xhr.upload.onprogress = ({ loaded, total }) =>
      tell?.({ phase: "uploading", bytes_done: loaded, bytes_total: total });
    xhr.onabort = () => reject(signal?.reason ?? Problem.unreachable());
    xhr.onerror = () => reject(Problem.unreachable());
    xhr.onload = () => {
      const challenge = { "WWW-Authenticate": xhr.getResponseHeader("WWW-Authenticate") ?? "" };
      resolve(new Response(xhr.response, { status: xhr.status, headers: challenge }));
    };
    xhr.open("POST", url);
    for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
    xhr.send(form);
  });
}

/** Browsers refuse to send a file that was edited after it was chosen, and blame the network. */
async function requireReadable(files) {
  for (const file of files) {
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch(() => {
        throw new Problem({
          code: "file-changed",
          detail: `“${file.name}” was changed or moved after you chose it. Choose it again.`,
        });
      });
  }
}

// A finished job's bundle on the server, whole or in parts.

import { request } from "./client.js";

export async function fetchBundle(job) {
  const response = await request(job.links.bundle);
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
  return new File([await response.blob()], name ?? "pam-bundle.zip");
}

/** As much of a Blob as the ZIP reader needs. Only the ranges it reads are downloaded. */
export async function remoteBundle(job) {
  const head = await request(job.links.bundle, { method: "HEAD" });
  const size = Number(head.headers.get("Content-Length"));
  const slice = (start, end) => {
    const headers = { Range: `bytes=${start}-${end - 1}` };
    const get = () => request(job.links.bundle, { headers });
    return {
      arrayBuffer: async () => (await get()).arrayBuffer(),
      stream: async () => (await get()).body,
    };
  };
  return { size, slice };
}

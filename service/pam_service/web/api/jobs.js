// Following a job to its end, and erasing it.

import { getJson, request } from "./client.js";

const POLL_SECONDS = 1;
const RETRY_MILLISECONDS = 1000;

export async function follow(jobId, { signal, tell } = {}) {
  for (let wait = 0; ; wait = POLL_SECONDS) {
    try {
      const job = await getJson(`v1/jobs/${jobId}`, { query: { wait }, signal });
      if (job.status === "succeeded" || job.status === "failed") return job;
      tell?.(job.progress);
    } catch (error) {
      // The job outlives a lost connection or a restart of the service.
      if (error.code !== "unreachable" && ![429, 503].includes(error.status)) throw error;
      tell?.({ phase: "reconnecting" });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
    }
  }
}

export async function erase(jobId) {
  try {
    await request(`v1/jobs/${jobId}`, { method: "DELETE" });
  } catch (error) {
    if (error.code !== "job-not-found") throw error;
  }
}

/** Erases a job that has served its purpose. If that fails, it expires in the ordinary way. */
export function discard(job) {
  return erase(job.id).catch(() => {});
}

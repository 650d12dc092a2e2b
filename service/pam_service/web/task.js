// Takes a task from its upload to its report, and leaves nothing on the server but a bundle.
//
// A run is what must survive a reload: `{action, options, names}` with a `jobId` or a `report`.
// A watcher is `{signal, tell}`: it may cancel, and is told of progress.

import { getJson } from "./api/client.js";
import { discard, erase, follow } from "./api/jobs.js";
import { Problem } from "./api/problem.js";
import { upload } from "./api/upload.js";
import { session } from "./session.js";
import { nameList } from "./words.js";

export async function start({ action, files, options }, watcher) {
  // With a short wait, a small file is validated without being stored, and a large one is a job.
  const wait = action === "validate" ? 1 : 0;
  const { job, result } = await upload(action, files, { ...options, wait }, watcher);
  return { action, options, names: nameList(files), jobId: job?.id, report: result };
}

export async function finish(run, watcher) {
  session.current = run;
  if (run.report) return run;
  session.keep(run);
  const job = await ending(run.jobId, watcher);
  if (job.error) {
    await release(job);
    throw new Problem(job.error);
  }
  const report = await getJson(job.links.report);
  if (job.links.bundle) return { ...run, job, report };
  await release(job);
  session.current = { action: run.action, names: run.names, report };
  return { ...run, report };
}

async function ending(jobId, watcher) {
  try {
    return await follow(jobId, watcher);
  } catch (error) {
    const cancelled = error === watcher.signal.reason;
    if (cancelled) await erase(jobId);
    if (cancelled || error.code === "job-not-found") session.forget(jobId);
    throw error;
  }
}

function release(job) {
  session.forget(job.id);
  return discard(job);
}

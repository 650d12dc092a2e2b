// Applies the person's choices to the bundle that was read.

import { getJob } from "../api/jobs.js";
import { hidingOptions, keepingOptions } from "../state/choices.js";
import { state } from "../state/state.js";
import { release, run } from "./slots.js";

/**
 * Resolves to the `job` whose bundle holds what is kept, and to the `filter` sections of the steps
 * that ran: `kept`, `hidden` and `withoutUnsearched`. `plainJob` is the job before any hiding,
 * and `hiddenJob` the one after it.
 *
 * Hiding a word changes the ids and paths that hold it. So what is unticked goes in a step of its
 * own, whose report names things as the lists under Review do.
 */
export async function chosenBundle(contents, watcher) {
  const chosen = { job: contents.job };

  async function filter(name, options) {
    if (Object.keys(options).length === 0) return release(name);
    const request = { operation: "filter", input: [chosen.job], options };
    const { job, result } = await run(name, request, watcher);
    Object.assign(chosen, { job, [name]: result.filter });
  }

  await filter("kept", keepingOptions(contents));
  chosen.plainJob = chosen.job;
  await filter("hidden", hidingOptions());
  chosen.hiddenJob = chosen.hidden && chosen.job;
  const drop = (state.choices.dropsUnsearched && chosen.hidden?.unsearched_attachments) || [];
  await filter("withoutUnsearched", drop.length > 0 ? { drop } : {});
  const { expires_at: expiresAt } = await getJob(chosen.job, { signal: watcher.signal });
  return { ...chosen, expiresAt };
}

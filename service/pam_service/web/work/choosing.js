// Applies the person's choices to the bundle that was read.

import { getJob } from "../api/jobs.js";
import { hidingOptions, keepingSteps } from "../state/choices.js";
import { state } from "../state/state.js";
import { release, run } from "./slots.js";

/**
 * Resolves to the `job` whose bundle holds what is kept, and to the `filter` sections of the steps
 * that ran: the list `keeping`, then `hidden` and `withoutUnsearched`. `plainJob` is the job before
 * any hiding, and `hiddenJob` the one after it.
 *
 * Hiding a word changes the ids and paths that hold it. So what is unticked goes in steps of its
 * own, whose reports name things as the lists under Review do.
 */
export async function chosenBundle(contents, watcher) {
  const { signal } = watcher;
  const chosen = { job: contents.job, keeping: [], signal };

  async function filter(name, options) {
    if (!options) return release(name);
    const request = { operation: "filter", input: [chosen.job], options };
    const { job, result } = await run(name, request, watcher);
    chosen.job = job;
    return result.filter;
  }

  const steps = keepingSteps(contents);
  for (const [at, step] of steps.entries()) chosen.keeping.push(await filter(`kept ${at}`, step));
  release(`kept ${steps.length}`);
  chosen.plainJob = chosen.job;
  chosen.hidden = await filter("hidden", hidingOptions());
  chosen.hiddenJob = chosen.hidden && chosen.job;
  const drop = state.choices.dropsUnsearched && chosen.hidden?.unsearched_attachments;
  chosen.withoutUnsearched = await filter("withoutUnsearched", drop?.length > 0 && { drop });
  return { ...chosen, expiresAt: (await getJob(chosen.job, { signal })).expires_at };
}

// Applies the person's edits to the bundle of the step before.

import { isCurrent, memoriesOf } from "../api/contents.js";
import { save, state } from "../state/state.js";
import { run } from "./slots.js";

const GONE = "That memory is no longer in your files in these words.";
// By step: the memories of the bundle that it reads.
const listings = new Map();

/**
 * Resolves to the `job` and `result` if any edit could be made, and to the `unmade` ones, each with
 * its `reason`. The server refuses all edits for one bad one, which is then left out.
 */
export async function runEdits(name, { edits, input, options }, watcher) {
  if (listings.get(name)?.input !== input) {
    listings.set(name, { input, memories: await memoriesOf(input, watcher) });
  }
  const byHash = Map.groupBy(listings.get(name).memories, (memory) => memory.content_hash);
  const keyOf = (edit) => `${input} ${edit.at}`;
  const asSent = new Map(edits.map((edit) => [edit, forServer(edit, byHash)]));
  const reasonOf = (edit) => (asSent.get(edit).length === 0 ? GONE : state.refusals[keyOf(edit)]);
  for (;;) {
    const unmade = edits.filter(reasonOf).map((edit) => ({ ...edit, reason: reasonOf(edit) }));
    const tried = edits.filter((edit) => !reasonOf(edit));
    if (tried.length === 0) return { unmade };
    const all = { ...options, edits: tried.flatMap((edit) => asSent.get(edit)) };
    try {
      const request = { operation: "edit", input: [input], options: all };
      return { ...(await run(name, request, watcher)), unmade };
    } catch (error) {
      const [, number, why] = error.message.match(/^Edit (\d+) \(.*?\) (.*?)(?:; give|\. )/) ?? [];
      if (!number) throw error;
      const culprit = tried.flatMap((edit) => asSent.get(edit).map(() => edit))[number - 1];
      state.refusals[keyOf(culprit)] = why.startsWith("names no") ? GONE : `It ${why}.`;
      save();
    }
  }
}

/** Gives none if the memory is gone. One that an earlier edit has added keeps its id. */
function forServer({ change, target }, byHash) {
  if (!target) return [change];
  const twins = byHash.get(target.hash) ?? [];
  const memory = twins.find(({ id }) => id === target.id) ?? twins[0];
  if (!memory && !target.isManual) return [];
  const { id } = memory ?? target;
  // An export that was added since may have retired it, but the person's word counts for more.
  const mustReturn = memory && !isCurrent(memory) && (change.content || change.pinned);
  return [...(mustReturn ? [{ id, status: "active" }] : []), { id, ...change }];
}

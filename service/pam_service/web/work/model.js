// What an assistant or the operator's model is given to read, and what becomes of its answer.

import { memoriesOf } from "../api/contents.js";
import { MARK } from "../state/choices.js";
import { addText } from "../state/items.js";
import { save, state } from "../state/state.js";
import { chosenBundle } from "./choosing.js";
import { release, run } from "./slots.js";

const SHORT_ID = /(?<=["“])[\w-]{6,}(?=["”])/g;
const QUOTE = /(?<="quote":\s*")(?:[^"\\]|\\.)*/g;

/**
 * Resolves to the job that holds only what is kept, with private details hidden. Hiding changes the
 * ids of some memories and keeps their order, so the ids are noted for `unhidden`.
 */
export async function bundleToShow(contents, watcher) {
  const { job, plainJob, hiddenJob } = await chosenBundle(contents, watcher);
  if (!hiddenJob) return job;
  const plain = await memoriesOf(plainJob, watcher);
  const hidden = await memoriesOf(hiddenJob, watcher);
  for (const [at, { id }] of plain.length === hidden.length ? hidden.entries() : []) {
    if (id !== plain[at].id) state.plainIds[id] = plain[at].id;
  }
  save();
  return job;
}

/** An answer is checked against the originals, which have other ids, and words in place of marks. */
export function unhidden(answer) {
  const renamed = Object.entries(state.plainIds);
  const longest = (stretches) => stretches.sort((one, other) => other.length - one.length)[0];
  return answer
    .replaceAll(SHORT_ID, (start) => renamed.find(([id]) => id.startsWith(start))?.[1] ?? start)
    .replaceAll(QUOTE, (quote) => longest(quote.split(MARK)).trim());
}

/**
 * What the model finds joins the list as an answer like any other, so it outlasts later changes to
 * the list, and every choice can still be undone. Resolves to the report if nothing joins.
 */
export async function askModel(contents, watcher) {
  const options = { explain: true, since: state.drafts["digest since"] || undefined };
  const request = { operation: "extract", input: [await bundleToShow(contents, watcher)], options };
  const { result } = await run("model", request, watcher);
  watcher.signal.throwIfAborted();
  release("model");
  const { accepted, answer } = result.extraction;
  // Repeats are in the answer, and are counted when it is read.
  const { duplicate, ...rejected } = result.extraction.rejected;
  const refused = result.extraction.refused.filter(({ reason }) => reason in rejected);
  const warnings = result.warnings.filter(({ code }) => code.startsWith("model-"));
  const report = { warnings, extraction: { rejected, refused } };
  if (accepted + refused.length === 0) return report;
  const text = unhidden(answer) || "NO CHANGES";
  addText({ name: "What the model found", text, kind: "answer", report });
  return null;
}

// Has the operator's model look for memories.

import { memoriesOf, quotesOf } from "../api/contents.js";
import { MARK } from "../state/choices.js";
import { addText } from "../state/items.js";
import { chosenBundle } from "./choosing.js";
import { release, run } from "./slots.js";

/**
 * The model sees only what is kept. What it finds joins the list as an answer like any other, so
 * it outlasts later changes to the list, and every choice can still be undone.
 * Resolves to the model's report if it found nothing.
 */
export async function askModel(contents, watcher) {
  const chosen = await chosenBundle(contents, watcher);
  const request = { operation: "extract", input: [chosen.job] };
  const { job, result } = await run("model", request, watcher);
  const known = new Set((await memoriesOf(chosen.job, watcher)).map(({ id }) => id));
  const found = (await memoriesOf(job, watcher)).filter(({ id }) => !known.has(id));
  const lines = found.flatMap((memory) =>
    quotesOf(memory).map(({ quote }) =>
      JSON.stringify({ type: memory.type, content: memory.content, quote: unhidden(quote) }),
    ),
  );
  watcher.signal.throwIfAborted();
  release("model");
  const warnings = result.warnings.filter(({ code }) => code.startsWith("model-"));
  const report = { warnings, extraction: { rejected: result.extraction.rejected } };
  if (lines.length === 0) return report;
  addText({ name: "What the model found", text: lines.join("\n"), kind: "answer", report });
  return null;
}

/** A quote is checked against the original message, which has words in place of the marks. */
function unhidden(quote) {
  const stretches = quote.split(MARK).map((stretch) => stretch.trim());
  return stretches.sort((one, other) => other.length - one.length)[0];
}

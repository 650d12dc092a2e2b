// Asks the server what items are, what is wrong with them, and whether repair can help.

import { filesOf, sentName, update } from "../state/items.js";
import { run } from "./slots.js";

/** Resolves to a report with `advice`. */
export async function check(items, watcher) {
  // With a short wait, a small valid file is checked without being stored.
  const options = { explain: true, wait: 1 };
  const { result } = await run("check", { operation: "validate", items, options }, watcher);
  if (items.length === 1) update(items[0], { kind: kindOf(items[0], result.advice) });
  return result;
}

/** Pasted text that is neither PAM nor an answer always gets the preview of a list. */
function kindOf(item, { input }) {
  return item.text && !["pam", "answer"].includes(input) ? "text" : input;
}

/** Gives each item its `kind`, unless a reload has lost its files. */
export async function identify(items, watcher) {
  for (const item of items) if (!item.kind && filesOf(item)) await check([item], watcher);
}

/** Whether a problem names the item or a file in it. */
export function isNamedIn({ input, report, message }, item) {
  const own = sentName(item);
  // The second of two files with one name is numbered.
  const names = [input, ...(report?.errors ?? []).map((error) => error.file)]
    .filter(Boolean)
    .flatMap((name) => [name, name.replace(/ \(\d+\)(?=(\.\w+)?$)/, "")]);
  const isOwn = (name) => name === own || name.startsWith(`${own}/`);
  return names.some(isOwn) || message.includes(`'${own}'`);
}

/** Resolves to the `item` that made an operation fail by being invalid, and its `report`. */
export async function findCulprit(problem, items, watcher) {
  if (!["input-invalid", "archive-unreadable"].includes(problem.code)) return null;
  for (const item of new Set([...items.filter((each) => isNamedIn(problem, each)), ...items])) {
    const report = await check([item], watcher);
    if (item.kind !== "export" && !report.valid) return { item, report };
  }
  return null;
}

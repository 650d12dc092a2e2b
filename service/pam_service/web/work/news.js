// What the steps of reading say has changed since the bundle that the person already had.

import { isCurrent, lifeOf } from "../api/contents.js";

/**
 * Gives `{memories, chats}`, each a map from an id to "new", "continued", "retired" or "restored".
 * A step is `{items, holdsFiles, result}`.
 */
export function newsIn(steps, { memories, chats }) {
  // After a second newer export, the first is no news any more.
  const latest = steps.findLast(({ holdsFiles }) => holdsFiles)?.items[0].batch ?? 0;
  // A list that came with the first exports is no more news than they are.
  const hasArchive = steps[0]?.holdsFiles && !steps[0].result.conversion;
  const isFirst = (item) => item.kind === "text" && !item.isLater && !hasArchive;
  const accountsOf = ({ items, result: { merge, extraction, conversion } }) =>
    extraction ?? (merge && hasPast(merge, conversion) && !items.every(isFirst) ? merge : []);
  const accounts = steps
    .filter(({ items }) => items.some(({ batch }) => batch >= latest))
    .flatMap(accountsOf);
  const [added, continued, retired, restored] = ["added", "continued", "retired", "restored"].map(
    (list) => new Set(accounts.flatMap((account) => account[list] ?? [])),
  );
  // New words for a new memory are news too. The person's other edits are not.
  for (const memory of memories.filter((each) => lifeOf(each).decision?.reason === "reworded")) {
    if (added.has(memory.id)) added.add(memory.temporal.superseded_by);
  }
  const marks = (list, markOf) =>
    new Map(list.map((each) => [each.id, markOf(each)]).filter(([, mark]) => mark));
  return {
    chats: marks(chats, ({ id }) => (added.has(id) ? "new" : continued.has(id) && "continued")),
    memories: marks(memories, (memory) => {
      const { id } = memory;
      if (!isCurrent(memory)) return (retired.has(id) || added.has(id)) && "retired";
      return restored.has(id) || retired.has(id) ? "restored" : added.has(id) && "new";
    }),
  };
}

/** A merge compares with its oldest input, which may merely be another assistant's export. */
function hasPast({ contributions }, conversion) {
  if (contributions.some((input) => !input.is_export)) return true;
  const providers = new Set(conversion.importers.map(({ provider }) => provider));
  return providers.size === 1 && contributions[0].conversations.shared > 0;
}

/**
 * Gives the day from which a digest has every new message, or undefined. A chat went on no earlier
 * than the last chat of its platform that the person had before.
 */
export function firstNewDay({ chats, news }) {
  const old = Map.groupBy(
    chats.filter(({ id }) => news.chats.get(id) !== "new"), // which are the latest first
    (chat) => chat.platform,
  );
  const starts = chats
    .filter(({ id }) => news.chats.has(id))
    .map((chat) => (news.chats.get(chat.id) === "new" ? chat : old.get(chat.platform)[0]).began);
  return starts.sort((one, other) => one - other)[0]?.toISOString().slice(0, 10);
}

// What the steps of reading say has changed since the bundle that the person already had.

import { isCurrent } from "../api/contents.js";

/**
 * Gives `{memories, chats}`, each a map from an id to "new", "continued", "retired" or "restored".
 * A step is `{items, holdsFiles, result}`.
 */
export function newsIn(steps, { memories, chats }) {
  // After a second newer export, the first is no news any more.
  const latest = steps.findLast(({ holdsFiles }) => holdsFiles)?.items[0].batch ?? 0;
  const accountsOf = ({ result: { merge, extraction, conversion } }) =>
    extraction ?? (merge && hasPast(merge, conversion) ? merge : []);
  const accounts = steps
    .filter(({ items }) => items.some(({ batch }) => batch >= latest))
    .flatMap(accountsOf);
  const hasNews = accounts.some(({ added, continued = [], retired }) =>
    [added, continued, retired].some((ids) => ids.length > 0),
  );
  // A memory that is reworded while only the news is shown must stay in sight.
  if (hasNews) accounts.push(...steps.flatMap(({ result }) => result.edit ?? []));
  const [added, continued, retired, restored] = ["added", "continued", "retired", "restored"].map(
    (list) => new Set(accounts.flatMap((account) => account[list] ?? [])),
  );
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

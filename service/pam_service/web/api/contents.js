// What is in a job's bundle.

import { getJson, persistently, request } from "./client.js";

const PAGE_SIZE = 1000;
// Only the last bundle's contents are kept.
let loaded = null;

/** Resolves to all `memories` and `chats`, and the number of `chatsWithoutFile`. */
export async function contentsOf(job, watcher) {
  if (loaded?.job !== job) {
    watcher.tell({ phase: "listing" });
    const [memories, entries] = await Promise.all(
      ["memories", "conversations"].map((list) => everyPage(job, list, watcher)),
    );
    loaded = {
      job,
      memories: memories.items,
      chats: entries.items.map(asChat),
      chatsWithoutFile: entries.page.without_file,
    };
  }
  return loaded;
}

export const memoriesOf = async (job, watcher) => (await everyPage(job, "memories", watcher)).items;

/** What the service has noted about a memory: its `decision`, `pinned` and `date_guessed`. */
export const lifeOf = (memory) => memory.metadata?.pam_service ?? {};

/** Only such a memory reaches an assistant. */
export function isCurrent({ status = "active", temporal }) {
  const { valid_from: from, valid_until: until } = temporal;
  const isOver = until && dateOf(until) < Date.now();
  const isToCome = from && dateOf(from) > Date.now();
  return ["active", "deprecated"].includes(status) && !isOver && !isToCome;
}

async function everyPage(job, list, watcher) {
  const items = [];
  let page;
  do {
    const cursor = page?.next_cursor;
    const options = { query: { limit: PAGE_SIZE, cursor }, signal: watcher.signal };
    page = await persistently(() => getJson(`v1/jobs/${job}/${list}`, options), watcher);
    items.push(...page[list]);
  } while (page.next_cursor);
  return { items, page };
}

/** JavaScript knows no leap second. */
export const dateOf = (time) => new Date(time.toUpperCase().replace(/:60(?=[.Z+-])/, ":59"));

function asChat({ id, title, platform, message_count: length, temporal, storage }) {
  const began = dateOf(temporal.created_at);
  return {
    id,
    title,
    platform,
    length,
    path: storage?.ref,
    began,
    ended: dateOf(temporal.updated_at ?? temporal.created_at),
  };
}

/** `asked` is the request's body. */
export function search(job, asked, signal) {
  const body = JSON.stringify(asked);
  const headers = { "Content-Type": "application/json" };
  return getJson(`v1/jobs/${job}/search`, { method: "POST", body, headers, signal });
}

export function transcript(job, chat, query, signal) {
  return getJson(`v1/jobs/${job}/transcripts/${encodeURIComponent(chat)}`, { query, signal });
}

/** `query` is `{to, part, since}`. */
export function digestPart(job, query, signal) {
  return getJson(`v1/jobs/${job}/digest`, { query, signal });
}

export const filePath = (path) => `files/${path.split("/").map(encodeURIComponent).join("/")}`;

export async function fileBlob(job, path, signal) {
  return (await request(`v1/jobs/${job}/${filePath(path)}`, { signal })).blob();
}

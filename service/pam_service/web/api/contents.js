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

/** A quote without a source of its own is from the message in the memory's provenance. */
export function quotesOf({ metadata, provenance }) {
  if (typeof metadata?.evidence !== "string") return [];
  const quotes = metadata.evidence.split("\n");
  return quotes
    .map((quote, at) => ({ ...(metadata.evidence_sources?.[at] ?? provenance), quote }))
    .filter(({ quote }) => quote.trim());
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

function asChat({ id, title, platform, message_count: length, temporal }) {
  const began = dateOf(temporal.created_at);
  return {
    id,
    title,
    platform,
    length,
    began,
    ended: dateOf(temporal.updated_at ?? temporal.created_at),
  };
}

export function search(job, query, offset, limit, signal) {
  const body = JSON.stringify({ query, offset, limit, match: "all" });
  const headers = { "Content-Type": "application/json" };
  return getJson(`v1/jobs/${job}/search`, { method: "POST", body, headers, signal });
}

export function transcript(job, chat, query, signal) {
  return getJson(`v1/jobs/${job}/transcripts/${encodeURIComponent(chat)}`, { query, signal });
}

export function digestPart(job, part, signal) {
  return getJson(`v1/jobs/${job}/digest`, { query: { part }, signal });
}

export const filePath = (path) => `files/${path.split("/").map(encodeURIComponent).join("/")}`;

export async function fileBlob(job, path, signal) {
  return (await request(`v1/jobs/${job}/${filePath(path)}`, { signal })).blob();
}

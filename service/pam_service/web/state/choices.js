// What is kept: the person's choices, as the lists show them and as the filter is told them.

import { save, state } from "./state.js";
import { shareChoices } from "./tabs.js";

// The server takes a mebibyte of options in one request.
const MOST_BYTES = 1_000_000;

/** What the server writes in place of a hidden detail. */
export const MARK = "[REDACTED]";
// A comma between digits is part of a number.
const BETWEEN_WORDS = /[\n;；，、]|(?<!\d),|,(?!\d)/;

export function choose(changes) {
  Object.assign(state.choices, changes);
  save();
  shareChoices();
  dispatchEvent(new Event("choicechange"));
}

export function setTicked(kind, keys, isTicked) {
  const unticked = new Set(state.choices[kind]);
  for (const key of keys) unticked[isTicked ? "delete" : "add"](key);
  choose({ [kind]: [...unticked] });
}

export const untickedOf = (kind) => new Set(state.choices[kind]);

/** Whole days, where the person lives. */
function period() {
  const { since, until } = state.choices;
  const instant = (day, time) => {
    const date = new Date(`${day}T${time}`);
    return date.getFullYear() >= 1000 ? date : undefined; // and not while a year is being typed
  };
  return { since: instant(since, "00:00:00"), until: instant(until, "23:59:59.999") };
}

export const isPeriodReversed = () => period().since > period().until;

/** The chats of the chosen dates and platforms, ticked or not. */
export function chatsInRange(chats) {
  const { since, until } = period();
  const platforms = untickedOf("platforms");
  if (isPeriodReversed() || !state.options.conversations) return [];
  return chats.filter(
    (chat) => !platforms.has(chat.platform) && !(chat.ended < since) && !(chat.began > until),
  );
}

export function keptOf({ memories, chats }) {
  const [hashes, ids] = [untickedOf("memories"), untickedOf("chats")];
  return {
    memories: memories.filter((memory) => !hashes.has(memory.content_hash)),
    chats: chatsInRange(chats).filter((chat) => !ids.has(chat.id)),
  };
}

/**
 * Gives what was unticked and may be kept after all: chats whose ids a merge has changed, and
 * memories whose words it has hidden.
 */
export function straysOf({ chats, memories }) {
  const hashes = memories.map((memory) => memory.content_hash);
  const known = new Set([...chats.map((chat) => chat.id), ...hashes, ...state.choices.settled]);
  const missing = (kind) => state.choices[kind].filter((key) => !known.has(key));
  const hasMarks = memories.some(({ content }) => content.includes(MARK));
  return { chats: missing("chats"), memories: hasMarks ? missing("memories") : [] };
}

/** Whether anything is unticked, edited, limited or to be replaced. */
export function hasChoices() {
  const { settled, ...choices } = state.choices;
  return Object.values(choices).some((choice) => choice.length > 0);
}

export const wordsIn = (text) => [
  ...new Set(text.split(BETWEEN_WORDS).flatMap((word) => word.trim() || [])),
];

/** Gives the filter's options for private details, or null if none is to be hidden. */
export function hidingOptions() {
  const [{ redact }, words] = [state.choices, wordsIn(state.choices.words)];
  return redact.length + words.length > 0 ? { redact, redact_words: words } : null;
}

/** Gives the options of each filter that leaves something out. There is none if all is kept. */
export function keepingSteps(contents) {
  const { memories, chats } = contents;
  const [hashes, ids] = [untickedOf("memories"), untickedOf("chats")];
  // What is dropped stays away in later merges. Files come first, since they go with their chats.
  const dropped = inParts([
    ...state.choices.files,
    ...idsOf(memories.filter((memory) => hashes.has(memory.content_hash))),
    ...idsOf(chats.filter((chat) => ids.has(chat.id))),
  ]);
  const kept = keptOf(contents).chats;
  const isNarrowed = kept.length < chats.filter((chat) => !ids.has(chat.id)).length;
  return [...dropped.map((drop) => ({ drop })), ...(isNarrowed ? [narrowingTo(kept)] : [])];
}

/** The server dates a chat by its messages, so only ids give exactly what the list shows. */
function narrowingTo(chats) {
  if (inParts(idsOf(chats)).length <= 1) return { keep: idsOf(chats) };
  return { ...period(), platforms: [...new Set(chats.map((chat) => chat.platform))] };
}

const idsOf = (list) => list.map((each) => each.id);

function inParts(ids) {
  const encoder = new TextEncoder();
  let bytes = 0;
  const parts = Map.groupBy(ids, (id) => {
    bytes += encoder.encode(`${JSON.stringify(id)},`).length;
    return Math.floor(bytes / MOST_BYTES);
  });
  return [...parts.values()];
}

// Links to chats. An id may hold a person's words, so the address has a number made from it.

import { draft } from "../state/state.js";
import { h } from "./dom.js";

/** Two FNV-1a hashes, since one would collide among 20,000 chats. */
export function chatNumber(id) {
  const hash = (characters) =>
    characters.reduce((sum, each) => Math.imul(sum ^ each.codePointAt(0), 16777619), 2166136261) >>>
    0;
  return `${hash([...id])}-${hash([...id].reverse())}`;
}

export const titleOf = (chat) => h("bdi", {}, chat.title || "Untitled chat");

/** `place` makes the link's id, by which the focus returns to it. */
export function chatLink(label, id, { message, place }) {
  const onclick = () => draft("reader", { id, message, from: location.hash.slice(2) });
  const href = `#/chat/${chatNumber(id)}`;
  return h("a", { href, id: place !== undefined && `open-${place}`, onclick }, label);
}

// A memory in a list: its tick box, where it came from, and what can be done with it.

import { dateOf, isCurrent, lifeOf } from "../api/contents.js";
import { redraw } from "../navigation.js";
import { setTicked, untickedOf } from "../state/choices.js";
import { addEdit, isManual } from "../state/edits.js";
import { capitalised, day } from "../words.js";
import { chatLink, titleOf } from "./chat-link.js";
import { h, name, tickBox } from "./dom.js";
import { editor, editorButton, isEditing } from "./memory-editor.js";
import { newsTag } from "./news.js";

const REASONS = {
  reworded: "You reworded it",
  retracted: "You retracted it",
  replaced: "A newer fact replaced it",
  same: "Another memory says the same",
  ended: "It has passed",
  unlisted: "Your assistant no longer lists it",
};

export const isInferred = (memory) =>
  memory.tags?.includes("inferred") || memory.provenance.extraction_method === "llm_inference";

const words = ({ content }) => h("span", { class: "words", dir: "auto" }, content);

/** Gives the memory, and then each that the person has reworded it to. */
export function rewordingsOf(memory, byId) {
  const chain = new Set();
  for (let each = memory; each && !chain.has(each); ) {
    chain.add(each);
    each = lifeOf(each).decision?.reason === "reworded" && byId.get(each.temporal.superseded_by);
  }
  return [...chain];
}

export function memoryBox(memory, unticked = untickedOf("memories"), onChange) {
  const key = memory.content_hash;
  return tickBox(words(memory), !unticked.has(key), (isTicked) => {
    setTicked("memories", [key], isTicked);
    onChange?.(isTicked);
  });
}

/** `place` makes the ids by which the focus stays in this row when the list is drawn again. */
export function memoryRow(memory, box, place, context) {
  const id = `change-${place}`;
  if (isEditing(memory.id) && isCurrent(memory)) return h("li", {}, editor(id, memory));
  const label = (verb) => ({ class: "link", "aria-label": `${verb}: ${memory.content}` });

  function restore({ currentTarget }) {
    // The old words take the place of the new ones, or the person would have both.
    const latest = rewordingsOf(memory, context.memoriesById).at(-1);
    if (latest !== memory && isCurrent(latest)) addEdit({ content: memory.content }, latest);
    else addEdit({ status: "active" }, memory);
    currentTarget.focus();
    redraw();
  }

  return h(
    "li",
    { class: isCurrent(memory) ? "memory" : "memory retired" },
    box,
    isCurrent(memory)
      ? editorButton("Edit", id, memory, label("Edit"))
      : h("button", { type: "button", id, onclick: restore, ...label("Restore") }, "Restore"),
    about(memory, place, context),
  );
}

function about(memory, place, { chatsById, memoriesById, news, platformName }) {
  const { type, custom_type: customType, status, provenance, temporal } = memory;
  const source = ({ conversation_ref: id, message_ref: message }, number) =>
    chatsById.has(id) &&
    chatLink(titleOf(chatsById.get(id)), id, { message, place: `${place}-${number}` });
  const quotes = quotesOf(memory);
  // A memory that came twice keeps its earliest provenance, which may not be the chat's.
  const origins = [provenance, memory.metadata?.origins].flat();
  const inChat = origins.find((each) => chatsById.has(each?.conversation_ref));
  const origin = quotes.length === 0 && inChat && source(inChat, 0);
  const project = projectOf(memory);
  const { pinned, date_guessed: isUndated } = lifeOf(memory);
  const marks = [
    pinned && "Pinned",
    isInferred(memory) && "Inferred",
    status === "deprecated" && "Deprecated",
  ];
  const remarks = [
    capitalised(customType ?? type),
    isManual(memory) ? "your own words" : platformName(provenance.platform),
    isUndated ? "no date" : day(dateOf(temporal.created_at)),
  ];
  const successor = memoriesById.get(temporal.superseded_by);
  return h(
    "div",
    { class: "about" },
    !isCurrent(memory) &&
      h(
        "p",
        { class: "reason" },
        `${reasonOf(memory)}.`,
        successor && [" In its place: ", h("q", { dir: "auto" }, successor.content)],
      ),
    h(
      "p",
      {},
      newsTag(news.memories.get(memory.id)),
      marks.map((mark) => mark && h("span", { class: "tag notes" }, mark)),
      remarks.join(" · "),
      project && [" · in the project ", name(project)],
      origin && [" · from ", origin],
    ),
    quotes.map(({ quote, ...refs }, number) => {
      const chat = source(refs, number);
      return h("blockquote", {}, h("q", { dir: "auto" }, quote), chat && [" in ", chat]);
    }),
  );
}

function reasonOf(memory) {
  const { status = "active", temporal } = memory;
  const { decision } = lifeOf(memory);
  if (!["active", "deprecated"].includes(status)) {
    const isForgotten = decision?.reason === "retracted" && decision.by !== "person";
    const why = isForgotten ? "You asked an assistant to forget it" : REASONS[decision?.reason];
    const reason = decision?.status === status && why;
    return reason ? `${reason} (${day(dateOf(decision.at))})` : `Your file marks it as ${status}`;
  }
  const { valid_from: from, valid_until: until } = temporal;
  const hasExpired = until && dateOf(until) < new Date();
  return hasExpired ? `Expired on ${day(dateOf(until))}` : `Holds from ${day(dateOf(from))}`;
}

/** A quote without a source of its own is from the message in the memory's provenance. */
function quotesOf({ metadata, provenance }) {
  if (typeof metadata?.evidence !== "string") return [];
  const quotes = metadata.evidence.split("\n");
  return quotes
    .map((quote, at) => ({ ...(metadata.evidence_sources?.[at] ?? provenance), quote }))
    .filter(({ quote }) => quote.trim());
}

/** The project that the text for an assistant names too. */
function projectOf({ metadata, provenance }) {
  const project = metadata?.raw_metadata?.project;
  const written = provenance.platform === "grok" ? project : project?.name;
  return typeof written === "string" && written !== "" && written;
}

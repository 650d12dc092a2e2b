// The memories, as a list to untick.

import { dateOf, quotesOf } from "../api/contents.js";
import { setTicked, untickedOf } from "../state/choices.js";
import { draft, state } from "../state/state.js";
import { capitalised, count, day } from "../words.js";
import { chatLink, titleOf } from "./chat-link.js";
import { button, fill, h, name, quiet, select, tickBox } from "./dom.js";
import { pagedList } from "./pager.js";

const FEW = 8;
const isInferred = (memory) =>
  memory.tags?.includes("inferred") || memory.provenance.extraction_method === "llm_inference";

export function memoryBox(memory, unticked = untickedOf("memories"), onChange) {
  const { content, content_hash: key } = memory;
  const words = h("span", { class: "words", dir: "auto" }, content);
  return tickBox(words, !unticked.has(key), (isTicked) => {
    setTicked("memories", [key], isTicked);
    onChange?.(isTicked);
  });
}

export function memoryList({ memories, chats }, platformName, onChange) {
  const chatsById = new Map(chats.map((chat) => [chat.id, chat]));
  const list = pagedList("memory page", rows);
  const found = h("span", { class: "quiet", role: "status" });
  let matching = memories;

  function rows(page) {
    const unticked = untickedOf("memories");
    const items = page.map((memory, at) => {
      const box = memoryBox(memory, unticked, (isTicked) => {
        // Memories with the same words stay or go together.
        for (const [other, item] of items.entries()) {
          if (page[other].content_hash !== memory.content_hash) continue;
          item.querySelector("input").checked = isTicked;
        }
        onChange();
      });
      return h("li", {}, box, about(memory, at));
    });
    return items.length > 0 ? h("ul", { class: "ticks" }, items) : quiet("No memory matches.");
  }

  function about(memory, at) {
    const { type, custom_type: customType, status = "active", provenance, temporal } = memory;
    const source = ({ conversation_ref: id, message_ref: message }, number) =>
      chatsById.has(id) &&
      chatLink(titleOf(chatsById.get(id)), id, { message, place: `${at}-${number}` });
    const quotes = quotesOf(memory);
    // A memory that came twice keeps its earliest provenance, which may not be the chat's.
    const origins = [provenance, memory.metadata?.origins].flat();
    const inChat = origins.find((each) => chatsById.has(each?.conversation_ref));
    const origin = quotes.length === 0 && inChat && source(inChat, 0);
    const project = projectOf(memory);
    const marks = [status !== "active" && capitalised(status), validity(temporal)].filter(Boolean);
    const remarks = [
      capitalised(customType ?? type),
      platformName(provenance.platform),
      memory.metadata?.pam_service?.date_guessed ? "no date" : day(dateOf(temporal.created_at)),
    ];
    return h(
      "div",
      { class: "about" },
      h(
        "p",
        {},
        isInferred(memory) && h("span", { class: "tag warnings" }, "Inferred"),
        marks.map((mark) => h("span", { class: "tag notes" }, mark)),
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

  function narrow() {
    const { "memory words": words = "", "memory kind": kind = "" } = state.drafts;
    const wanted = words.toLowerCase().split(/\s+/);
    matching = memories.filter(
      (memory) =>
        (kind === "inferred" ? isInferred(memory) : !kind || memory.type === kind) &&
        wanted.every((word) => memory.content.toLowerCase().includes(word)),
    );
    fill(found, matching.length < memories.length && `${count(matching.length, "memories")} found`);
    list.show(matching);
  }

  function change(key, value) {
    draft(key, value);
    draft("memory page", 0);
    narrow();
  }

  function tickAll(isTicked) {
    setTicked(
      "memories",
      matching.map((memory) => memory.content_hash),
      isTicked,
    );
    list.show(matching);
    onChange();
  }

  const hasInferred = memories.some(isInferred);
  const types = [...new Set(memories.map((memory) => memory.type))].sort();
  const kinds = [
    ["", "All kinds"],
    ...[...(hasInferred ? ["inferred"] : []), ...types].map((kind) => [kind, capitalised(kind)]),
  ];
  const isNarrowed = Boolean(state.drafts["memory words"] || state.drafts["memory kind"]);
  if (!kinds.some(([kind]) => kind === state.drafts["memory kind"])) draft("memory kind", "");
  narrow();
  return h(
    "div",
    { class: "stack tight" },
    quiet(
      "Untick what is wrong or private. ",
      hasInferred &&
        "A model inferred the marked ones: the quote shows that you wrote those words, not that it understood them.",
    ),
    (memories.length > FEW || isNarrowed) && [
      h(
        "div",
        { class: "search" },
        h("input", {
          type: "search",
          "aria-label": "Search the memories",
          placeholder: "Search the memories",
          spellcheck: "false",
          value: state.drafts["memory words"],
          oninput: ({ target }) => change("memory words", target.value),
        }),
        select(kinds, state.drafts["memory kind"], (kind) => change("memory kind", kind), {
          "aria-label": "Kind of memory",
        }),
      ),
      h(
        "p",
        { class: "bulk" },
        button("Tick all", () => tickAll(true), "link"),
        button("Untick all", () => tickAll(false), "link"),
        found,
      ),
    ],
    list.element,
  );
}

/** No assistant is given a memory outside the time for which it holds. */
function validity({ valid_from: from, valid_until: until }) {
  if (until && dateOf(until) < new Date()) return `Expired on ${day(dateOf(until))}`;
  return from && dateOf(from) > new Date() && `Holds from ${day(dateOf(from))}`;
}

/** The project that the text for an assistant names too. */
function projectOf({ metadata, provenance }) {
  const project = metadata?.raw_metadata?.project;
  const written = provenance.platform === "grok" ? project : project?.name;
  return typeof written === "string" && written !== "" && written;
}

// The memories, as a list to untick and to edit, with the retired ones apart.

import { isCurrent, lifeOf } from "../api/contents.js";
import { setTicked, untickedOf } from "../state/choices.js";
import { isManual } from "../state/edits.js";
import { draft, state } from "../state/state.js";
import { capitalised, count, number } from "../words.js";
import { button, fill, h, quiet, select } from "./dom.js";
import { ADDING, editor, editorButton, isEditing } from "./memory-editor.js";
import { isInferred, memoryBox, memoryRow, rewordingsOf } from "./memory-row.js";
import { shownOf } from "./news.js";
import { pagedList } from "./pager.js";
import { panel, shortcut } from "./panel.js";

const FEW = 8;

/** `onward` leads to the ways to get more. */
export function memoryList(contents, platformName, onChange, onward) {
  const { memories, chats, news } = contents;
  const byId = (list) => new Map(list.map((each) => [each.id, each]));
  const context = { chatsById: byId(chats), memoriesById: byId(memories), news, platformName };
  const ordered = shownOf(inOrder(memories, context.memoriesById), news, "memories");
  const current = pagedList("memory page", (page) => rows(page, "current"));
  const retired = pagedList("retired page", (page) => rows(page, "retired"));
  const found = h("span", { class: "quiet", role: "status" });
  const retiredLabel = h("span", {});
  let matching;

  function rows(page, list) {
    const unticked = untickedOf("memories");
    const items = page.map((memory, at) => {
      const box = memoryBox(memory, unticked, (isTicked) => {
        // Memories with the same words stay or go together.
        for (const [other, item] of items.entries()) {
          const input = item.querySelector("[type=checkbox]");
          if (input && page[other].content_hash === memory.content_hash) input.checked = isTicked;
        }
        onChange();
      });
      return memoryRow(memory, box, `${list}-${at}`, context);
    });
    if (items.length > 0) return h("ul", { class: "ticks" }, items);
    return matching.length < memories.length && quiet(`No ${list} memory matches.`);
  }

  function narrow() {
    const { "memory words": words = "", "memory kind": kind = "" } = state.drafts;
    const wanted = words.toLowerCase().split(/\s+/);
    matching = ordered.filter(
      (memory) =>
        (kind === "inferred" ? isInferred(memory) : !kind || memory.type === kind) &&
        wanted.every((word) => memory.content.toLowerCase().includes(word)),
    );
    const past = matching.filter((memory) => !isCurrent(memory));
    const retiredAt = (memory) => `${lifeOf(memory).decision?.at ?? 0}`;
    fill(found, matching.length < ordered.length && `${count(matching.length, "memories")} found`);
    fill(retiredLabel, `Retired memories (${number(past.length)})`);
    current.show(matching.filter(isCurrent));
    retired.show(past.sort((one, other) => retiredAt(other).localeCompare(retiredAt(one))));
  }

  function change(key, value) {
    draft(key, value);
    draft("memory page", 0);
    narrow();
  }

  function tickAll(isTicked) {
    const hashes = matching.map((memory) => memory.content_hash);
    setTicked("memories", hashes, isTicked);
    narrow();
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
  const apart = [
    quiet(
      "No assistant gets these as memories. They stay in your archive and in the chats that " +
        "saved them, unless you untick them.",
    ),
    retired.element,
  ];
  const isOnlyNews = ordered.length < memories.length;
  const hasTools = memories.length > FEW || isNarrowed;
  return h(
    "div",
    { class: "stack tight" },
    memories.length > 0 &&
      quiet(
        "Untick what is private. Edit what is wrong or out of date. ",
        hasInferred &&
          "A model inferred the marked ones: the quote shows that you wrote those words, not that it understood them.",
      ),
    hasTools &&
      h(
        "div",
        { class: "search" },
        h("input", {
          type: "search",
          "aria-label": "Search the memories",
          placeholder: "Search",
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
      !isEditing(ADDING) && editorButton("Add a memory", ADDING, undefined, { class: "link" }),
      hasTools && [
        onward,
        !memories.every(isCurrent) && shortcut("retired", "See retired ones"),
        button("Tick all", () => tickAll(true), "link"),
        button("Untick all", () => tickAll(false), "link"),
        found,
      ],
    ),
    isEditing(ADDING) && editor(ADDING),
    current.element,
    !memories.every(isCurrent) && panel("retired", retiredLabel, apart, isOnlyNews),
  );
}

/** What the person added comes first, and new words stand where the old ones stood. */
function inOrder(memories, byId) {
  const rewordings = new Set(memories.flatMap((memory) => rewordingsOf(memory, byId).slice(1)));
  const isOwn = (memory) => rewordingsOf(memory, byId).every(isManual);
  const added = memories.filter((memory) => isOwn(memory) && !rewordings.has(memory));
  return [...new Set([...added.reverse(), ...memories].flatMap((each) => rewordingsOf(each, byId)))];
}

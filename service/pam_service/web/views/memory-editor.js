// Adds a memory, or rewords, retracts or pins one, in the place where it is listed.

import { lifeOf } from "../api/contents.js";
import { redraw } from "../navigation.js";
import { addEdit } from "../state/edits.js";
import { draft, state } from "../state/state.js";
import { capitalised } from "../words.js";
import { actions, button, field, h, quiet, select } from "./dom.js";

const TYPES = [
  "fact", "identity", "preference", "instruction", "goal",
  "project", "relationship", "skill", "environment", "context",
];
export const ADDING = "add-memory";

export const isEditing = (key) => state.drafts.editor?.key === key;

/** Only one editor is open at a time. `key` is a memory's id, or `ADDING`. */
export function openEditor(key, fields) {
  draft("editor", { key, ...fields });
}

/** The editor's box takes the `id` of the button that opens it, and with that the focus. */
export function editorButton(label, id, memory, attributes) {
  function onclick({ currentTarget }) {
    openEditor(memory?.id ?? ADDING, { content: memory?.content, type: memory?.type });
    currentTarget.focus();
    redraw();
  }
  return h("button", { type: "button", id, onclick, ...attributes }, label);
}

/** Without a `memory`, it adds one. */
export function editor(id, memory) {
  const typed = state.drafts.editor;
  const note = (changes) => draft("editor", Object.assign(typed, changes));
  const box = h("textarea", {
    id,
    rows: 2,
    dir: "auto",
    required: true,
    spellcheck: "false",
    "data-focus": typed.proposal !== undefined,
    oninput: () => note({ content: box.value }),
    onkeydown: ({ key }) => key === "Escape" && close(),
  });
  box.value = typed.content ?? "";

  function close(change) {
    if (change) addEdit(change, memory, { proposal: typed.proposal });
    // The new words must not be hidden by a search for the old ones, or lie on another page.
    if (change?.content) draft("memory words", "");
    const views = change && !memory ? ["memory kind", "memory page", "only news"] : [];
    for (const name of views) draft(name, undefined);
    draft("editor", undefined);
    box.focus();
    redraw();
  }

  /** What was typed is kept with a pin too. */
  function wording() {
    const content = box.value.trim();
    const isSame = content === memory?.content.trim() && typed.type === memory.type;
    const type = TYPES.includes(typed.type) ? typed.type : undefined;
    return content && !isSame ? { content, type } : undefined;
  }

  function onsubmit(event) {
    event.preventDefault();
    close(wording());
  }

  const types = [...TYPES, ...(memory?.type === "custom" ? ["custom"] : [])];
  const kinds = types.map((type) => [type, capitalised(type)]);
  const isPinned = memory && lifeOf(memory).pinned;
  return h(
    "form",
    { class: "editor stack tight", onsubmit },
    field(memory ? "The memory’s words" : "What should your assistants know?", box),
    field("Kind", select(kinds, typed.type, (type) => note({ type }))),
    actions(
      h("button", { class: "primary" }, memory ? "Save" : "Add it"),
      memory && [
        button(isPinned ? "Unpin" : "Pin", () => close({ ...wording(), pinned: !isPinned })),
        button("Retract", () => close({ status: "retracted" })),
      ],
      button("Cancel", () => close(), "link"),
    ),
    memory &&
      quiet(
        "A pinned memory is the last to be left out of a short text. ",
        "Retract one that is not true: it is no longer passed on as a memory, and you can restore it.",
      ),
  );
}

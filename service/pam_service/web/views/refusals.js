// The lines of answers that the server refused, and the edits that it could not make.

import { go, redraw } from "../navigation.js";
import { forgetEdit } from "../state/edits.js";
import { state } from "../state/state.js";
import { button, h, name } from "./dom.js";
import { line } from "./losses.js";
import { ADDING, openEditor } from "./memory-editor.js";

// For these reasons, something that may be true of the person is not among the memories.
const LOSING = {
  unreadable: "the line could not be read",
  "too-long": "it is too long",
  "quote-too-short": "the quote is too short to show anything",
  "quote-not-found": "the quote is in none of your messages",
  secret: "it holds what looks like a key or a password",
};
const OTHERS = {
  duplicate: "your memories say so already",
  withdrawn: "you removed that memory before",
  "unknown-id": "it names a memory that is not there",
  older: "it would put an older fact in place of a newer one",
  circle: "it would have a memory replace itself",
  "set-by-hand": "it would change a memory that you wrote, restored or pinned",
  instruction: "it would end an instruction, which can only be replaced",
  "not-current": "it would keep a memory that is retired",
};
// A proposal is not lost if the person has the memory, or has disowned it.
const SETTLED = ["duplicate", "withdrawn"];

/** Gives reasons as `lossLines` takes them. What the person has added since is no longer listed. */
export function refusedLines({ rejected, refused }, memories) {
  const added = new Set(state.choices.edits.map((edit) => edit.proposal));
  const byReason = Map.groupBy(refused, (each) => each.reason);
  return Object.entries(rejected).flatMap(([key, total]) => {
    const all = (byReason.get(key) ?? []).map(({ text }) => ({ text, ...fieldsIn(text) }));
    const open = all.filter(({ text }) => !added.has(text));
    const changes = open.filter(({ keep, ended }) => keep || ended);
    const reason = LOSING[key] ?? OTHERS[key] ?? key;
    const isLost = !SETTLED.includes(key);
    return [
      {
        kind: "proposed memories",
        reason,
        count: total - (all.length - open.length) - changes.length,
        things: open.filter((each) => !changes.includes(each)),
        draw: (each) => proposal(each, isLost),
        isHarmless: !isLost,
      },
      {
        kind: "proposed changes",
        reason,
        count: changes.length,
        things: changes,
        draw: (each) => change(each, memories),
        isHarmless: true,
      },
    ];
  });
}

/** A line that only the server's lenient reading understands is shown as it was written. */
function fieldsIn(text) {
  try {
    const { type, content, quote, keep, same, replaces, ended } = JSON.parse(text);
    const [words, quoted] = [content, quote].map((each) => typeof each === "string" && each);
    return { type, content: words, quote: quoted, keep, ended, ids: [same, replaces, ended] };
  } catch {
    return { content: text.match(/content\W+([^"”]+)/)?.[1] };
  }
}

function proposal({ text, type, content, quote }, mayAdd) {
  return [
    name(content || text),
    quote && h("small", {}, " Its quote: ", h("q", { dir: "auto" }, quote)),
    mayAdd && [" ", addButton(content || text, { type, proposal: text })],
  ];
}

/** Opens the editor with these words, so that the person can correct them first. */
function addButton(content, fields) {
  function open() {
    openEditor(ADDING, { content, proposal: content, ...fields });
    document.activeElement.blur();
    go("review");
  }
  return button("Add it myself", open, "link");
}

function change({ keep, ids }, memories) {
  const words = (start) => {
    const memory = memories.find(({ id }) => id.startsWith(start));
    return memory ? h("q", { dir: "auto" }, memory.content) : "an unknown memory";
  };
  const retired = ids.flat().filter(Boolean);
  return [
    "Retire ",
    retired.map((start, at) => [at > 0 && " and ", words(start)]),
    keep && [" in favour of ", words(keep)],
  ];
}

export function unmadeLine(edit) {
  const { target, reason } = edit;
  const { content, status, pinned } = edit.change;
  const verb = status === "active" ? "restored" : (status ?? (pinned ? "pinned" : "unpinned"));
  function forget() {
    forgetEdit(edit);
    redraw();
  }
  return line(
    [h("q", { dir: "auto" }, content ?? target.words), ` could not be ${content ? "saved" : verb}.`],
    reason,
    " ",
    button("Forget this change", forget, "link"),
  );
}

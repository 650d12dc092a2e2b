// The person's changes to memories. They are choices, so they outlast any change to the list of
// items, and reach the other tabs.
//
// An edit is `{at, change, target}`. `change` is the API's edit without its id. `target` is the
// memory as it was seen, since a later merge may give it another id. An addition has none.

import { choose } from "./choices.js";
import { state } from "./state.js";

/** Edits and answers are applied in the order of these times, and an edit is known by its time. */
export function nextTime() {
  const times = [...state.items, ...state.choices.edits].map(({ at = 0 }) => at + 1);
  return Math.max(Date.now(), ...times);
}

export const isManual = (memory) => memory.provenance.platform === "manual";

export function addEdit(change, memory, more) {
  const target = memory && {
    id: memory.id,
    hash: memory.content_hash,
    words: memory.content,
    isManual: isManual(memory),
  };
  choose({ edits: [...state.choices.edits, { at: nextTime(), change, target, ...more }] });
}

export function forgetEdit({ at }) {
  choose({ edits: state.choices.edits.filter((edit) => edit.at !== at) });
}

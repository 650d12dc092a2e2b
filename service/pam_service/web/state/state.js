// All that a person has brought, chosen and typed. Screens are drawn from it and hold nothing of
// their own, so it outlives redrawing, Back and a reload. Closing the tab ends it.
//
// The state never says what a bundle holds or lacks. The server's reports do.

import { stored } from "./storage.js";

const VERSION = 5;
const storage = stored("sessionStorage", "state");

export const newId = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

const fresh = (caller) => ({
  version: VERSION,
  caller,
  // Tabs that were opened from one another have one `family`. See `tabs.js`.
  family: newId(),
  // What was brought, and the number of the batch that new files join. See `items.js`.
  items: [],
  batch: 0,
  // The API's options for reading the items.
  options: { conversations: true, attachments: true, strip_ids: false },
  // The answers to the server's questions. See `answers.js`.
  answers: [],
  // The ids of the items to check, repair or merge.
  subject: [],
  choices: {
    // What is unticked. Memories go by their content's hash, since a merge may change their ids.
    memories: [],
    chats: [],
    platforms: [],
    files: [],
    since: "",
    until: "",
    redact: [],
    words: "",
    dropsUnsearched: false,
    // What is unticked and the bundle no longer has, as the person knows.
    settled: [],
    // What was added, reworded, retracted, restored and pinned. See `edits.js`.
    edits: [],
  },
  // Why the server refused an edit, by the job that it was tried on. See `work/editing.js`.
  refusals: {},
  // The ids of memories, by the ids that they had in a digest. See `work/model.js`.
  plainIds: {},
  // The jobs that were started, by name. See `work/slots.js`.
  slots: {},
  // Unsent text, open panels and page numbers, by name.
  drafts: {},
});

export const state = fresh(undefined);

/** Goes on from a state that another page has left. The files that it had chosen are lost. */
export function restore(earlier) {
  if (earlier?.version === VERSION) Object.assign(state, earlier, { batch: earlier.batch + 1 });
}

export function save() {
  storage.write(state);
}

export function reset(caller = state.caller) {
  Object.assign(state, fresh(caller));
  save();
}

export function draft(name, value) {
  state.drafts[name] = value;
  save();
}

restore(storage.read());

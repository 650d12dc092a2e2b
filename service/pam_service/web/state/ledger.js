// What this browser has left on the server, so that it can be erased after the tab is closed.
// It holds ids and no names. A job's id opens its result, so it stays out of the address bar and
// the history.
//
// An entry is `{job}` or `{upload, mark, readBy}`, with a `caller`, and may have:
// - `holders`: the open pages that use the job.
// - `isUnwanted`: it is to be erased, by whichever tab gets to it.
// - `isKept`: the person opened the job from the server, so only they erase it.

import { newId, state } from "./state.js";
import { stored } from "./storage.js";

const storage = stored("localStorage", "ledger");
const all = () => storage.read() ?? [];

/** A duplicated tab has a copy of the state, so a holder is one loading of the page. */
export const PAGE = newId();

export const ledger = {
  get entries() {
    return all().filter((entry) => entry.caller === state.caller);
  },
  add(entry) {
    storage.write([{ ...entry, caller: state.caller }, ...all()]);
  },
  /** `changesFor` gives the fields to change in an entry, if any. */
  change(changesFor) {
    const entries = all().map((entry) => ({ ...entry, ...changesFor(entry) }));
    if (entries.length > 0) storage.write(entries);
  },
  remove(id) {
    const others = all().filter(({ job, upload }) => id !== (job ?? upload));
    storage.write(others.length > 0 ? others : null);
  },
  /** The jobs of a page that has gone stay on the server, where they can be opened again. */
  forgetHolder(page) {
    this.change(({ holders }) => holders && { holders: holders.filter((each) => each !== page) });
  },
};

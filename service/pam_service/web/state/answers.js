// The person's answers to the server's questions. An answer is `{items, options}`, and holds only
// for the items that the question was about, so it never reaches someone else's files.

import { idsOf } from "./items.js";
import { save, state } from "./state.js";

export function answer(items, options) {
  state.answers.push({ items: idsOf(items), options });
  save();
}

/** Gives the options for a request that unites `items`. */
export function answersFor(items) {
  const ids = idsOf(items);
  const applying = state.answers.filter((each) => each.items.every((id) => ids.includes(id)));
  const given = (name, isSettled) =>
    applying.findLast((each) => each.options[name] && isSettled(each))?.options[name];
  const added = (each) => items.filter((item) => !each.items.includes(item.id));
  const isText = (item) => ["text", "answer"].includes(item.kind);
  return {
    // An account is picked for an export, whatever is added to that.
    account: applying.flatMap((each) => each.options.account ?? []).join(",") || undefined,
    // Anything further may be another person's, and a further bundle may have had other words hidden.
    owner_id: given("owner_id", (each) => added(each).length === 0),
    redact_words: given("redact_words", (each) => added(each).every(isText)),
  };
}

// The person's answers to the server's questions. An answer is `{items, options}`, and holds only
// for the items that the question was about, so it never reaches someone else's files.

import { Problem } from "../api/problem.js";
import { idsOf } from "./items.js";
import { save, state } from "./state.js";

/** With `showsRest`, the person accepts that other words which they once hid may show again. */
export function answer(items, options, showsRest = false) {
  state.answers.push({ items: idsOf(items), options, showsRest });
  save();
}

const isAbout = (items) => (each) => each.items.every((id) => idsOf(items).includes(id));

/** A further bundle may have had other words hidden, so only pasted text can join unasked. */
export function wordsAnswerFor(items) {
  const isCovered = (each) =>
    items.every(({ id, kind }) => each.items.includes(id) || ["text", "answer"].includes(kind));
  const applying = state.answers.filter(isAbout(items));
  return applying.findLast((each) => each.options.redact_words && isCovered(each));
}

/** Gives the options for a request that unites `items`. */
export function answersFor(items) {
  const applying = state.answers.filter(isAbout(items));
  // Anything further may be another person's.
  const settled = applying.filter((each) => each.items.length === items.length);
  return {
    // An account is picked for an export, whatever is added to that.
    account: applying.flatMap((each) => each.options.account ?? []).join(",") || undefined,
    owner_id: settled.findLast((each) => each.options.owner_id)?.options.owner_id,
    redact_words: wordsAnswerFor(items)?.options.redact_words,
  };
}

export const undoesHiding = (report) => "not-redacted" in report.counts;

/** A mistyped or forgotten word brings back what an archive had hidden, so it is asked for again. */
export function requireHidden(report, items) {
  if (!undoesHiding(report) || wordsAnswerFor(items)?.showsRest) return;
  throw new Problem({ code: "redaction-words-needed", united: items, isRepeated: true });
}

// What to replace wherever it stands, and what the server found of each.

import { search } from "../api/contents.js";
import { wordsAnswerFor } from "../state/answers.js";
import { choose, hidingOptions } from "../state/choices.js";
import { state } from "../state/state.js";
import { count, listed } from "../words.js";
import { chosenBundle } from "../work/choosing.js";
import { sweep } from "../work/sweeping.js";
import { disclosure, field, fill, h, link, name, quiet, tickBox } from "./dom.js";
import { explanation } from "./explanations.js";
import { snippet } from "./hits.js";
import { prose } from "./prose.js";

const TYPING_MILLISECONDS = 700;
const MOST_PASSAGES = 10;
const KINDS = {
  emails: "E-mail addresses",
  phones: "Phone numbers",
  cards: "Card numbers",
  secrets: "Passwords and keys",
};

/** Gives `{label, amount, word}` for each kind and each word that the filter was asked to hide. */
export function matchesIn(hidden) {
  if (!hidden || !hidingOptions()) return [];
  const { redact, redact_words: words } = hidingOptions();
  return [
    ...redact.map((kind) => ({ label: KINDS[kind], amount: hidden.redacted[kind] ?? 0 })),
    ...words.map((word, at) => ({
      label: `“${word}”`,
      amount: hidden.word_counts[at],
      word,
    })),
  ];
}

/** `onCounted` is told whether anything is hidden. */
export function redactionForm(contents, onCounted, watcher) {
  const results = h("div", { role: "status", class: "matches" });
  let counting = new AbortController();

  function change(changes) {
    choose(changes);
    countSoon(TYPING_MILLISECONDS);
  }

  function countSoon(delay) {
    counting.abort();
    counting = new AbortController();
    const signal = AbortSignal.any([counting.signal, watcher.signal]);
    const isAsked = hidingOptions() !== null;
    onCounted(false);
    fill(results, isAsked && quiet("Looking for them…"));
    if (isAsked) setTimeout(() => signal.aborted || countMatches(signal), delay);
  }

  async function countMatches(signal) {
    try {
      const { hidden, job, plainJob } = await chosenBundle(contents, { signal, tell() {} });
      signal.throwIfAborted();
      const matches = matchesIn(hidden);
      const isHiding = matches.some(({ amount }) => amount > 0);
      fill(
        results,
        h("ul", { class: "rows" }, matches.map((match) => matchRow(match, plainJob, signal))),
        isHiding && passages("See how it reads afterwards", job, "REDACTED", null, signal),
      );
      onCounted(isHiding);
    } catch (error) {
      if (signal.aborted) return;
      const { heading, advice } = explanation(error);
      fill(results, h("p", { class: "refusal" }, `${heading}. `, prose(advice)));
    } finally {
      sweep().catch(() => {});
    }
  }

  const box = ([kind, label]) =>
    tickBox(label, state.choices.redact.includes(kind), (isTicked) => {
      const isWanted = (each) => (each === kind ? isTicked : state.choices.redact.includes(each));
      change({ redact: Object.keys(KINDS).filter(isWanted) });
    });
  const words = h("textarea", {
    rows: 4,
    spellcheck: "false",
    oninput: () => change({ words: words.value }),
  });
  words.value = state.choices.words;
  countSoon(0);
  const answered = wordsAnswerFor(state.items)?.options.redact_words ?? [];
  return h(
    "div",
    { class: "stack" },
    quiet(
      "These are replaced by a mark in all that you take: memories, chats, titles and text files. Here you still see the originals.",
    ),
    answered.length > 0 &&
      h(
        "p",
        {},
        ["Hidden already: ", name(listed(answered.map((word) => `“${word}”`))), ". "],
        ["To change that, choose “Ask me again” under ", link("Bring", ""), "."],
      ),
    h(
      "fieldset",
      {},
      h("legend", {}, "Hide wherever they are found"),
      Object.entries(KINDS).map(box),
    ),
    field("Names and other words to hide, separated by commas or lines", words),
    results,
    tickBox(
      "If anything is to be hidden, leave out pictures, PDFs and other files that cannot be searched",
      state.choices.dropsUnsearched,
      (dropsUnsearched) => choose({ dropsUnsearched }),
    ),
    quiet("Details are found by their form, so an unusual one can be missed."),
  );
}

function matchRow({ label, amount, word }, job, signal) {
  const found =
    amount > 0
      ? h("span", {}, `hidden in ${count(amount, "places")}`)
      : h("span", { class: word ? "caution" : "quiet" }, "not found");
  return h(
    "li",
    {},
    name(label),
    " ",
    found,
    word && amount > 0 && passages("See where", job, word, amount, signal),
  );
}

/** Search finds whole words. Hiding also reaches into longer ones, ids and the names of files. */
function passages(label, job, words, amount, signal) {
  const asked = { query: `"${words.replaceAll('"', " ")}"`, match: "all", limit: MOST_PASSAGES };
  const source = (hit) => (hit.kind === "memory" ? "A memory" : hit.title || "Untitled chat");

  async function list() {
    try {
      const { hits, total } = await search(job, asked, signal);
      const marked = hits.reduce((sum, hit) => sum + hit.marks.length, 0);
      const rest =
        total > hits.length
          ? `And ${count(total - hits.length, "more messages")}.`
          : marked < amount && "It is also hidden elsewhere, such as in titles or longer words.";
      return h(
        "ul",
        { class: "passages" },
        hits.map((hit) => h("li", {}, h("small", {}, name(source(hit))), snippet(hit))),
        rest && h("li", {}, quiet(rest)),
      );
    } catch (error) {
      return signal.aborted ? "" : h("p", { class: "refusal" }, `${explanation(error).heading}.`);
    }
  }
  return disclosure(label, list, { class: "more" });
}

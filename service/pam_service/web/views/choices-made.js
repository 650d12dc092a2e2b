// What the person's choices did, and where something that they removed is still to be found.

import { redraw } from "../navigation.js";
import { undoesHiding } from "../state/answers.js";
import { choose, keptOf, setTicked, straysOf } from "../state/choices.js";
import { save, state } from "../state/state.js";
import { amounts, count, listed, number, singular } from "../words.js";
import { filesIn } from "./attachment.js";
import { titleOf } from "./chat-link.js";
import { button, h, link, name } from "./dom.js";
import { line, someOf } from "./losses.js";
import { unreachedLines } from "./reading-account.js";
import { matchesIn } from "./redaction.js";

export function choicesSentence({ keeping, hidden, withoutUnsearched }) {
  const steps = [...keeping, hidden, withoutUnsearched].filter(Boolean);
  const total = (kind) => steps.reduce((sum, { removed }) => sum + (removed[kind] ?? 0), 0);
  const kinds = ["memories", "conversations", "attachments"];
  const removed = amounts(Object.fromEntries(kinds.map((kind) => [kind, total(kind)])));
  const found = matchesIn(hidden)
    .filter(({ amount }) => amount > 0)
    .map(({ label, amount, word }) => {
      return `${word ? label : label.toLowerCase()} (${number(amount)})`;
    });
  return [
    removed && ` You left out ${removed}.`,
    steps.some(({ reasons }) => reasons.some(({ kind }) => kind === "signatures")) &&
      " The signature no longer holds, and was removed.",
    found.length > 0 && ` Hidden: ${listed(found)}.`,
  ].filter(Boolean);
}

/** Opens to what the person has unticked, or left out by its date or platform. */
export function leftOutList(contents, { hidden, hiddenJob, withoutUnsearched, signal }) {
  const kept = new Set(Object.values(keptOf(contents)).flat());
  const gone = (kind) => contents[kind].filter((each) => !kept.has(each));
  const unsearched = withoutUnsearched ? hidden.unsearched_attachments : [];
  const files = (paths, job) => paths.map((path) => () => filesIn(job, signal)(path));
  const entries = [
    ...gone("memories").map((memory) => () => name(memory.content)),
    ...gone("chats").map((chat) => () => ["The chat ", h("q", {}, titleOf(chat))]),
    ...files(state.choices.files, contents.job),
    ...files(unsearched.filter((path) => !withoutUnsearched.unknown.includes(path)), hiddenJob),
  ];
  return entries.length > 0 && someOf(entries, (draw) => draw(), "See what you left out");
}

/** Gives list items, about those of "memories", "chats" and "files" that are `taken`. */
export function privacyLines(contents, chosen, taken = ["memories", "chats", "files"]) {
  const { keeping, hidden } = chosen;
  const ticked = keptOf(contents);
  // A merge applies what an archive had left out, and reports on that as a filter does.
  const sections = [...keeping, ...contents.reports.map((report) => report.merge)];
  const listedIn = (field, kind) => {
    const ids = new Set(sections.flatMap((section) => section?.[field] ?? []));
    return ticked[kind].filter(({ id }) => ids.has(id));
  };
  const chats = listedIn("conversations_with_dropped_words", "chats");
  const memoryOffer = (field, leadFor, isMeant = () => true) => {
    const memories = listedIn(field, "memories").filter(isMeant);
    return untickOffer(
      leadFor(count(memories.length, "memories")),
      "memories",
      memories.map((memory) => memory.content_hash),
      someOf(memories, (memory) => name(memory.content)),
    );
  };
  // ChatGPT repeats its whole list in every chat, which makes no such chat a memory's source.
  const tickedIds = new Set(ticked.chats.map(({ id }) => id));
  const isFromGone = ({ provenance, metadata }) =>
    metadata?.evidence || !tickedIds.has(provenance.conversation_ref);
  const hasLostChats = keeping.some(({ removed }) => removed.conversations > 0);
  const loose = hasLostChats ? keeping.at(-1).unlinked_attachments : [];
  const unknown = keeping.flatMap((section) => section.unknown);
  const about = {
    memories: [
      strayLine(contents, "memories", "review"),
      memoryOffer(
        "memories_with_dropped_words",
        (some) => `What you left out is still said in ${some}.`,
      ),
      memoryOffer(
        "memories_of_removed_conversations",
        (some) => `You kept ${some} from chats that you left out.`,
        isFromGone,
      ),
    ],
    chats: [
      strayLine(contents, "chats", "review/chats"),
      untickOffer(
        `What you left out is still in your own messages, in ${count(chats.length, "chats")}.`,
        "chats",
        chats.map((chat) => chat.id),
        someOf(chats, titleOf),
      ),
    ],
    files: [
      ...unreachedLines(state.items),
      unsearchedLine(chosen),
      untickOffer(
        `No chat refers to ${count(loose.length, "files")}, which may belong to one that you left out.`,
        "files",
        loose,
        someOf(loose, filesIn(contents.job, chosen.signal)),
      ),
    ],
  };
  return [
    contents.reports.some(undoesHiding) && unhiddenLine(),
    unmatchedLine(hidden),
    ...taken.flatMap((kind) => about[kind] ?? []),
    unknown.length > 0 &&
      line(
        "Some of what you unticked was not found, and may be kept under another name.",
        someOf(unknown, name),
      ),
  ].filter(Boolean);
}

function unhiddenLine() {
  function askAgain() {
    for (const answer of state.answers) answer.showsRest = false;
    save();
    redraw();
  }
  const lead = "Words that you hid before may show again.";
  return line(lead, button("Give them again", askAgain, "link"));
}

function unmatchedLine(hidden) {
  const words = matchesIn(hidden).filter(({ amount, word }) => word && amount === 0);
  return (
    words.length > 0 &&
    line(
      ["Nothing was hidden for ", name(listed(words.map(({ label }) => label))), "."],
      "It was not found in what you kept. ",
      link("Check the spelling", "review/hide"),
    )
  );
}

/** A picture that is a part of its message's text can go only with its chat, and is `unknown`. */
function unsearchedLine({ hidden, hiddenJob, withoutUnsearched, signal }) {
  const files = withoutUnsearched?.unknown ?? hidden?.unsearched_attachments ?? [];
  function leaveOut() {
    choose({ dropsUnsearched: true });
    redraw();
  }
  return (
    files.length > 0 &&
    line(
      `Details cannot be hidden in pictures, PDFs and the like. You kept ${count(files.length, "such files")}.`,
      withoutUnsearched
        ? "Each is a part of a message, and goes only with its chat."
        : button(offerLabel(files, "files"), leaveOut, "link"),
      someOf(files, filesIn(hiddenJob, signal)),
    )
  );
}

const offerLabel = ({ length }, kind) =>
  `Leave ${length === 1 ? `that ${singular(kind)}` : `those ${kind}`} out too`;

function untickOffer(lead, kind, keys, list) {
  function untick() {
    setTicked(kind, keys, false);
    redraw();
  }
  if (keys.length === 0) return null;
  return line(lead, button(offerLabel(keys, kind), untick, "link"), list);
}

function strayLine(contents, kind, address) {
  const strays = straysOf(contents)[kind];
  if (strays.length === 0) return null;
  function settle() {
    choose({ settled: [...state.choices.settled, ...strays] });
    redraw();
  }
  return line(
    `Your files changed after you unticked ${count(strays.length, kind)}.`,
    "Another copy may be among the ticked ones. ",
    link(`Look at the ${kind}`, address),
    " ",
    button("I have looked", settle, "link"),
  );
}

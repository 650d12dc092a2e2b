// The frame of every destination's screen.

import { isCurrent } from "../api/contents.js";
import { keptOf } from "../state/choices.js";
import { bundleOffer } from "./bundle.js";
import { chatLink, titleOf } from "./chat-link.js";
import { privacyLines } from "./choices-made.js";
import { h, link, name, quiet } from "./dom.js";
import { lossList } from "./losses.js";
import { prose } from "./prose.js";
import { readingAccount } from "./reading-account.js";
import { verdictCard } from "./verdict.js";

// The reasons for which a destination gets no retired memory, as it should not.
const RETIRED = /^(superseded|archived|retracted|no longer valid|not yet valid)$/;
// Such a file was unticked, or its loss is told under Review.
const ABSENT = /does not have (them|the file)$/;

/** Gives a destination's reasons as `lossLines` takes them, each with what it opens to. */
export function reasonsOf({ skip_reasons: reasons = [], skipped_in: chatIds = {} }, contents) {
  const { true: retired = [], false: others = [] } = Object.groupBy(reasons, ({ reason }) =>
    RETIRED.test(reason),
  );
  const chatsById = new Map(contents.chats.map((chat) => [chat.id, chat]));
  const withChats = (each, at) => {
    // Reasons with the same words share a line, which lists the chats once.
    const isFirst = others.findIndex(({ reason }) => reason === each.reason) === at;
    const ids = (isFirst && chatIds[each.reason]) || [];
    const things = ids.flatMap((id) => chatsById.get(id) ?? []);
    const draw = (chat) => ["In ", chatLink(titleOf(chat), chat.id, {})];
    const isHarmless = ABSENT.test(each.reason) || undefined;
    return { ...each, things, total: things.length, draw, isHarmless };
  };
  return [
    ...others.map(withChats),
    {
      kind: "memories",
      reason: "they are retired",
      count: retired.reduce((sum, each) => sum + each.count, 0),
      things: keptOf(contents).memories.filter((memory) => !isCurrent(memory)),
      draw: (memory) => name(memory.content),
    },
  ];
}

export async function destinationView(destination, ...children) {
  const { contents, chosen, taken, caution, tone, ...verdict } = destination;
  const cautions = [caution, ...privacyLines(contents, chosen, taken)].filter(Boolean);
  const hasLosses = (await readingAccount(contents)).losses.length > 0;
  return h(
    "div",
    {},
    h("p", { class: "back" }, link("‹ All destinations", "take")),
    verdictCard(
      { ...verdict, tone: cautions.length > 0 || hasLosses ? "warn" : tone },
      lossList("Before you pass this on", cautions, { showsAll: true }),
      hasLosses &&
        h(
          "p",
          { class: "caution" },
          "Not everything in your files came over as it was. ",
          link("See what", "review"),
        ),
      children,
    ),
    bundleOffer(chosen),
  );
}

export function steps(howToImport, caveat) {
  return h(
    "section",
    { class: "steps stack tight" },
    h("h2", {}, "How to import it"),
    h("p", {}, prose(howToImport)),
    caveat && quiet(caveat),
  );
}

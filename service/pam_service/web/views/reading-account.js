// What reading the items lost, or could not do as it was asked.

import { state } from "../state/state.js";
import { count, listed, nameList } from "../words.js";
import { name } from "./dom.js";
import { line, lossLines } from "./losses.js";
import { prose } from "./prose.js";
import { refusedLines, unmadeLine } from "./refusals.js";

/** Resolves to the list items for real `losses`, and for `notes` that need no attention. */
export async function readingAccount(contents) {
  const { chatsWithoutFile, reports, unmade, memories, chats } = contents;
  const ofModel = state.items.flatMap((item) => item.report ?? []);
  const all = [...reports, ...ofModel];
  const extractions = all.flatMap((report) => report.extraction ?? []);
  const refused = extractions.flatMap((extraction) => refusedLines(extraction, memories));
  const { losses, notes } = await lossLines(all, { chats, more: refused });
  const setAside = state.items
    .filter((item) => item.isSetAside)
    .map((item) => line(["Nothing was taken from ", name(item.name), "."], prose(item.fault)));
  const onlyListed =
    chatsWithoutFile > 0 &&
    line(
      `The messages of ${count(chatsWithoutFile, "chats")} are not in your files.`,
      "A memory file only lists its chats. Bring the whole bundle, as a ZIP or a folder, in its place.",
    );
  const lines = [...unmade.map(unmadeLine), ...setAside, onlyListed, ...losses];
  return { losses: lines.filter(Boolean), notes };
}

/** Chats and attached files are taken out of exports only. */
export function unreachedLines(items, { withChats = false } = {}) {
  const { attachments, conversations } = state.options;
  const wishes = [
    !attachments && "attached files",
    withChats && !conversations && "chats",
  ].filter(Boolean);
  const pam = items.filter((item) => item.job || item.kind === "pam");
  if (wishes.length === 0 || pam.length === 0) return [];
  return [
    line(
      [`Any ${listed(wishes)} in `, name(nameList(pam)), " are still there."],
      "They can be left out of exports, but not of what is PAM already.",
    ),
  ];
}

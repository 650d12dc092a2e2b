// Step 3: where are you going?

import { exporters, targets } from "../api/catalogues.js";
import { isCurrent } from "../api/contents.js";
import { keptOf } from "../state/choices.js";
import { bundleOffer } from "../views/bundle.js";
import { choicesSentence, leftOutList, privacyLines } from "../views/choices-made.js";
import { h, link, quiet, section } from "../views/dom.js";
import { lossList } from "../views/losses.js";
import { readingAccount } from "../views/reading-account.js";
import { amounts } from "../words.js";
import { chosenBundle } from "../work/choosing.js";
import { withContents } from "./with-contents.js";

// These are requests to an assistant, which belong under Review, and the copy for someone else.
const NO_APPS = ["digest", "cleanup", "pam"];
// What each destination is for, in a few words.
const PURPOSES = {
  markdown: "Memories and chats, for Obsidian or any editor",
  "open-webui": "Chats",
  librechat: "Chats",
  chatgpt: "Chats, for Gemini and other tools that read it",
  jsonl: "Chats, for your own programs",
  "mcp-memory": "Memories",
  "memory-list": "Memories, for mem0 or your own programs",
};

export const takeScreen = withContents(async (contents, watcher) => {
  const chosen = await chosenBundle(contents, watcher);
  const all = { memories: contents.memories.length, conversations: contents.chats.length };
  const { conversations, memories: withRetired } = (chosen.hidden ?? chosen.keeping.at(-1))?.kept ?? all;
  const memories = withRetired - keptOf(contents).memories.filter((each) => !isCurrent(each)).length;
  const held = amounts({ memories, conversations });
  const card = (address, title, purpose) =>
    h("li", {}, link([h("strong", {}, title), purpose && h("small", {}, purpose)], address));
  const cards = (list) => h("ul", { class: "destinations" }, list);
  const files = (await exporters()).filter(({ to }) => !NO_APPS.includes(to));
  return h(
    "div",
    {},
    h("h1", { class: "headline" }, "Where are you going?"),
    h(
      "p",
      { class: "lead" },
      held ? `You are taking ${held}.` : "You have kept no memories or chats.",
      choicesSentence(chosen),
      " ",
      (await readingAccount(contents)).losses.length > 0
        ? link("See what did not come over, or change your choices", "review")
        : link("Change your choices", "review"),
    ),
    leftOutList(contents, chosen),
    lossList("Before you pass this on", privacyLines(contents, chosen), { showsAll: true }),
    section(
      "To an assistant",
      memories > 0
        ? quiet("It gets your memories, as a text to paste.")
        : quiet(
            "It gets memories as a text to paste, and you have ",
            contents.memories.some(isCurrent)
              ? ["unticked them all. ", link("Tick some", "review")]
              : ["none yet. ", link("Get some", "review")],
          ),
      cards((await targets()).map(({ target, name }) => card(`text/${target}`, name))),
    ),
    section(
      "To an app or your notes",
      quiet("It gets a file to import."),
      cards(files.map(({ to, name, result }) => card(`file/${to}`, name, PURPOSES[to] ?? result))),
    ),
    section(
      "To someone else",
      quiet("They get a PAM bundle that tells nothing of what you left out, and has no account ids."),
      cards(card("file/pam", "A copy to hand on", "Chats and current memories")),
    ),
    bundleOffer(chosen, "primary"),
  );
});

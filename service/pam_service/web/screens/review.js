// Step 2: what was read and what was not, and choosing what to keep.

import { capabilities, platformNames } from "../api/catalogues.js";
import { isCurrent } from "../api/contents.js";
import { currentAddress, redirect } from "../navigation.js";
import { keptOf } from "../state/choices.js";
import { idsOf } from "../state/items.js";
import { draft, state } from "../state/state.js";
import { chatList } from "../views/chats.js";
import { fill, h, link, quiet, section } from "../views/dom.js";
import { lossList, noteList, providerGaps } from "../views/losses.js";
import { memoryList } from "../views/memories.js";
import { hasNews, newsSummary } from "../views/news.js";
import { panel, shortcut } from "../views/panel.js";
import { readingAccount, unreachedLines } from "../views/reading-account.js";
import { redactionForm } from "../views/redaction.js";
import { verdictCard } from "../views/verdict.js";
import { waysToMemories } from "../views/ways-to-memories.js";
import { amounts, count, nameList, number } from "../words.js";
import { askModel } from "../work/model.js";
import { withContents } from "./with-contents.js";

const FEW_MEMORIES = 5;

export const reviewScreen = withContents(async (contents, watcher, tab = "") => {
  const { memories, chats } = contents;
  const platformName = await platformNames();
  const tally = h("p", { role: "status" });
  const onChange = (isHiding = false) =>
    fill(tally, tallyOf(contents), isHiding && ", with details hidden");
  const tabs = {
    "": {
      label: "Memories",
      amount: memories.filter(isCurrent).length,
      draw: () => memoriesTab(contents, platformName, onChange, watcher),
    },
    chats: {
      label: "Chats",
      amount: chats.length,
      draw: () => chatList(contents, platformName, onChange, watcher),
    },
    hide: { label: "Private details", draw: () => redactionForm(contents, onChange, watcher) },
  };
  if (!Object.hasOwn(tabs, tab)) return redirect("review");
  const unmade = contents.unmade.at(-1)?.at;
  if (unmade > (state.drafts["unmade edit"] ?? 0)) {
    draft("unmade edit", unmade);
    return redirect(currentAddress(), "A change of yours could not be made. The reason is below.");
  }
  const tabLink = ([name, { label, amount }]) =>
    h(
      "a",
      {
        href: name ? `#/review/${name}` : "#/review",
        id: `tab-${name}`,
        "aria-current": name === tab && "page",
      },
      label,
      amount !== undefined && [" ", h("small", {}, number(amount))],
    );
  onChange();
  const notice = noticeOf(contents);
  return h(
    "div",
    { "data-title": "Review" },
    notice && h("p", { class: "notice", role: "alert" }, notice),
    await account(contents),
    h("nav", { class: "tabs", "aria-label": "What to review" }, Object.entries(tabs).map(tabLink)),
    await tabs[tab].draw(),
    h("div", { class: "next-bar" }, tally, link("Next: Take", "take", "button primary")),
  );
});

/** What the latest addition has brought, said once. */
function noticeOf({ memories, chats, news }) {
  const before = state.drafts.seen;
  const now = {
    items: idsOf(state.items),
    memories: memories.length,
    retired: memories.filter((memory) => !isCurrent(memory)).length,
    chats: chats.length,
    messages: chats.reduce((sum, chat) => sum + (chat.length ?? 0), 0),
  };
  draft("seen", now);
  if (!before || now.items.every((id) => before.items.includes(id))) return null;
  // What a newer export has brought stands in the account below.
  const added = state.items.filter(({ id }) => !before.items.includes(id));
  if (hasNews(news) && added.some((item) => !item.text)) return null;
  // After a replacement, the difference is not what was added.
  if (!before.items.every((id) => now.items.includes(id))) return null;
  const kinds = ["memories", "chats", "messages"];
  const gain = amounts(Object.fromEntries(kinds.map((kind) => [kind, now[kind] - before[kind]])));
  const retired = amounts({ memories: now.retired - before.retired });
  const deeds = [gain && `added ${gain}`, retired && `retired ${retired}`].filter(Boolean);
  return `That ${deeds.join(", and ") || "added no new memory, chat or message"}.`;
}

async function account(contents) {
  const { memories, chats } = contents;
  const { losses, notes } = await readingAccount(contents);
  const lines = [...unreachedLines(state.items), ...losses];
  const held = amounts({ memories: memories.filter(isCurrent).length, chats: chats.length });
  return verdictCard(
    {
      tone: lines.length > 0 || !held ? "warn" : "good",
      heading: held ? `You brought ${held}` : "There are no memories or chats in this",
      names: nameList(state.items),
    },
    newsSummary(contents),
    lossList("Not everything came over as it was", lines),
    noteList(notes),
    await providerGaps(contents.reports),
  );
}

async function memoriesTab(contents, platformName, onChange, watcher) {
  const { length } = contents.memories.filter(isCurrent);
  const ways = waysToMemories(contents, (await capabilities()).model, watcher);
  const onward = length >= FEW_MEMORIES && shortcut("ways", "Find more, or tidy up");
  const list = memoryList(contents, platformName, onChange, onward);
  if (onward) {
    const more = panel("ways", "Find more memories, or tidy them up", ways);
    return [list, section("Is something missing or out of date?", more)];
  }
  return [
    list,
    section(
      length === 0 ? "No memories yet" : "That is not many memories",
      quiet(
        "That is usual: most exports leave out what the assistant remembers. Here is how to get it.",
      ),
      ways,
    ),
  ];
}

function tallyOf(contents) {
  const kept = keptOf(contents);
  const part = (kind) => {
    const counted = (list) => (kind === "memories" ? list.filter(isCurrent) : list).length;
    const [some, all] = [counted(kept[kind]), counted(contents[kind])];
    return all > 0 && (some < all ? `${number(some)} of ${count(all, kind)}` : count(all, kind));
  };
  const parts = ["memories", "chats"].map(part).filter(Boolean).join(" and ");
  return `Keeping ${parts || "nothing"}`;
}

export const modelScreen = withContents(async (contents, watcher) => {
  const fruitless = await askModel(contents, watcher);
  const notice = fruitless?.warnings.length > 0
    ? "The model found no new memory, and did not answer for all of your chats. You can ask it again."
    : fruitless && "The model found no new memory.";
  return redirect("review", notice);
});

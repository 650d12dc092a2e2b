// The chats, by date and platform, as a list to untick.

import {
  chatsInRange,
  choose,
  isPeriodReversed,
  keptOf,
  setTicked,
  untickedOf,
} from "../state/choices.js";
import { draft, state } from "../state/state.js";
import { count, month, number } from "../words.js";
import { chatRow } from "./chat-row.js";
import { button, field, fill, h, link, quiet, tickBox } from "./dom.js";
import { shownOf } from "./news.js";
import { pagedList } from "./pager.js";
import { searchPanel } from "./search.js";
import { timeline } from "./timeline.js";

export function chatList(contents, platformName, onChange, watcher) {
  const { chats, news } = contents;
  if (!state.options.conversations) {
    return quiet(
      "You chose to leave out all chats. You can change that under ",
      link("Bring", ""),
      ".",
    );
  }
  if (chats.length === 0)
    return quiet("There are no chats in what you brought. ", link("Bring more", ""));
  const chart = h("div", {});
  const outside = h("span", { class: "quiet", role: "status" });
  const list = pagedList("chat page", rows);
  let inRange = [];

  function changed() {
    fill(chart, timeline(chats, keptOf(contents).chats, jumpTo));
    onChange();
  }

  function jumpTo({ began }) {
    const at = inRange.findIndex((chat) => chat.began <= began);
    if (at >= 0) list.turn(at);
  }

  function rows(page) {
    const unticked = untickedOf("chats");
    const row = (chat) =>
      chatRow(chat, {
        isTicked: !unticked.has(chat.id),
        place: page.indexOf(chat),
        platformName,
        onChange: changed,
        mark: news.chats.get(chat.id),
      });
    return [...Map.groupBy(page, (chat) => month(chat.began))].map(([title, group]) => [
      h("h2", { class: "month" }, title),
      h("ul", { class: "ticks" }, group.map(row)),
    ]);
  }

  function drawList() {
    const shown = shownOf(chats, news, "chats");
    inRange = chatsInRange(shown);
    const left = shown.length - inRange.length;
    fill(
      outside,
      shown.length === 0 && "No chat is new or was continued.",
      isPeriodReversed() && "The first date is after the second. ",
      left > 0 && `The dates and platforms leave out ${count(left, "chats")}.`,
    );
    list.show(inRange);
    changed();
  }

  function narrowed() {
    draft("chat page", 0);
    search.refresh();
  }

  function tickAll(isTicked) {
    setTicked(
      "chats",
      inRange.map((chat) => chat.id),
      isTicked,
    );
    drawList();
  }

  const browsing = h(
    "div",
    {},
    h(
      "p",
      { class: "bulk" },
      button("Tick all", () => tickAll(true), "link"),
      button("Untick all", () => tickAll(false), "link"),
      outside,
    ),
    list.element,
  );
  const onSearching = (isSearching) => {
    browsing.hidden = isSearching;
    drawList();
  };
  const search = searchPanel(contents, { platformName, onChange: changed, onSearching }, watcher);
  search.refresh();
  return h(
    "div",
    { class: "stack" },
    chart,
    h(
      "div",
      { class: "range" },
      dateField("Keep chats from", "since", narrowed),
      dateField("To", "until", narrowed),
      platformBoxes(chats, platformName, narrowed),
    ),
    quiet(
      "A chat that was active on any of these days is kept whole, with its older messages. ",
      "To keep a chat out of later updates too, untick it in the list.",
    ),
    search.element,
    browsing,
  );
}

function dateField(label, name, onChange) {
  function onchange({ target }) {
    choose({ [name]: target.value });
    onChange();
  }
  return field(
    label,
    h("input", { type: "date", max: "9999-12-31", value: state.choices[name], onchange }),
  );
}

function platformBoxes(chats, platformName, onChange) {
  const groups = [...Map.groupBy(chats, (chat) => chat.platform)];
  const unticked = untickedOf("platforms");
  if (groups.length === 1 && !unticked.has(groups[0][0])) return null;
  const box = ([platform, { length }]) =>
    tickBox(
      [platformName(platform), " ", h("small", {}, number(length))],
      !unticked.has(platform),
      (isTicked) => {
        setTicked("platforms", [platform], isTicked);
        onChange();
      },
    );
  return h("fieldset", { class: "platforms", "aria-label": "Platforms" }, groups.map(box));
}

// A chat in a list: its tick box, a link to it, and a few facts.

import { setTicked } from "../state/choices.js";
import { count, day } from "../words.js";
import { chatLink, titleOf } from "./chat-link.js";
import { h } from "./dom.js";
import { newsTag } from "./news.js";

/** `isTicked` is null for a chat that the dates or platforms leave out. */
export function chatRow(chat, { isTicked, place, platformName, onChange, message, mark }, ...more) {
  const onchange = ({ target }) => {
    setTicked("chats", [chat.id], target.checked);
    onChange();
  };
  const label = `Keep ${chat.title || "untitled chat"}`;
  const remarks = [
    platformName(chat.platform),
    day(chat.began),
    chat.length === 0 ? "no messages" : chat.length && count(chat.length, "messages"),
  ];
  return h(
    "li",
    { class: "chat-row" },
    h(
      "label",
      {},
      h("input", {
        type: "checkbox",
        checked: isTicked === true,
        disabled: isTicked === null,
        "aria-label": label,
        onchange,
      }),
    ),
    h(
      "div",
      {},
      chatLink(titleOf(chat), chat.id, { message, place }),
      h("small", {}, newsTag(mark), remarks.filter(Boolean).join(" · ")),
      more,
    ),
  );
}

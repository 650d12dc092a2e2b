// Marks what is new, continued or retired, and shows it alone.

import { redraw } from "../navigation.js";
import { draft, state } from "../state/state.js";
import { amounts } from "../words.js";
import { h, tickBox } from "./dom.js";

const TAGS = { new: "New", continued: "Continued", retired: "Newly retired", restored: "Restored" };

export const newsTag = (mark) => mark && h("span", { class: "tag good" }, TAGS[mark]);

export const hasNews = ({ memories, chats }) => memories.size + chats.size > 0;

/** `kind` is "memories" or "chats". */
export function shownOf(list, news, kind) {
  const isAlone = state.drafts["only news"] && hasNews(news);
  return isAlone ? list.filter(({ id }) => news[kind].has(id)) : list;
}

export function newsSummary({ news }) {
  if (!hasNews(news)) return null;
  const counts = ["memories", "chats"].flatMap((kind) => {
    const groups = Map.groupBy(news[kind].values(), (mark) => mark);
    return Object.keys(TAGS).map((mark) => [`${mark} ${kind}`, groups.get(mark)?.length]);
  });
  const box = tickBox("Show only these", state.drafts["only news"], (isTicked) => {
    draft("only news", isTicked);
    for (const list of ["memory", "retired", "chat"]) draft(`${list} page`, 0);
    redraw();
  });
  box.control.id = "only-news";
  return h(
    "div",
    { class: "news" },
    h("p", {}, h("strong", {}, "What has changed: "), amounts(Object.fromEntries(counts)), "."),
    box,
  );
}

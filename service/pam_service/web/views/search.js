// Searches the words of every chat, on the server.

import { isCurrent, search } from "../api/contents.js";
import { chatsInRange, setTicked, untickedOf } from "../state/choices.js";
import { draft, state } from "../state/state.js";
import { count } from "../words.js";
import { chatRow } from "./chat-row.js";
import { fill, h, link } from "./dom.js";
import { explanation } from "./explanations.js";
import { snippet } from "./hits.js";
import { focusTop, PAGE_SIZE, pager } from "./pager.js";
import { patientButton } from "./patient-button.js";

const MOST_HITS_AT_ONCE = 1000;
// Coming back from a chat finds its hit in place, without another request.
let last = null;

/** Gives `{element, refresh}`. `onSearching` is told whether hits stand in place of the list. */
export function searchPanel(contents, { platformName, onChange, onSearching }, { signal }) {
  const { job, chats, memories, news } = contents;
  const retired = new Set(memories.flatMap((memory) => (isCurrent(memory) ? [] : memory.id)));
  const chatsById = new Map(chats.map((chat) => [chat.id, chat]));
  const results = h("div", { tabindex: -1, class: "paged" });
  const status = h("p", { class: "quiet", role: "status" });
  const input = h("input", {
    type: "search",
    "aria-label": "Search the chats",
    placeholder: "Words or a question",
    spellcheck: "false",
    maxlength: 1000,
    value: state.drafts.search?.query,
    oninput: () => input.value || ask("", 0),
  });

  function ask(query, offset) {
    draft("search", { query, offset });
    return refresh();
  }

  async function refresh() {
    const asked = state.drafts.search;
    onSearching(Boolean(asked?.query));
    fill(results);
    if (!asked?.query) return fill(status);
    fill(status, "Searching…");
    try {
      if (last?.asked !== asked || last.job !== job) {
        const found = await search(job, { ...asked, by: "chat", limit: PAGE_SIZE }, signal);
        last = { asked, job, ...found };
      }
      if (asked === state.drafts.search) draw(last);
    } catch (error) {
      if (signal.aborted) return;
      const { heading, advice } = explanation(error);
      fill(status, `${heading}. ${advice}`);
    }
  }

  function draw({ asked: { query, offset }, hits, total }) {
    const [unticked, inRange] = [untickedOf("chats"), new Set(chatsInRange(chats))];
    // Such hits come first, and only they can be ticked all at once.
    const hasFull = offset > 0 || hits.some((hit) => hit.has_all_words);
    const rows = hits.map((hit, place) => {
      const chat = hit.kind === "message" && chatsById.get(hit.conversation_id);
      if (!chat) {
        const list = retired.has(hit.memory_id) ? "retired memories" : "memories";
        return h("li", { class: "about" }, "In your ", link(list, "review"), snippet(hit));
      }
      const isTicked = inRange.has(chat) ? !unticked.has(chat.id) : null;
      const remarks = [
        hit.count > 1 && `${count(hit.count, "messages")} match.`,
        hasFull && !hit.has_all_words && "Only some of the words match.",
        isTicked === null && "Left out by the dates or platforms.",
      ];
      const [message, mark] = [hit.message_id, news.chats.get(chat.id)];
      return chatRow(
        chat,
        { isTicked, place: `hit-${place}`, platformName, onChange, message, mark },
        snippet(hit),
        h("small", {}, remarks.filter(Boolean).join(" ")),
      );
    });
    const tickFound = (label, isTicked) =>
      patientButton(
        label,
        "One moment…",
        async () => {
          const ids = await chatsWithAll(job, query, signal);
          setTicked("chats", ids, isTicked);
          await refresh();
          fill(
            status,
            ids.length > 0
              ? `${isTicked ? "Ticked" : "Unticked"} ${count(ids.length, "chats")}. Looser matches stay as they were.`
              : "No message holds all these words exactly, so nothing changed. Try fewer words.",
          );
          results.focus();
        },
        "link",
      );
    const turn = (to) => ask(query, to).then(() => focusTop(results));
    const found = `${count(total, "results")}, the best first.`;
    if (total === 0) fill(status, "Nothing was found.");
    else fill(status, found, !hasFull && " None has all your words.");
    fill(
      results,
      total > 0 && [
        hasFull &&
          h(
            "p",
            { class: "bulk" },
            h("span", { class: "quiet" }, "Chats with exactly these words:"),
            tickFound("Tick them", true),
            tickFound("Untick them", false),
          ),
        h("ul", { class: "ticks" }, rows),
        pager(offset, total, turn),
      ],
    );
  }

  function onsubmit(event) {
    event.preventDefault();
    ask(input.value.trim(), 0);
  }

  const form = h(
    "form",
    { class: "search", role: "search", onsubmit },
    input,
    h("button", {}, "Search"),
  );
  return { element: h("div", { class: "stack tight" }, form, status, results), refresh };
}

/** A loose match may be about something else, and must never tick a private chat. */
async function chatsWithAll(job, query, signal) {
  const ids = [];
  for (let offset = 0, total = 1; offset < total; offset += MOST_HITS_AT_ONCE) {
    const asked = { query, match: "all", by: "chat", offset, limit: MOST_HITS_AT_ONCE };
    const page = await search(job, asked, signal);
    for (const hit of page.hits) if (hit.kind === "message") ids.push(hit.conversation_id);
    total = page.total;
  }
  return ids;
}

// Ways to get memories and to tidy them: a question, the digest or the operator's model, and the
// cleanup request.

import { digestPart, isCurrent } from "../api/contents.js";
import { go } from "../navigation.js";
import { draft, state } from "../state/state.js";
import { day } from "../words.js";
import { bundleToShow } from "../work/model.js";
import { firstNewDay } from "../work/news.js";
import { copyable } from "./copying.js";
import { actions, button, field, fill, h, quiet } from "./dom.js";
import { pasteForm, question } from "./paste-form.js";
import { patientButton } from "./patient-button.js";

const SINCE = "digest since";
const REQUESTS = {
  digest: {
    request: "the digest",
    label: "Check and add these memories",
    ifEmpty: "The ticked chats hold no messages of yours from these days.",
  },
  cleanup: {
    request: "the cleanup request",
    label: "Check and tidy up",
    ifEmpty: "No memories are ticked.",
  },
};

export function waysToMemories(contents, model, watcher) {
  const way = (title, ...content) =>
    h("section", { class: "way stack tight" }, h("h3", {}, title), content);
  const [digest, cleanup] = ["digest", "cleanup"].map((to) => exchange(to, contents, watcher));
  return h(
    "div",
    { class: "stack ways" },
    way(
      "Ask your old assistant what it remembers",
      quiet("Put this to it in a new chat, and paste its answer below."),
      question(),
      pasteForm({ label: "Preview these memories", onDone: () => go("review") }),
    ),
    contents.chats.length > 0 &&
      way(
        "Have memories found in your chats",
        sinceField(contents, digest.close),
        model && [
          quiet(
            `This service can send your memories and your own messages to ${model}. What you have unticked or hidden is removed first.`,
          ),
          actions(button("Find memories in my chats", () => go("model"), "primary")),
        ],
        quiet(
          model && "Or use any assistant. ",
          "The digest holds a request, your memories, and your own messages from the ticked chats, shortened. ",
          "Give it to an assistant that you trust with them, and paste its answer below.",
        ),
        digest.elements,
      ),
    contents.memories.filter(isCurrent).length > 1 &&
      way(
        "Have repeats and outdated memories retired",
        quiet(
          "The cleanup request holds your memories and no chats. Give it to an assistant, and paste its answer below. ",
          "You can restore whatever it retires.",
        ),
        cleanup.elements,
      ),
  );
}

function sinceField(contents, onChange) {
  const first = firstNewDay(contents);
  const input = h("input", { type: "date", max: "9999-12-31", value: state.drafts[SINCE] });

  function set(value) {
    draft(SINCE, value);
    draft("digest part", 1);
    onChange();
  }

  input.onchange = () => set(input.value);
  return h(
    "div",
    { class: "range" },
    field("Messages from", input),
    first
      ? button(
          `Start at ${day(new Date(`${first}T12:00`))}, which covers all that is new`,
          () => set((input.value = first)),
          "link",
        )
      : h("small", {}, "Optional. For an update, give the day of your previous export."),
  );
}

/** A request to copy, and the box for its answer. `close` puts an outdated request away. */
function exchange(to, contents, watcher) {
  const { request, label, ifEmpty } = REQUESTS[to];
  const element = h("div", { class: "stack tight", tabindex: -1 });
  const opener = (words, part) => patientButton(words, "Preparing…", () => open(part));
  const close = () =>
    fill(element, actions(opener(`Show ${request}`, state.drafts[`${to} part`] ?? 1)));

  async function open(part) {
    const job = await bundleToShow(contents, watcher);
    const since = (to === "digest" && state.drafts[SINCE]) || undefined;
    const get = () => digestPart(job, { to, part, since }, watcher.signal);
    const { text, parts } = await get().catch((error) => {
      // With fewer chats ticked, there may be fewer parts.
      if (part === 1 || error.code !== "not-found") throw error;
      part = 1;
      return get();
    });
    draft(`${to} part`, part);
    const fileName = `${to}-${String(part).padStart(3, "0")}.txt`;
    fill(
      element,
      parts > 1 &&
        h(
          "p",
          {},
          h("strong", {}, `Part ${part} of ${parts}.`),
          " Give each part to a new chat, and paste each answer below.",
        ),
      text
        ? copyable(text, { label: `The text of ${request}`, copyLabel: `Copy ${request}`, fileName })
        : h("p", {}, ifEmpty),
      parts > 1 &&
        actions(
          part > 1 && opener("Previous part", part - 1),
          part < parts && opener("Next part", part + 1),
        ),
    );
    element.focus();
  }

  // A request that is on the screen must not keep a memory that has just been unticked.
  addEventListener("choicechange", close, { signal: watcher.signal });
  const form = pasteForm({ isMeantAsAnswer: true, request, label, onDone: () => go("review") });
  return { elements: [close(), form], close };
}

// Ways to get memories when an export has few: a question, the digest, or the operator's model.

import { digestPart } from "../api/contents.js";
import { go } from "../navigation.js";
import { draft, state } from "../state/state.js";
import { chosenBundle } from "../work/choosing.js";
import { copyable } from "./copying.js";
import { actions, button, fill, h, quiet } from "./dom.js";
import { pasteForm, question } from "./paste-form.js";
import { patientButton } from "./patient-button.js";

export function waysToMemories(contents, { providers, model }, watcher) {
  const hasChats = contents.chats.length > 0;
  const way = (title, ...content) =>
    h("section", { class: "way stack tight" }, h("h3", {}, title), content);
  const onDone = () => go("review");
  return h(
    "div",
    { class: "stack ways" },
    hasChats &&
      model &&
      way(
        "Let this service’s model read your chats",
        quiet(
          `Your own messages go to ${model}. What you have unticked or hidden is removed first.`,
        ),
        actions(button("Find memories in my chats", () => go("model"), "primary")),
      ),
    way(
      "Ask your old assistant what it remembers",
      quiet("Put this to it in a new chat, and paste its answer below."),
      question(),
      pasteForm({ providers, label: "Preview these memories", onDone }),
    ),
    hasChats &&
      way(
        "Or have any assistant read your chats",
        quiet(
          "The digest holds a request and your own messages from the ticked chats, shortened. ",
          "Give it to an assistant that you trust with them, and paste its answer below.",
        ),
        digest(contents, watcher),
        pasteForm({ isMeantAsAnswer: true, label: "Check and add these memories", onDone }),
      ),
  );
}

function digest(contents, watcher) {
  const element = h("div", { class: "stack tight", tabindex: -1 });
  const opener = (label, part) => patientButton(label, "Preparing…", () => open(part));

  async function open(part) {
    const { job } = await chosenBundle(contents, watcher);
    const { text, parts } = await digestPart(job, part, watcher.signal).catch((error) =>
      // With fewer chats ticked, there may be fewer parts.
      part > 1 && error.code === "not-found"
        ? digestPart(job, (part = 1), watcher.signal)
        : Promise.reject(error),
    );
    draft("digest part", part);
    const fileName = `digest-${String(part).padStart(3, "0")}.txt`;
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
        ? copyable(text, { label: "The digest", copyLabel: "Copy the digest", fileName })
        : h("p", {}, "The ticked chats hold no messages of yours. Tick some under “Chats”."),
      parts > 1 &&
        actions(
          part > 1 && opener("Previous part", part - 1),
          part < parts && opener("Next part", part + 1),
        ),
    );
    element.focus();
  }

  return fill(element, actions(opener("Show the digest", state.drafts["digest part"] ?? 1)));
}

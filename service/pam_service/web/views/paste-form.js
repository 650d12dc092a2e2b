// The question for the old assistant, and the box for what an assistant answers.

import { addText } from "../state/items.js";
import { draft, state } from "../state/state.js";
import { unhidden } from "../work/model.js";
import { copyable } from "./copying.js";
import { actions, field, h } from "./dom.js";

const QUESTION =
  "List everything you remember about me in one code block, one entry per line as [date] - text, " +
  "under the headings Instructions, Identity, Projects and Preferences.";

export const question = () =>
  copyable(QUESTION, { label: "The question", copyLabel: "Copy the question" });

/**
 * Makes a new item, or one in place of `item`. What is typed is kept until it is submitted. A text
 * that `isMeantAsAnswer` to a `request` is never read as a list.
 */
export function pasteForm(form, ...otherActions) {
  const { item, isMeantAsAnswer, request = "the digest", label, onDone } = form;
  const name = isMeantAsAnswer ? `Answer to ${request}` : "Pasted text";
  const key = `paste ${item?.id ?? name}`;
  const oninput = () => draft(key, box.value);
  // Some browsers send what they spell-check to their maker.
  const box = h("textarea", { rows: 7, required: true, spellcheck: "false", oninput });
  box.value = state.drafts[key] ?? item?.text ?? "";

  function onsubmit(event) {
    event.preventDefault();
    if (!box.value.trim()) return box.focus();
    if (box.value !== item?.text) {
      const text = isMeantAsAnswer ? unhidden(box.value) : box.value;
      addText({ name, text, writer: item?.writer, isMeantAsAnswer }, item);
    }
    draft(key, undefined);
    onDone();
  }

  return h(
    "form",
    { class: "stack", onsubmit },
    field(isMeantAsAnswer ? `Its answer to ${request}` : "The assistant’s list", box),
    actions(h("button", { class: "primary" }, label), otherActions),
  );
}

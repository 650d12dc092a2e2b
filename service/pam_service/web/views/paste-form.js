// The question for the old assistant, and the box for what an assistant answers.

import { addText } from "../state/items.js";
import { draft, state } from "../state/state.js";
import { unhidden } from "../work/model.js";
import { copyable } from "./copying.js";
import { actions, field, h, select } from "./dom.js";

const QUESTION =
  "List everything you remember about me in one code block, one entry per line as [date] - text, " +
  "under the headings Instructions, Identity, Projects and Preferences.";

export const question = () =>
  copyable(QUESTION, { label: "The question", copyLabel: "Copy the question" });

export function writerField(providers, chosen, onchange, required = false) {
  const options = [
    ["", "Choose…"],
    ...providers
      .filter(({ provider }) => provider !== "mcp-memory") // which is no assistant
      .map((info) => [info.provider, info.name]),
    ["other", "Another assistant"],
  ];
  return field("Which assistant wrote it?", select(options, chosen ?? "", onchange, { required }));
}

/**
 * Makes a new item, or one in place of `item`. What is typed is kept until it is submitted. A text
 * that `isMeantAsAnswer` to a `request` is never read as a list.
 */
export function pasteForm(form, ...otherActions) {
  const { providers, item, isMeantAsAnswer, request = "the digest", label, onDone } = form;
  const name = isMeantAsAnswer ? `Answer to ${request}` : "Pasted text";
  const key = `paste ${item?.id ?? name}`;
  const typed = { text: item?.text ?? "", writer: item?.writer ?? "", ...state.drafts[key] };
  const note = (changes) => draft(key, Object.assign(typed, changes));
  const oninput = () => note({ text: box.value });
  // Some browsers send what they spell-check to their maker.
  const box = h("textarea", { rows: 7, required: true, spellcheck: "false", oninput });
  box.value = typed.text;

  function onsubmit(event) {
    event.preventDefault();
    const { text, writer } = typed;
    if (!text.trim()) return box.focus();
    if (text !== item?.text || writer !== (item.writer ?? "")) {
      const words = isMeantAsAnswer ? unhidden(text) : text;
      addText({ name, text: words, writer, isMeantAsAnswer }, item);
    }
    draft(key, undefined);
    onDone();
  }

  return h(
    "form",
    { class: "stack", onsubmit },
    field(isMeantAsAnswer ? `Its answer to ${request}` : "The assistant’s list", box),
    !isMeantAsAnswer && writerField(providers, typed.writer, (writer) => note({ writer })),
    actions(h("button", { class: "primary" }, label), otherActions),
  );
}

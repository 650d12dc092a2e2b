// Pasting an assistant's list of memories, or changing a pasted text.

import { go } from "../navigation.js";
import { itemsOf } from "../state/items.js";
import { h, link, quiet } from "../views/dom.js";
import { pasteForm, question } from "../views/paste-form.js";

export async function pasteScreen(watcher, id) {
  const [item] = itemsOf([id]);
  const form = {
    item,
    isMeantAsAnswer: item?.isMeantAsAnswer || item?.kind === "answer",
    label: item ? "Save the text" : "Add this text",
    onDone: () => go(""),
  };
  return h(
    "div",
    { class: "card stack" },
    h("h1", {}, item ? "Change the pasted text" : "Paste what your assistant remembers"),
    !item && [quiet("Put this to it in a new chat, and paste its whole answer below."), question()],
    pasteForm(form, link("Back", "")),
  );
}

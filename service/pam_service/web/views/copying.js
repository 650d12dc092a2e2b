// A text to hand to an assistant: on the screen, on the clipboard, or as a file.

import { saveBlob } from "../api/jobs.js";
import { actions, button, fill, h } from "./dom.js";
import { icon } from "./icons.js";

export function copyable(text, { label, copyLabel, fileName, style }) {
  const box = h("textarea", { class: "copyable", readonly: true, rows: 8, "aria-label": label });
  box.value = text;
  const status = h("span", { role: "status", class: "quiet" });

  async function copy({ currentTarget }) {
    const isCopied = await toClipboard(box);
    if (isCopied) currentTarget.focus();
    fill(
      status,
      isCopied ? "Copied." : "The text is selected. Copy it with your keyboard or menu.",
    );
  }

  const save = () => saveBlob(new Blob([text], { type: "text/plain" }), fileName);
  return h(
    "div",
    { class: "stack tight" },
    box,
    actions(
      button([icon("copy"), copyLabel], copy, style),
      fileName && button("Save as a file", save),
      status,
    ),
  );
}

/** Over plain HTTP there is no clipboard API, but the older command works. */
async function toClipboard(box) {
  try {
    await navigator.clipboard.writeText(box.value);
    return true;
  } catch {
    box.focus();
    box.select();
    return document.execCommand("copy");
  }
}

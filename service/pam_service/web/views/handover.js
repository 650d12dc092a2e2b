// "Copy for my assistant": the memories as text, on the clipboard and on the screen.

import { remoteBundle } from "../api/bundle.js";
import { render } from "../api/render.js";
import { storeAmong } from "../files/members.js";
import { zipEntries } from "../files/zip.js";
import { count } from "../words.js";
import { fill, h } from "./dom.js";
import { patientButton } from "./patient-button.js";

const TARGETS = {
  chatgpt: "ChatGPT",
  claude: "Claude",
  gemini: "Gemini",
  "system-prompt": "Any other assistant",
  markdown: "Just to read (Markdown)",
};

export function handover({ job, files }) {
  const options = Object.entries(TARGETS).map(([value, label]) => h("option", { value }, label));
  const target = h("select", {}, options);
  const status = h("p", { role: "status" });
  const text = h("textarea", {
    readonly: true,
    rows: 8,
    hidden: true,
    "aria-label": "The text for your assistant",
  });

  async function copy() {
    fill(status);
    const rendering = (async () => render(job ? [await storeOf(job)] : files, target.value))();
    const copying = toClipboard(rendering.then((result) => result.text));
    const { included, left_out: leftOut, text: words } = await rendering;
    Object.assign(text, { value: words, hidden: false });
    const copied = await copying;
    if (!copied) text.select();
    const memories = count(included, "memories");
    fill(
      status,
      copied
        ? `Copied ${memories}. Paste into a new chat.`
        : `Here is the text, with ${memories}. Copy it into a new chat.`,
      leftOut > 0 && ` ${count(leftOut, "more memories")} did not fit.`,
    );
  }

  return h(
    "div",
    { class: "handover" },
    h(
      "div",
      { class: "actions" },
      h("label", { class: "field" }, "Hand your memories to", target),
      patientButton("Copy for my assistant", "Preparing…", copy),
    ),
    status,
    text,
  );
}

/** The memories are a small part of a bundle, so the rest need not travel. */
async function storeOf(job) {
  const store = storeAmong(await zipEntries(await remoteBundle(job)));
  return new File([await new Response(await store.stream()).blob()], store.name);
}

/**
 * Resolves to whether it worked; over plain HTTP there is no clipboard. It takes a promise because
 * browsers allow copying only during the click.
 */
async function toClipboard(textPromise) {
  const blob = textPromise.then((text) => new Blob([text], { type: "text/plain" }));
  blob.catch(() => {}); // the caller reports why there is no text
  try {
    await navigator.clipboard.write([new ClipboardItem({ "text/plain": blob })]);
    return true;
  } catch {
    return false;
  }
}

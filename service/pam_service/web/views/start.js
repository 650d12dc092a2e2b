// The first view: choose files or paste a list, then decide what to do with them.

import { pickedFiles } from "../files/chosen.js";
import { identify } from "../files/identify.js";
import { button, fill, h } from "./dom.js";
import { acceptDrops } from "./drops.js";
import { guide } from "./guide.js";
import { icon } from "./icons.js";
import { keptRuns } from "./kept.js";
import { pasteForm } from "./paste.js";
import { planForm } from "./plan.js";

/** `action` and `options` carry over what was decided before, as when a run was cancelled. */
export function startView({ files = [], action, options, notice }, go) {
  const panel = h("div", { class: "card panel" });
  let chosen = [];
  let decided = action;

  async function choose(list) {
    chosen = list;
    if (list.length === 0) return showDropZone().focus();
    const identity = await identify(list);
    if (list !== chosen) return;
    const edit = {
      add: () => filePicker.click(),
      remove: (file) => choose(list.filter((other) => other !== file)),
      clear: () => choose([]),
    };

    fill(panel, planForm({ files: list, ...identity, decided, options }, edit, go.run));
    decided = null; // other files may call for another action
    panel.querySelector("h2").focus();
  }

  function add(list) {
    const isReplaced = (old) => list.some((file) => isSameFile(file, old));
    if (list.length > 0) choose([...chosen.filter((old) => !isReplaced(old)), ...list]);
  }

  function showDropZone() {
    const chooseButton = button("Choose files", () => filePicker.click(), "primary");
    const paste = () => {
      fill(
        panel,
        pasteForm(go.run, () => choose([])),
      );
      panel.querySelector("textarea").focus();
    };
    fill(
      panel,
      h(
        "div",
        { class: "drop-zone" },
        icon("upload"),
        h("h2", {}, "Drop an export or a PAM file here"),
        h(
          "p",
          { class: "quiet" },
          "Just as you downloaded it, in one file or several. Nothing is sent until you say so.",
        ),
        chooseButton,
        h(
          "p",
          { class: "other-ways" },
          button("Choose a folder", () => folderPicker.click(), "link"),
          button("Paste a list of memories", paste, "link"),
        ),
      ),
    );
    return chooseButton;
  }

  const onchange = (event) => add(pickedFiles(event.target));
  const filePicker = h("input", { type: "file", multiple: true, hidden: true, onchange });
  const folderPicker = h("input", { type: "file", webkitdirectory: true, hidden: true, onchange });
  if (files.length > 0) choose(files);
  else showDropZone();

  acceptDrops(panel, add);
  return h(
    "div",
    {},
    h("h1", { class: "headline" }, "Take your AI memory with you"),
    h(
      "p",
      { class: "lead" },
      "Turn an assistant’s export into Portable AI Memory (PAM), an open format that you own. ",
      "Or check a PAM file, and see exactly what is wrong with it.",
    ),
    notice && h("p", { class: "notice", role: "alert" }, notice),
    panel,
    filePicker,
    folderPicker,
    keptRuns(go),
    guide(),
  );
}

// Providers use the same names, so two files called conversations.json may both be wanted.
function isSameFile(one, other) {
  return ["name", "size", "lastModified"].every((property) => one[property] === other[property]);
}

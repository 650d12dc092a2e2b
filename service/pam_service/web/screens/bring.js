// Step 1: exports, bundles, folders and pasted text, and what to take from them.

import { importers } from "../api/catalogues.js";
import { go, redraw } from "../navigation.js";
import { choose } from "../state/choices.js";
import { filesOf, keepBoth, leavesSomethingOut, remove } from "../state/items.js";
import { ledger } from "../state/ledger.js";
import { save, state } from "../state/state.js";
import { receive, start } from "../views/adding.js";
import { isConfirmed } from "../views/confirming.js";
import { actions, button, h, link, name, quiet, tickBox } from "../views/dom.js";
import { guide } from "../views/guide.js";
import { icon } from "../views/icons.js";
import { panel } from "../views/panel.js";
import { picker } from "../views/picking.js";
import { count, size } from "../words.js";
import { isRead } from "../work/reading.js";

export async function bringScreen() {
  return h("div", {}, state.items.length === 0 ? welcome() : itemsCard(), guide(await importers()));
}

function welcome() {
  return [
    h("h1", { class: "headline" }, "Take your AI memory with you"),
    h(
      "p",
      { class: "lead" },
      "Bring what your assistants know about you, choose what to keep, and take it to the next one. ",
      "Or check a Portable AI Memory (PAM) file, and see exactly what is wrong with it.",
    ),
    dropZone(),
    ledger.entries.length > 0 &&
      h(
        "p",
        { class: "quiet part" },
        "Been here before? ",
        link("Open or erase what you left on the server", "stored"),
      ),
  ];
}

function dropZone() {
  return h(
    "div",
    { class: "card drop-card" },
    h(
      "div",
      { class: "drop-zone" },
      icon("upload"),
      h("h2", {}, "Drop exports or PAM files here"),
      quiet(
        "Just as you downloaded them, from one assistant or several. Nothing is sent until you say so.",
      ),
      picker("Choose files", receive, { style: "primary" }),
      h(
        "p",
        { class: "other-ways" },
        picker("Choose a folder", receive, { style: "link", folder: true }),
        link("Paste text", "paste"),
      ),
    ),
  );
}

function itemsCard() {
  const { items } = state;
  const mayMerge = items.length > 1 && items.every((item) => !item.text);
  const direct = (label, screen) => button(label, () => start(screen, items));
  return h(
    "div",
    { class: "card stack items" },
    h("h1", {}, "What you have brought"),
    h(
      "ul",
      { class: "files" },
      items.map(itemRow),
      editsRow(),
    ),
    h(
      "p",
      { class: "bulk" },
      picker("Add files", receive, { style: "link" }),
      picker("Add a folder", receive, { style: "link", folder: true }),
      link("Paste text", "paste"),
    ),
    options(),
    h(
      "div",
      { class: "onward" },
      button("Convert and review", () => go("review"), "primary"),
      actions(
        h("span", { class: "quiet" }, "Or only"),
        direct("Check", "check"),
        items.length === 1 && direct("Repair", "repair"),
        mayMerge && direct("Merge", "merge"),
      ),
      h(
        "p",
        { class: "quiet" },
        "Check finds the faults in PAM files. ",
        items.length === 1 && "Repair mends them.",
        mayMerge && "Merge gives one bundle at once, with nothing to choose.",
      ),
    ),
  );
}

function itemRow(item) {
  const isText = item.text !== undefined;
  const change = (action) => () => {
    action(item);
    redraw();
  };
  const remarks = [
    item.job ? "On the server" : size(item.size),
    item.fileCount && `${count(item.fileCount, "files")} when you chose it`,
    isRead(item) && "read",
    item.uploads?.length > 0 && "partly or wholly on the server",
  ];
  const warning = (...words) => h("small", { class: "caution" }, words);
  return h(
    "li",
    {},
    icon(isText ? "text" : item.fileCount ? "folder" : "file"),
    h(
      "span",
      {},
      name(item.name),
      h("small", {}, remarks.filter(Boolean).join(" · ")),
      item.fault && !isRead(item) && warning("It could not be read."),
      !filesOf(item) &&
        !isRead(item) &&
        !item.isSetAside &&
        warning(
          "The page was reloaded, so add this again.",
          item.uploads?.length > 0 && " Its upload goes on where it stopped.",
        ),
      item.replaced &&
        warning(
          "It took the place of ",
          item.replaced.name === item.name
            ? "an earlier one with this name"
            : name(item.replaced.name),
          ". ",
          button(
            isRead(item.replaced) ? "Keep both, and see what is new" : "Keep both",
            change(() => keepBoth(item, isRead(item.replaced))),
            "link",
          ),
        ),
    ),
    isText && link("Edit", `paste/${item.id}`),
    remover(item.name, change(remove)),
  );
}

/** The edits outlast the files that they were made on, so the list shows that they are there. */
function editsRow() {
  const { length } = state.choices.edits;
  async function onclick() {
    const what = "What you added, reworded, retracted, restored and pinned here is undone.";
    if (await isConfirmed("Erase your changes to memories?", what)) choose({ edits: [] });
    redraw();
  }
  const label = `Your ${length > 1 ? count(length, "changes") : "change"} to memories`;
  return (
    length > 0 &&
    h(
      "li",
      {},
      icon("text"),
      h("span", {}, label, h("small", {}, "Made under Review, and applied to all that you bring")),
      remover(label, onclick),
    )
  );
}

function remover(what, onclick) {
  const attributes = { type: "button", class: "bare", "aria-label": `Remove ${what}`, onclick };
  return h("button", attributes, icon("close"));
}

function options() {
  const { conversations, attachments, strip_ids: stripsIds } = state.options;

  function set(changes) {
    Object.assign(state.options, changes);
    save();
    redraw();
  }

  function askAgain() {
    state.answers = [];
    save();
    redraw();
  }

  function box(label, option, isTicked, whenTicked) {
    const element = tickBox(label, isTicked, (now) => set({ [option]: now === whenTicked }));
    element.control.id = `option-${option}`;
    return element;
  }

  const isUsual = !leavesSomethingOut() && state.answers.length === 0;
  const content = [
    box("Leave out chats, and keep only memories", "conversations", !conversations, false),
    box("Leave out attached files", "attachments", !attachments, false),
    box("Remove my account ids", "strip_ids", stripsIds, true),
    state.answers.length > 0 &&
      quiet(
        "You answered a question about these files. ",
        button("Ask me again", askAgain, "link"),
      ),
  ];
  const label = isUsual
    ? "Leave something out from the start"
    : "Leave something out from the start (in use)";
  return panel("options", label, h("div", {}, content), !isUsual);
}

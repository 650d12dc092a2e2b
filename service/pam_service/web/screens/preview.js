// A text becomes memories only after the person has seen which. Nothing can check a list, whereas an
// answer to the digest is checked by its quotes, and so is never read as a list.

import { providers } from "../api/catalogues.js";
import { memoriesOf } from "../api/contents.js";
import { go, redraw } from "../navigation.js";
import { remove, update } from "../state/items.js";
import { state } from "../state/state.js";
import { copyable } from "../views/copying.js";
import { actions, button, field, h, link, quiet, select } from "../views/dom.js";
import { lossLines, lossList } from "../views/losses.js";
import { memoryBox } from "../views/memory-row.js";
import { pagedList } from "../views/pager.js";
import { verdictCard } from "../views/verdict.js";
import { amounts, count } from "../words.js";
import { isRead } from "../work/reading.js";
import { release, run } from "../work/slots.js";

const ASK_AGAIN =
  "Give your answer again as the request asks: one JSON object on each line, and nothing else.";

export async function previewScreen(item, watcher) {
  if (item.isMeantAsAnswer) return uncheckable(item);
  const options = { text_provider: item.writer || "other", explain: true };
  const request = { operation: "convert", items: [item], options };
  const { job, result } = await run("preview", request, watcher).catch((error) => {
    throw error.status === 422 ? Object.assign(error, { items: [item] }) : error;
  });
  const memories = await memoriesOf(job, watcher);
  const list = pagedList("preview page", (page) =>
    h(
      "ul",
      { class: "ticks" },
      page.map((memory) => h("li", {}, memoryBox(memory))),
    ),
  );
  list.show(memories);
  const warnings = result.warnings.filter(({ code }) => code !== "time-guessed");
  const { losses, notes } = await lossLines([{ ...result, warnings }]);
  const held = amounts({ memories: memories.length, chats: result.summary.conversations });
  let { writer } = item;

  function onsubmit(event) {
    event.preventDefault();
    update(item, { writer, isAccepted: true, isLater: state.items.some(isRead) });
    release("preview");
    redraw();
  }

  function takeAsAnswer() {
    update(item, { isMeantAsAnswer: true });
    release("preview");
    redraw();
  }

  return verdictCard(
    { heading: `This text would become ${held}`, names: item.name },
    h(
      "form",
      { class: "stack", onsubmit },
      h(
        "p",
        {},
        "Nothing checks these against your chats. Untick whatever is not about you, such as a refusal or a remark.",
      ),
      list.element,
      lossList("Not taken from the text", [...losses, ...notes], { isCalm: losses.length === 0 }),
      writerField(await providers(), writer, (chosen) => (writer = chosen)),
      actions(
        h("button", { class: "primary" }, `Accept ${count(memories.length, "memories")}`),
        waysOut(item),
      ),
      quiet(
        "Is this an assistant’s answer to the digest of your chats? ",
        button("Yes, it answers the digest", takeAsAnswer, "link"),
      ),
    ),
  );
}

function writerField(known, chosen, onchange) {
  const options = [
    ["", "Choose…"],
    ...known
      .filter(({ provider }) => provider !== "mcp-memory") // which is no assistant
      .map((info) => [info.provider, info.name]),
    ["other", "Another assistant"],
  ];
  const control = select(options, chosen ?? "", onchange, { required: true });
  return field("Which assistant wrote it?", control);
}

function uncheckable(item) {
  return verdictCard(
    { tone: "bad", heading: "This answer cannot be checked", names: item.name },
    h(
      "p",
      {},
      "No line of it has the form that the request asks for, so it changed no memory. Put this to the assistant in the same chat:",
    ),
    copyable(ASK_AGAIN, { label: "The request", copyLabel: "Copy the request" }),
    actions(waysOut(item)),
  );
}

function waysOut(item) {
  function leaveOut() {
    remove(item);
    if (state.items.length > 0) redraw();
    else go("");
  }
  return [
    item.text && link("Edit the text", `paste/${item.id}`, "button"),
    button("Leave it out", leaveOut),
  ];
}

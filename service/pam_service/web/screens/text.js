// Memories as text for one assistant, and how to give it the text.

import { targets } from "../api/catalogues.js";
import { isCurrent, memoriesOf } from "../api/contents.js";
import { redirect, redraw } from "../navigation.js";
import { keptOf } from "../state/choices.js";
import { draft, state } from "../state/state.js";
import { copyable } from "../views/copying.js";
import { destinationView, reasonsOf, steps } from "../views/destination.js";
import { actions, field, h, link, name, quiet, select } from "../views/dom.js";
import { listOf, lossLines, lossList, noteList, opening } from "../views/losses.js";
import { count, number } from "../words.js";
import { chosenBundle } from "../work/choosing.js";
import { run } from "../work/slots.js";
import { withContents } from "./with-contents.js";

const LENGTHS = [1500, 8000, 30_000];
const LONG = LENGTHS[1];

export const textScreen = withContents(async (contents, watcher, target) => {
  const info = (await targets()).find((each) => each.target === target);
  if (!info) return redirect("take");
  const chosen = await chosenBundle(contents, watcher);
  const most = Number(state.drafts[`length ${target}`]) || undefined;
  const options = { target, max_chars: most, format: "json", wait: 10 };
  const { result } = await run(
    "taken",
    { operation: "render", input: [chosen.job], options },
    watcher,
  );
  const { text, included, left_out: leftOut } = result;
  const { losses, notes } = await lossLines([result], { more: reasonsOf(result, contents) });
  const lead = [
    h("strong", {}, `${count(leftOut, "memories")} left out:`),
    " there is no room at this length.",
  ];
  const lines = [
    ...(leftOut > 0 ? [opening(lead, () => missingFrom(text, chosen.job, watcher))] : []),
    ...losses,
  ];
  const length = [...text].length;
  const kept = keptOf(contents);
  return destinationView(
    {
      tone: included === 0 || lines.length > 0 ? "warn" : "good",
      heading:
        included > 0 ? `${count(included, "memories")} to take` : "There are no memories to take",
      names: info.name,
      contents,
      chosen,
      taken: ["memories"],
    },
    lossList("Not in the text", lines, { showsAll: true }),
    noteList(notes),
    included > 0 && [
      copyable(text, {
        label: "The text for your assistant",
        copyLabel: "Copy the text",
        fileName: info.file_name,
        style: "primary",
      }),
      length > LONG &&
        h(
          "p",
          { class: "caution" },
          `At ${count(length, "characters")}, this is more than some assistants take at once. Shorten it below, or save it and attach the file.`,
        ),
    ],
    (most > 0 || length > LENGTHS[0]) && lengthField(target, most),
    included > 0 && steps(info.how_to_import, info.caveat),
    included === 0 &&
      leftOut === 0 && [
        h(
          "p",
          {},
          contents.memories.some(isCurrent) && !kept.memories.some(isCurrent)
            ? "You have unticked them all. You can tick some again, or get others."
            : "You can ask your old assistant what it remembers, or have memories found in your chats.",
        ),
        actions(link("Get memories", "review", "button primary")),
      ],
    kept.chats.length > 0 &&
      (target === "gemini"
        ? quiet(
            "Your chats are not in this text. Where Gemini offers its import, it takes them ",
            link("as a file in ChatGPT’s format", "file/chatgpt"),
            ".",
          )
        : quiet(
            "Your chats are not in this text. They are in your archive below, and you can also take them ",
            link("as notes", "file/markdown"),
            ".",
          )),
  );
});

/** A text may space and escape a memory's words in its own way. */
async function missingFrom(text, job, watcher) {
  const bare = (words) => words.replaceAll(/[^\p{L}\p{N}]/gu, "");
  const [written, memories] = [bare(text), await memoriesOf(job, watcher)];
  const missing = memories.filter(isCurrent).filter((each) => !written.includes(bare(each.content)));
  return [
    listOf(missing, (memory) => name(memory.content)),
    h("p", {}, "To keep one in the text, edit it under ", link("Review", "review"), " and pin it."),
  ];
}

function lengthField(target, most) {
  const options = [
    ["", "All of it"],
    ...LENGTHS.map((each) => [each, `At most ${number(each)} characters, the most useful first`]),
  ];
  function onchange(value) {
    draft(`length ${target}`, value);
    redraw();
  }
  return field("Length", select(options, most ?? "", onchange, { id: "length" }));
}

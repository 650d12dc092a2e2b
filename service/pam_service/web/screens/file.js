// A file for one app, and how to import it there.

import { exporters } from "../api/catalogues.js";
import { redirect, redraw } from "../navigation.js";
import { choose } from "../state/choices.js";
import { draft, state } from "../state/state.js";
import { downloadButton } from "../views/bundle.js";
import { chatLink, titleOf } from "../views/chat-link.js";
import { destinationView, reasonsOf, steps } from "../views/destination.js";
import {
  actions,
  button,
  disclosure,
  facts,
  field,
  h,
  link,
  name,
  quiet,
  select,
} from "../views/dom.js";
import { line, lossLines, lossList, noteList, someOf } from "../views/losses.js";
import { prose } from "../views/prose.js";
import { amounts, size } from "../words.js";
import { chosenBundle } from "../work/choosing.js";
import { run } from "../work/slots.js";
import { withContents } from "./with-contents.js";

// The first fits through the 25 MB that LibreChat's own gateway allows.
const SIZES = [10e6, 100e6];
const NO_PLACE = "the destination has no place for them";
const OF_CHATS = ["conversations", "messages", "attachments"];
const NOTHING = "nothing-exported";
const SECRETS = "secrets-exported";

export const fileScreen = withContents(async (contents, watcher, to) => {
  const info = (await exporters()).find((each) => each.to === to);
  if (!info) return redirect("take");
  const chosen = await chosenBundle(contents, watcher);
  const most = Number(state.drafts[`size ${to}`]) || undefined;
  const request = { operation: "export", input: [chosen.job], options: { to, max_bytes: most } };
  const { job, result } = await run("taken", request, watcher);
  const { written, skipped, file_name: fileName } = result.export;
  const isEmpty = NOTHING in result.counts;
  const warnings = result.warnings.filter(({ code }) => code !== NOTHING && code !== SECRETS);
  // A file for chats was never meant to hold memories, nor the other way round.
  const isForeign = ({ kind, reason }) =>
    reason === NO_PLACE && !written[OF_CHATS.includes(kind) ? "conversations" : "memories"];
  // Files of which only the names are written are counted as having no place too.
  const hasNames = !written.attachments && skipped["attached files"] > 0;
  const reasons = reasonsOf(result.export, contents).filter(
    ({ kind, reason }) => !(hasNames && kind === "attachments" && reason === NO_PLACE),
  );
  const { true: foreign, false: more } = Object.groupBy(reasons, isForeign);
  const { losses, notes } = await lossLines([{ warnings, counts: result.counts }], { more });
  const apart = await lossLines([], { more: foreign });
  const held = amounts({ memories: written.memories, chats: written.conversations });
  const particulars = () =>
    facts({
      "In the file": prose(info.keeps),
      "Not in it": prose(info.lacks),
      [info.tried ? "Tried" : "Untried"]: prose(info.evidence),
    });
  return destinationView(
    {
      tone: isEmpty || losses.length > 0 ? "warn" : "good",
      heading: isEmpty ? "You have nothing that this can hold" : `${held} to take`,
      names: info.name,
      contents,
      chosen,
      caution: SECRETS in result.counts && secretsLine(result.export.with_secrets, contents),
      taken: [
        written.memories && "memories",
        written.conversations && "chats",
        written.attachments && "files",
      ],
    },
    lossList("Not in the file", losses, { showsAll: true }),
    lossList("Only in your archive", apart.losses, { isCalm: true }),
    noteList(notes),
    isEmpty
      ? actions(
          link("Choose another destination", "take", "button primary"),
          link("Back to Review", "review"),
        )
      : [
          actions(downloadButton(`Download ${fileName}`, job, "export", { style: "primary" })),
          most > 0 &&
            fileName.endsWith(".zip") &&
            h("p", {}, "Unpack this ZIP first, and import the files in it one by one."),
          steps(
            info.how_to_import,
            !info.tried && "No real program has been given such a file yet.",
          ),
          info.max_file_bytes !== null && sizeField(to, most),
        ],
    skipped.memories > 0 &&
      !written.memories &&
      quiet("Your memories can go along ", link("as a text to paste", "text/system-prompt"), "."),
    disclosure("What this kind of file holds", particulars, { class: "more" }),
  );
});

function secretsLine({ conversations = [], memories = [] }, contents) {
  const ids = new Set([...conversations, ...memories]);
  const holders = [...contents.memories, ...contents.chats].filter(({ id }) => ids.has(id));
  const draw = (each) => (each.content ? name(each.content) : chatLink(titleOf(each), each.id, {}));
  function hide() {
    choose({ redact: [...new Set([...state.choices.redact, "secrets"])] });
    redraw();
  }
  return line(
    "This holds what looks like a key or a password.",
    button("Hide them", hide, "link"),
    holders.length > 0 && someOf(holders, draw, "See where"),
  );
}

function sizeField(to, most) {
  const options = [
    ["", "One file"],
    ...SIZES.map((bytes) => [bytes, `Smaller files of at most ${size(bytes)}, in a ZIP`]),
  ];
  function onchange(value) {
    draft(`size ${to}`, value);
    redraw();
  }
  return field(
    "If the file is too large for it",
    select(options, most ?? "", onchange, { id: "size" }),
  );
}

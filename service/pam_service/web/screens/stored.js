// What the server holds of this person's, to open or to erase.

import { describeResult, erase, eraseAllJobs, storedJobs } from "../api/jobs.js";
import { eraseUpload, storedUploads } from "../api/resumable.js";
import { go } from "../navigation.js";
import { addJob } from "../state/items.js";
import { ledger } from "../state/ledger.js";
import { reset, state } from "../state/state.js";
import { isConfirmed } from "../views/confirming.js";
import { actions, button, fill, h, link, quiet } from "../views/dom.js";
import { pagedList } from "../views/pager.js";
import { patientButton } from "../views/patient-button.js";
import { amounts, moment, size } from "../words.js";
import { readingSlots } from "../work/reading.js";
import { prune } from "../work/slots.js";
import { forgetJobs, releaseUploads, sweep } from "../work/sweeping.js";

const REFRESH_MILLISECONDS = 3000;
const KINDS = {
  validate: "A check",
  render: "A text for an assistant",
  export: "A file for an app",
  repair: "A repaired bundle",
};
const STATUSES = { queued: "waiting", running: "in progress", failed: "failed" };
// An ended job never changes, so it is described once.
const descriptions = new Map();

export async function storedScreen({ signal }) {
  const list = pagedList("stored page", (page) =>
    page.length === 0
      ? h("p", {}, "There is nothing at the moment.")
      : h(
          "ul",
          { class: "rows" },
          page.map((each) => (each.kind ? jobRow(each, signal) : uploadRow(each))),
        ),
  );
  const eraser = h(
    "span",
    { class: "actions" },
    patientButton("Erase everything and start again", "Erasing…", eraseEverything, "danger"),
  );
  let shown;

  async function refresh() {
    releaseUploads();
    await sweep();
    const all = (await Promise.all([storedJobs(signal), storedUploads(signal)])).flat();
    // Drawing takes the keyboard's focus away, so it is done only for a change.
    const now = JSON.stringify(all.map(({ id, status, offset }) => [id, status, offset]));
    if (now !== shown) list.show(all);
    shown = now;
    eraser.hidden = all.length + state.items.length === 0;
  }

  function refreshSoon() {
    const again = () => (document.hidden ? Promise.resolve() : refresh()).catch(() => {});
    setTimeout(() => signal.aborted || again().then(refreshSoon), REFRESH_MILLISECONDS);
  }

  await refresh();
  refreshSoon();
  return h(
    "div",
    { class: "card stack" },
    h("h1", {}, "On the server"),
    quiet(
      state.caller === null
        ? "What was sent from this browser"
        : "All that was sent in your name, from this page or elsewhere,",
      " is kept encrypted, and erased by itself at the time shown.",
    ),
    list.element,
    actions(eraser, link("Back to my files", "")),
  );
}

async function eraseEverything() {
  const what = "All that is listed goes from the server, and your list and choices from this tab.";
  if (!(await isConfirmed("Erase everything?", what))) return;
  await eraseAllJobs();
  for (const { id } of await storedUploads()) await eraseUpload(id);
  reset();
  go("", { notice: "Erased. Nothing of yours is left on the server or in this tab." });
}

function jobRow(job, signal) {
  const { id, kind, status, created_at: made, expires_at: expires, links } = job;
  const isBrought = [...readingSlots(), ...state.items].some((each) => each.job === id);
  const isInUse = prune().has(id);
  const isStep = readingSlots().some((slot) => slot.input.includes(id));
  const title = isBrought
    ? `What you brought in this tab${isStep ? ", before your later changes" : ""}`
    : (KINDS[kind] ?? (isInUse && kind === "filter" ? "What you chose to keep" : "A bundle"));
  const condition = STATUSES[status] ?? (links.bundle && !job.result_valid && "has errors");
  const content = h("small", {});
  if (status === "succeeded" && (links.bundle ?? links.export)) {
    describe(job, signal).then((text) => fill(content, text), () => {});
  }

  function open() {
    ledger.change((entry) => entry.job === id && { isKept: true });
    addJob({ job: id, name: `Bundle of ${moment(made)}` });
    go(state.items.length > 1 ? "" : "review");
  }

  // Whatever this tab read before a step is in that step's bundle too.
  const ids = isBrought ? [...new Set([id, ...readingSlots().map((slot) => slot.job)])] : [id];
  return row(
    title,
    [content, remarks(moment(made), condition, until(expires))],
    isBrought ? "All that you brought in this tab goes, with all that was made of it." : undefined,
    async () => {
      for (const each of ids) await erase(each);
      forgetJobs(ids);
    },
    job.result_valid && links.bundle && !isInUse && button("Open", open),
  );
}

async function describe(job, signal) {
  if (!descriptions.has(job.id)) {
    const { size: bytes, summary } = await describeResult(job, signal);
    const { memories, conversations } = summary;
    const held = job.links.bundle && amounts({ memories, conversations });
    descriptions.set(job.id, [held, size(bytes)].filter(Boolean).join(" · "));
  }
  return descriptions.get(job.id);
}

function uploadRow({ id, offset, size: total, expires }) {
  const extent =
    offset < total
      ? `${size(offset)} of ${size(total)} · choose the same file to go on with it`
      : `${size(total)} · erased as soon as it has been read`;
  return row("An upload", remarks(extent, until(expires)), undefined, () => eraseUpload(id));
}

const until = (time) => time && `kept until ${moment(time)}`;
const remarks = (...parts) => h("small", {}, parts.filter(Boolean).join(" · "));

function row(title, details, consequence = "It cannot be brought back.", eraseIt, opener) {
  async function work() {
    if (!(await isConfirmed("Erase this?", consequence))) return;
    await eraseIt();
    go("stored", { notice: "Erased." });
  }
  return h(
    "li",
    {},
    h("span", {}, title, details),
    actions(opener, patientButton("Erase", "Erasing…", work, "danger")),
  );
}

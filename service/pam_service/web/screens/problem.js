// Work that gave no result: why, and what to do next.

import { currentAddress, go, redraw } from "../navigation.js";
import { addFiles, closeBatch, correct, remove } from "../state/items.js";
import { state } from "../state/state.js";
import { receive } from "../views/adding.js";
import { actions, button, h, link } from "../views/dom.js";
import { explanation } from "../views/explanations.js";
import { findings } from "../views/findings.js";
import { patientButton } from "../views/patient-button.js";
import { picker } from "../views/picking.js";
import { prose } from "../views/prose.js";
import { question } from "../views/questions.js";
import { verdictCard } from "../views/verdict.js";
import { nameList } from "../words.js";
import { isRead } from "../work/reading.js";
import { forgetMissingJobs } from "../work/sweeping.js";

/** `back` is the address at which the choices for this work were made. */
export function problemScreen(error, { back, isInBundle }) {
  if (error.isQuestion && error.united) return question(error);
  const { heading, advice, passing } = explanation(error);
  const remedy = remedyFor(error, isInBundle) ?? (passing && button("Try again", redraw, "primary"));
  return h(
    "div",
    {},
    verdictCard(
      { tone: "bad", heading, names: error.items && nameList(error.items) },
      h("p", {}, prose(advice)),
      actions(
        remedy,
        link(back ? "Back to Review" : "Back to my files", back, !remedy && "button primary"),
      ),
      error.code && reference(error),
    ),
    error.report && findings(error.report),
  );
}

function remedyFor({ code, items }, isInBundle) {
  if (code === "job-not-found") {
    const again = () => forgetMissingJobs().then(() => go("", { replace: true }));
    return patientButton("Start from my files", "One moment…", again, "primary");
  }
  if (code === "file-changed") return remediesForChange(items[0], isInBundle);
  if (code !== "file-needed") return items && remediesForItems(items);
  function onFiles(files) {
    // The list shows what an edited file has replaced.
    if (addFiles(files).some((item) => item.replaced)) go("");
    else redraw();
  }
  return [
    picker("Choose it again", onFiles, { style: "primary" }),
    picker("Choose a folder", onFiles, { folder: true }),
  ];
}

function remediesForChange(item, isInBundle) {
  function goOn() {
    closeBatch(state.items.filter(isRead));
    redraw();
  }
  return [
    replacer(item, item.fileCount ? "Choose the folder again" : "Choose it again"),
    isInBundle && isRead(item) && button("Go on with what was read before", goOn),
  ];
}

function replacer(item, label) {
  function onFiles(files) {
    correct(item, files);
    redraw();
  }
  return picker(label, onFiles, { style: "primary", folder: Boolean(item.fileCount) });
}

function remediesForItems(items) {
  if (items.length > 1) return picker("Add files", receive);
  const [item] = items;
  function leaveOut() {
    remove(item);
    go(state.items.length > 0 ? currentAddress() : "");
  }
  return [
    item.text
      ? link("Edit the text", `paste/${item.id}`, "button primary")
      : replacer(item, "Choose another in its place"),
    picker("Add files", receive),
    button("Leave it out", leaveOut),
  ];
}

function reference({ code, request_id: requestId }) {
  return h(
    "p",
    { class: "reference" },
    "If you ask for help, mention ",
    h("code", {}, code),
    requestId && [" and request ", h("code", {}, requestId)],
    ".",
  );
}

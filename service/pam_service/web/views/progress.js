// An upload, and then its job, on their way.

import { count, size } from "../words.js";
import { button, fill, h } from "./dom.js";
import { announce } from "./stage.js";

const HEADINGS = {
  convert: "Converting",
  validate: "Checking",
  repair: "Repairing",
  merge: "Merging",
};
const PHASES = {
  uploading: "Sending to the server",
  queued: "Waiting for its turn",
  opening: "Opening the files",
  converting: "Reading your conversations",
  validating: "Checking every record",
  reconnecting: "The server is not answering; trying again",
};

export function progressView(action, cancel) {
  const phase = h("strong", { id: "phase" }, "Getting ready");
  const amount = h("span", { class: "quiet" });
  const bar = h("progress", { "aria-labelledby": "phase" });
  const advice = h("p", { class: "quiet" }, "Keep this page open for now.");
  const cancelButton = button("Cancel", () => {
    fill(cancelButton, "Cancelling…");
    cancel();
  });

  function tell(progress) {
    const { bytes_done: done, bytes_total: total, conversations } = progress;
    const words = PHASES[progress.phase] ?? "Working";
    if (words !== phase.textContent) announce(words);
    fill(phase, words);
    if (total) bar.value = done / total;
    else bar.removeAttribute("value");
    const amounts = [
      conversations && count(conversations, "conversations"),
      total && `${size(done)} of ${size(total)}`,
    ];
    fill(amount, amounts.filter(Boolean).join(" · "));
    if (progress.phase !== "uploading")
      fill(advice, "The server has your files. Reloading this page loses nothing.");
  }

  const view = h(
    "div",
    { class: "card progress" },
    h("h1", {}, `${HEADINGS[action]}…`),
    h("p", { class: "progress-line" }, phase, amount),
    bar,
    advice,
    h("div", { class: "actions" }, cancelButton),
  );
  return { view, tell };
}

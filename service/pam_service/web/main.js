// Draws the screen that the address names. A screen is an async function from a watcher (see
// `api/jobs.js`) and the rest of the address to a view, and does whatever work that view needs.

import { capabilities } from "./api/catalogues.js";
import { getJson, persistently } from "./api/client.js";
import { startAfresh } from "./api/key.js";
import { currentAddress, redirect, takeNotice } from "./navigation.js";
import { bringScreen } from "./screens/bring.js";
import { chatScreen } from "./screens/chat.js";
import { checkScreen } from "./screens/check.js";
import { fileScreen } from "./screens/file.js";
import { mergeScreen, repairScreen } from "./screens/made.js";
import { pasteScreen } from "./screens/paste.js";
import { problemScreen } from "./screens/problem.js";
import { modelScreen, reviewScreen } from "./screens/review.js";
import { storedScreen } from "./screens/stored.js";
import { takeScreen } from "./screens/take.js";
import { textScreen } from "./screens/text.js";
import { reset, state } from "./state/state.js";
import { meetOtherTabs } from "./state/tabs.js";
import { receive } from "./views/adding.js";
import { acceptDrops } from "./views/drops.js";
import { progressView } from "./views/progress.js";
import { markStep, show, showWhileWaiting } from "./views/stage.js";
import { CANCELLED } from "./work/slots.js";
import { releaseUploads, sweep } from "./work/sweeping.js";

// `doing` heads the progress of its work, and Cancel leads to `back`.
const READING = "Reading what you brought";
const TAKING = { step: "take", doing: "Putting together what you keep", back: "review" };
const SCREENS = {
  "": { draw: bringScreen, step: "bring" },
  paste: { draw: pasteScreen, step: "bring" },
  check: { draw: checkScreen, doing: "Checking" },
  repair: { draw: repairScreen, doing: "Repairing" },
  merge: { draw: mergeScreen, doing: "Merging" },
  review: { draw: reviewScreen, step: "review", doing: READING },
  chat: { draw: chatScreen, step: "review", doing: "Opening the chat" },
  model: { draw: modelScreen, step: "review", doing: "Looking for memories", back: "review" },
  take: { draw: takeScreen, ...TAKING },
  text: { draw: textScreen, ...TAKING },
  file: { draw: fileScreen, ...TAKING },
  stored: { draw: storedScreen },
};

// A screen waits this long for what it has made needless to be erased.
const SWEEP_MILLISECONDS = 1000;

let visit = new AbortController();
let meeting;
let wasInBundle = false;

async function draw() {
  const [name, ...rest] = currentAddress().split("/");
  if (!Object.hasOwn(SCREENS, name)) return redirect("");
  const { draw: screen, step, doing = "One moment", back = "" } = SCREENS[name];
  visit.abort();
  const { signal: left } = (visit = new AbortController());
  const cancel = new AbortController();
  left.addEventListener("abort", () => cancel.abort());
  const progress = progressView(doing, () => cancel.abort(CANCELLED));
  markStep(step);
  const isInBundle = step === "review" || step === "take";
  const isBrowsing = wasInBundle && isInBundle;
  showWhileWaiting(progress.view, isBrowsing);
  wasInBundle = false;
  let view, failure;
  try {
    await identifyCaller();
    await (meeting ??= meetOtherTabs(isInBundle));
    view = await screen({ signal: cancel.signal, tell: progress.tell, isBrowsing }, ...rest);
  } catch (error) {
    failure = error;
  }
  if (left.aborted) return sweep().catch(() => {});
  if (cancel.signal.aborted) return finishCancelling(back, { signal: left, tell: progress.tell });
  // After a question the same files are sent again, so their uploads wait for the answer.
  if (!failure?.isQuestion) releaseUploads();
  const patience = new Promise((resolve) => setTimeout(resolve, SWEEP_MILLISECONDS));
  await Promise.race([sweep().catch(() => {}), patience]);
  if (left.aborted) return;
  wasInBundle = isInBundle && !failure;
  show(failure ? problemScreen(failure, { back, isInBundle }) : view, takeNotice());
}

async function finishCancelling(back, watcher) {
  releaseUploads(true);
  const notice = await persistently(sweep, watcher).then(
    () => "Cancelled.",
    () => "Stopped, but the server may still hold it. See “On the server”.",
  );
  if (!watcher.signal.aborted) redirect(back, notice);
}

/** One caller never sees what another has left in this tab. */
async function identifyCaller() {
  const { caller } = await capabilities();
  if (state.caller !== caller) reset(caller);
}

addEventListener("keychange", async () => {
  const before = state.caller;
  const now = await getJson("v1/capabilities").catch(() => null);
  if (now && before !== undefined && now.caller !== before) startAfresh();
});
addEventListener("hashchange", draw);
acceptDrops(receive);
// Under a prefix without its last slash, every link would load the page anew.
history.replaceState(null, "", new URL(`#/${currentAddress()}`, document.baseURI));
history.scrollRestoration = "manual";
draw();

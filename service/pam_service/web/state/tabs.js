// Several tabs. A link that is opened in a new tab goes on from the tab that was used last. Each
// tab then has its own list of files, but a family of tabs shares its choices, so that what is
// unticked in one is not taken along from another.

import { redraw } from "../navigation.js";
import { ledger, PAGE } from "./ledger.js";
import { restore, save, state } from "./state.js";
import { PREFIX } from "./storage.js";

const ROLL_CALL_MILLISECONDS = 1000;
const channel = new BroadcastChannel(PREFIX);
const others = [];
let usedAt = 0;
let hasNewChoices = false;

/** Is called once the caller is known. With `needsItems`, it waits for those of another tab. */
export async function meetOtherTabs(needsItems) {
  const earlierPage = state.page;
  const isAlone = !ledger.entries.some((entry) => entry.holders?.length > 0);
  channel.postMessage({ caller: state.caller, isRollCall: true });
  const rollCall = new Promise((resolve) => setTimeout(resolve, ROLL_CALL_MILLISECONDS));
  rollCall.then(() => {
    // A page that crashed or was discarded could not say that it has gone.
    if (!others.some(({ page }) => page === earlierPage)) ledger.forgetHolder(earlierPage);
  });
  if (needsItems && state.items.length === 0 && !isAlone) {
    await rollCall;
    const working = others.filter((other) => other.state.items.length > 0);
    restore(working.sort((one, other) => other.usedAt - one.usedAt)[0]?.state);
  }
  state.page = PAGE;
  save();
}

export function shareChoices() {
  const { caller, family, choices } = state;
  channel.postMessage({ caller, family, choices });
}

channel.onmessage = ({ data }) => {
  if (data.caller !== state.caller) return;
  if (data.isRollCall) channel.postMessage({ caller: state.caller, page: PAGE, usedAt, state });
  else if (data.page) others.push(data);
  else if (data.family === state.family) {
    state.choices = data.choices;
    save();
    hasNewChoices = true;
    showNewChoices();
  }
};

/** Drawing may start jobs, so a tab waits with it until it can be seen. */
function showNewChoices() {
  if (!hasNewChoices || document.hidden) return;
  hasNewChoices = false;
  redraw();
}

document.addEventListener("visibilitychange", showNewChoices);
for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (usedAt = Date.now()));

// Where new files lead, from whichever screen they arrive on.

import { currentAddress, go } from "../navigation.js";
import { addFiles, correct, idsOf, itemsOf } from "../state/items.js";
import { state } from "../state/state.js";
import { nameList } from "../words.js";
import { release } from "../work/slots.js";

const CONVERTIBLE = ["export", "text", "answer"];

export function receive(files) {
  if (files.length === 0) return go(currentAddress(), { notice: "That folder is empty." });
  const [screen] = currentAddress().split("/");
  if (["check", "repair"].includes(screen)) {
    const [item, ...others] = itemsOf(state.subject);
    const isSound = state.slots.check?.result?.valid || CONVERTIBLE.includes(item?.kind);
    const isCorrection = item && others.length === 0 && !isSound;
    return start("check", isCorrection ? correct(item, files) : addFiles(files));
  }
  const added = addFiles(files);
  if (screen === "paste") return go(currentAddress(), { notice: `Added ${nameList(added)}.` });
  go("");
}

/** Checks, repairs or merges these items. The work is always done anew. */
export function start(screen, items, options) {
  state.subject = idsOf(items);
  release(screen);
  go(screen, options);
}

/** Shows the check that has just found an item to be invalid. */
export function showCheck(item, notice) {
  state.subject = [item.id];
  go("check", { replace: true, notice });
}

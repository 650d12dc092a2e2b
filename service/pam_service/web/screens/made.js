// A repair or a merge by itself: the new bundle, and what was changed.

import { go, redirect } from "../navigation.js";
import { answersFor, requireHidden } from "../state/answers.js";
import { hasChoices } from "../state/choices.js";
import { addJob, itemsOf, leavesSomethingOut } from "../state/items.js";
import { state } from "../state/state.js";
import { showCheck, start } from "../views/adding.js";
import { downloadButton, retention } from "../views/bundle.js";
import { changes } from "../views/changes.js";
import { actions, button, h, link } from "../views/dom.js";
import { findings } from "../views/findings.js";
import { line, lossLines, lossList, noteList } from "../views/losses.js";
import { unreachedLines } from "../views/reading-account.js";
import {
  ageNotice,
  hasStore,
  isStoreAlone,
  verdictCard,
  verdictSentence,
} from "../views/verdict.js";
import { nameList } from "../words.js";
import { findCulprit, identify } from "../work/checking.js";
import { run } from "../work/slots.js";

export async function repairScreen(watcher) {
  const items = itemsOf(state.subject);
  if (items.length === 0) return redirect("");
  try {
    return await madeView(items, await run("repair", { operation: "repair", items }, watcher));
  } catch (error) {
    if (error.code !== "input-invalid") throw error;
    return start("check", items, { replace: true });
  }
}

export async function mergeScreen(watcher) {
  const items = itemsOf(state.subject);
  if (items.length === 0) return redirect("");
  const options = { ...state.options, ...answersFor(items), explain: true };
  try {
    const made = await run("merge", { operation: "merge", items, options }, watcher);
    requireHidden(made.result, items);
    if (leavesSomethingOut()) await identify(items, watcher);
    return await madeView(items, made);
  } catch (error) {
    const culprit = await findCulprit(error, items, watcher);
    if (culprit) return showCheck(culprit.item, "Nothing was merged, because of this file.");
    throw error.isQuestion ? Object.assign(error, { united: items }) : error;
  }
}

async function madeView(items, { job, result: report, expiresAt }) {
  const { valid, merge, repair, warnings } = report;
  // A repair's findings are listed in full below. A merge's are mostly those of converting.
  const { losses, notes } = await lossLines([merge ? report : { repair }]);
  const lines = [
    hasChoices() &&
      line(
        "What you unticked, edited or hid under Review is unchanged in this bundle.",
        "Those choices apply under Take.",
      ),
    isStoreAlone(report) &&
      line(
        "This download holds no chats or attached files.",
        "You brought only the memory file, which lists them. Put it back into its bundle, or bring the whole bundle as a ZIP or a folder.",
      ),
    ...unreachedLines(merge ? items : [{ ...items[0], job }], { withChats: true }),
    ...losses,
  ].filter(Boolean);

  function goOnWithIt() {
    // Review reads the files themselves, so that it can tell what they lost and what is new.
    if (merge) return go("review");
    addJob({ job, name: `${items[0].name} (repaired)` }, items[0]);
    go(state.items.length > 1 ? "" : "review", { replace: true });
  }

  const hasOthers = state.items.length > items.length;
  const onward = hasOthers ? "Use it in place of the original" : hasStore(report) && "Review it";
  const isDoubtful = lines.length > 0 || (repair && warnings.length > 0);
  return h(
    "div",
    {},
    ageNotice(items),
    verdictCard(
      {
        tone: !valid ? "bad" : isDoubtful ? "warn" : "good",
        heading: valid
          ? `Your ${merge ? "merged" : "repaired"} bundle is ready`
          : "The new bundle still has errors",
        names: nameList(items),
      },
      h("p", {}, verdictSentence(report)),
      lossList("Worth knowing", lines),
      noteList(notes),
      actions(
        valid
          ? [
              downloadButton("Download the bundle", job, "bundle", { style: "primary" }),
              onward && button(onward, goOnWithIt),
            ]
          : downloadButton("Download it with its errors", job, "bundle", {
              query: { allow_invalid: true },
            }),
        link("Back to my files", ""),
      ),
      retention(expiresAt),
    ),
    !valid && findings(report),
    changes(repair ?? merge),
    valid && repair && findings(report),
  );
}

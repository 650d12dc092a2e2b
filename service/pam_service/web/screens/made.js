// A repair or a merge by itself: the new bundle, and what was changed.

import { go, redirect } from "../navigation.js";
import { hasChoices } from "../state/choices.js";
import { addJob, itemsOf, leavesSomethingOut, readingOptions } from "../state/items.js";
import { state } from "../state/state.js";
import { start } from "../views/adding.js";
import { downloadButton, retention } from "../views/bundle.js";
import { changes } from "../views/changes.js";
import { actions, button, h, link } from "../views/dom.js";
import { findings } from "../views/findings.js";
import { line, lossLines, lossList } from "../views/losses.js";
import { unreachedLines } from "../views/reading-account.js";
import { hasStore, verdictCard, verdictSentence } from "../views/verdict.js";
import { nameList } from "../words.js";
import { findCulprit, identify } from "../work/checking.js";
import { run, takeOver } from "../work/slots.js";

export async function repairScreen(watcher) {
  const items = itemsOf(state.subject);
  if (items.length === 0) return redirect("");
  try {
    return await madeView(
      "repaired",
      items,
      await run("made", { operation: "repair", items }, watcher),
    );
  } catch (error) {
    if (error.code !== "input-invalid") throw error;
    return start("check", items, { replace: true });
  }
}

export async function mergeScreen(watcher) {
  const items = itemsOf(state.subject);
  if (items.length === 0) return redirect("");
  const options = { ...readingOptions(), owner_id: state.options.owner_id };
  try {
    const made = await run("made", { operation: "merge", items, options }, watcher);
    if (leavesSomethingOut()) await identify(items, watcher);
    return await madeView("merged", items, made);
  } catch (error) {
    const culprit = await findCulprit(error, items, watcher);
    if (!culprit) throw error;
    return start("check", [culprit], {
      replace: true,
      notice: "Nothing was merged, because of this file.",
    });
  }
}

async function madeView(adjective, items, { job, result: report, expiresAt }) {
  const { valid, merge, repair, warnings } = report;
  // A repair's findings are listed in full below. A merge's are mostly those of converting.
  const lines = [
    ...unreachedLines(merge ? items : [{ ...items[0], job }], { withChats: true }),
    ...(await lossLines([merge ? report : { repair }])),
  ];
  if (hasChoices())
    lines.unshift(
      line(
        "What you unticked or hid under Review is still in this bundle.",
        "Those choices apply under Take.",
      ),
    );

  function goOnWithIt() {
    // With the exports still in the list, what was left out of them can be let in again.
    if (merge && leavesSomethingOut()) return go("review");
    const item = addJob(
      takeOver("made"),
      merge ? "Merged bundle" : `${items[0].name} (repaired)`,
      items,
    );
    if (!valid) start("check", [item], { replace: true });
    else go(state.items.length > 1 ? "" : "review", { replace: true });
  }

  const onward = !valid
    ? "See what is left"
    : state.items.length > items.length
      ? "Use it in place of the original"
      : "Review it";
  return h(
    "div",
    {},
    verdictCard(
      {
        tone: !valid ? "bad" : lines.length + warnings.length > 0 ? "warn" : "good",
        heading: valid ? `Your ${adjective} bundle is ready` : "The new bundle still has errors",
        names: nameList(items),
      },
      h("p", {}, verdictSentence(report)),
      lossList("Worth knowing", lines),
      actions(
        downloadButton("Download the bundle", job, "bundle?allow_invalid=true", "primary"),
        (!valid || hasStore(report) || state.items.length > items.length) &&
          button(onward, goOnWithIt),
        link("Back to my files", ""),
      ),
      retention(expiresAt),
    ),
    !valid && findings(report),
    changes(repair ?? merge),
    valid && repair && findings(report),
  );
}

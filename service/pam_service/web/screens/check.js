// The verdict on some items, and the next step that the server advises.

import { go, redirect } from "../navigation.js";
import { correct, itemsOf, remove } from "../state/items.js";
import { state } from "../state/state.js";
import { receive, start } from "../views/adding.js";
import { actions, button, h, link, name, section } from "../views/dom.js";
import { findings } from "../views/findings.js";
import { picker } from "../views/picking.js";
import { prose } from "../views/prose.js";
import {
  ageNotice,
  hasStore,
  isStoreAlone,
  verdictCard,
  verdictHeading,
  verdictSentence,
} from "../views/verdict.js";
import { count, nameList } from "../words.js";
import { check } from "../work/checking.js";

const NOT_PAM = {
  export: ["This is an assistant’s export", "It is not PAM yet, and it can be converted."],
  text: [
    "This is plain text",
    "It is not PAM. If it lists what an assistant remembers, it can be converted.",
  ],
  answer: [
    "This is an answer to a digest",
    "It is not PAM. Together with its chats, it gives memories.",
  ],
};

export async function checkScreen(watcher) {
  const items = itemsOf(state.subject);
  if (items.length === 0) return redirect("");
  const report = await check(items, watcher);
  const { input, cause } = report.advice;
  const names = nameList(items);
  if (input === "pam")
    return h(
      "div",
      {},
      ageNotice(items),
      verdict(report, items),
      oneByOne(report, items),
      findings(report),
    );
  if (input in NOT_PAM) {
    const [heading, sentence] = NOT_PAM[input];
    return verdictCard(
      { heading, names },
      h("p", {}, sentence),
      actions(link("Convert and review", "review", "button primary"), link("Back to my files", "")),
    );
  }
  const hasPlaces = report.errors.some(({ line, column }) => line > 1 || column > 1);
  return h(
    "div",
    {},
    verdictCard(
      { tone: "bad", heading: "This is neither PAM nor an export that can be read", names },
      h("p", {}, prose(cause ?? report.errors[0].message)),
      actions(waysOut(items, "Choose another")),
    ),
    hasPlaces && findings(report),
  );
}

function verdict(report, items) {
  const { valid, warnings, advice } = report;
  const onward = state.items.length > items.length ? "Review it with the rest" : "Review it";
  const tone = valid ? (warnings.length > 0 ? "warn" : "good") : "bad";
  return verdictCard(
    { tone, heading: verdictHeading(report), names: nameList(items) },
    h("p", {}, verdictSentence(report), " ", repairSentence(report, items)),
    isStoreAlone(report) &&
      h("p", {}, "It only lists its chats. Their messages and files were not sent, and not checked."),
    actions(
      advice.repair_helps &&
        items.length === 1 &&
        button("Repair it", () => start("repair", items), !valid && "primary"),
      valid
        ? [
            hasStore(report) && link(onward, "review", "button primary"),
            link("Back to my files", ""),
          ]
        : waysOut(items, "Check a corrected"),
    ),
  );
}

function repairSentence({ valid, advice }, items) {
  const { repair_helps: helps, errors_after_repair: left } = advice;
  if (items.length > 1) return !valid && "Repair takes one at a time, so check each by itself below.";
  if (!helps) return !valid && "Repair cannot help here, so follow the advice below.";
  const outcome = left > 0 ? `, with ${count(left, "errors")} left for you` : "";
  return `Repair makes a mended copy${outcome}. It never changes the words of a memory.`;
}

function waysOut(items, label) {
  const [item] = items;
  const hasOthers = state.items.length > items.length;
  const isFolder = items.length === 1 && item.fileCount > 0;
  const replace = (files) =>
    items.length === 1 ? start("check", correct(item, files)) : receive(files);
  function leaveOut() {
    items.forEach(remove);
    go("");
  }
  return [
    items.length === 1 && item.text
      ? link("Edit the text", `paste/${item.id}`, "button")
      : picker(`${label} ${isFolder ? "folder" : "file"}`, replace, { folder: isFolder }),
    hasOthers && button("Leave it out", leaveOut),
    link("Back to my files", ""),
  ];
}

/** Repair takes one store at a time, and an export among PAM files is no fault of theirs. */
function oneByOne({ valid }, items) {
  const row = (item) =>
    h(
      "li",
      {},
      name(item.name),
      button("Check by itself", () => start("check", [item])),
    );
  return (
    !valid &&
    items.length > 1 &&
    section("One at a time", h("ul", { class: "rows" }, items.map(row)))
  );
}

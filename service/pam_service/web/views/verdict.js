// The card at the top of every outcome, and the words for a report's verdict.

import { filesOf } from "../state/items.js";
import { amounts } from "../words.js";
import { h, name } from "./dom.js";
import { icon } from "./icons.js";

const KINDS = {
  "memory-store": "memory file",
  conversation: "conversation",
  embeddings: "embeddings file",
  bundle: "bundle",
};
const SIGNATURES = {
  verified: "Its signature matches the key that it names.",
  invalid: "Its signature does not match.",
  unreadable: "Its signature cannot be read.",
  unchecked: "Its signature was not checked.",
};

export function verdictCard({ tone, heading, names }, ...children) {
  return h(
    "div",
    { class: `card verdict ${tone ?? ""}` },
    h(
      "header",
      {},
      tone && h("span", { class: "seal" }, icon(tone)),
      h("div", {}, h("h1", {}, heading), names && h("p", { class: "quiet" }, name(names))),
    ),
    children,
  );
}

/** A conversation or an embeddings file cannot be reviewed by itself. */
export const hasStore = ({ kind }) => ["memory-store", "bundle"].includes(kind);

/** Whether the report is on a memory file that was sent without the files that it lists. */
export const isStoreAlone = ({ valid, summary }) =>
  valid && summary.conversations > 0 && summary.files === 1;

/** After a reload the page cannot tell whether the files are still as they were. */
export function ageNotice(items) {
  const words =
    "This result is from before the page was reloaded. If you have changed the files since, choose them again.";
  return !items.every(filesOf) && h("p", { class: "notice" }, words);
}

export function verdictHeading({ valid, kind }) {
  if (kind === "unknown") return "This cannot be read as PAM";
  return valid ? `This is a valid PAM ${KINDS[kind]}` : `This ${KINDS[kind]} is not valid`;
}

export function verdictSentence(report) {
  const { summary, valid } = report;
  const found = amounts({ errors: total(report, "errors"), warnings: total(report, "warnings") });
  const { memories, conversations, messages, embeddings } = summary;
  const held = amounts({ memories, conversations, messages, embeddings });
  const sentences = valid
    ? [held ? `It holds ${held}.` : "It holds no memories yet.", found && `See ${found} below.`]
    : [`The check found ${found}.`];
  return [...sentences, SIGNATURES[summary.signature]].filter(Boolean).join(" ");
}

/** A report lists only the first findings of each code, and counts them all. */
export function unlisted(report, code) {
  const all = [...report.errors, ...report.warnings, ...report.notes];
  return report.counts[code] - all.filter((finding) => finding.code === code).length;
}

function total(report, severity) {
  const codes = new Set(report[severity].map((finding) => finding.code));
  return [...codes].reduce((sum, code) => sum + unlisted(report, code), report[severity].length);
}

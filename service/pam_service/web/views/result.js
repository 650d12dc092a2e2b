// A report: the verdict first, then what to do next, then the particulars.

import { fetchBundle, remoteBundle } from "../api/bundle.js";
import { documentFinder } from "../files/members.js";
import { session } from "../session.js";
import { changes } from "./changes.js";
import { memoryChart } from "./chart.js";
import { carriedOver, leftBehind } from "./conversion.js";
import { button, h } from "./dom.js";
import { findings } from "./findings.js";
import { handover } from "./handover.js";
import { icon } from "./icons.js";
import { retention } from "./kept.js";
import { patientButton } from "./patient-button.js";
import { verdictCard, verdictHeading, verdictSentence } from "./verdict.js";

const REPAIR_PROMISE = " Repair makes a mended copy, and never changes the words of a memory.";
const FILES_GONE = "To repair it, copy from it or see its lines, choose the file once more.";
const URL_LIFETIME_MILLISECONDS = 60_000;

/** `job` is there if the run made a bundle, and `files` unless the page was reloaded since. */
export function resultView(outcome, go) {
  const { action, names, report, job, files } = outcome;
  const { conversion, repair, merge, summary, valid } = report;
  const verdict = { tone: valid ? "good" : "bad", heading: verdictHeading(action, report), names };
  const faults = findings(report, finderFor(outcome));
  return h(
    "div",
    {},
    verdictCard(
      verdict,
      h("p", {}, verdictSentence(report), canRepair(outcome) && REPAIR_PROMISE),
      h(
        "div",
        { class: "actions" },
        job && download(job),
        nextStep(outcome, go),
        button("Start again", () => go.home()),
      ),
      valid && summary.memories > 0 && (job || files) ? handover(outcome) : null,
    ),
    !valid && faults,
    conversion && carriedOver(conversion),
    valid && memoryChart(summary.memories_by_type),
    conversion && leftBehind(conversion),
    (repair ?? merge) && changes(repair ?? merge),
    valid && faults,
    job && retention(job, go),
  );
}

/** A repair or merge is judged by the bundle it made; other reports point into the upload. */
function finderFor({ action, job, files }) {
  if (action === "repair" || action === "merge")
    return documentFinder(async () => [await remoteBundle(job)]);
  return files && documentFinder(async () => files);
}

function canRepair({ action, report, job, files }) {
  const hasFaults = !report.valid || (action === "validate" && report.warnings.length > 0);
  // A slip such as a stray comma hides what kind of file it is, yet can be mended.
  const hasSlip =
    report.kind === "unknown" && "json-syntax" in report.counts && !mayBeExport(report);
  const isRepairable = hasSlip || ["memory-store", "bundle"].includes(report.kind);
  return action !== "repair" && hasFaults && isRepairable && Boolean(job ?? files);
}

function mayBeExport({ kind, errors }) {
  return kind === "unknown" && errors.some(({ hint }) => /\bconvert\b/i.test(hint));
}

function nextStep(outcome, go) {
  const { report, job, files } = outcome;
  if (canRepair(outcome)) {
    const repair = () => go.run(job ? { action: "repair", job } : { action: "repair", files });
    return button("Repair it", repair, !job && !report.valid && "primary");
  }
  if (job) return null;
  if (!files) return h("span", { class: "quiet afterword" }, FILES_GONE);
  const convert = () => go.run({ action: "convert", files });
  return mayBeExport(report) && button("Convert it to PAM", convert, "primary");
}

/** A link lets the browser write straight to disk, but cannot carry a key. */
function download(job) {
  const label = [icon("download"), "Download the bundle"];
  if (!session.key)
    return h("a", { class: "button primary", href: job.links.bundle, download: true }, label);
  return patientButton(label, "Downloading…", async () => save(await fetchBundle(job)), "primary");
}

function save(file) {
  const href = URL.createObjectURL(file);
  h("a", { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), URL_LIFETIME_MILLISECONDS);
}

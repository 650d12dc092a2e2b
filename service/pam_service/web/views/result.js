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
      h("p", {}, verdictSentence(report)),
      h(
        "div",
        { class: "actions" },
        job && download(job),
        nextSteps(outcome, go),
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

function nextSteps({ action, report, job, files }, go) {
  if (!job && !files) return button("Choose the file again to do more", () => go.home(), "primary");
  if (report.errors.some((finding) => finding.code === "document-unknown")) {
    return button("Convert it to PAM", () => go.run({ action: "convert", files }), "primary");
  }
  const hasFaults = !report.valid || (action === "validate" && report.warnings.length > 0);
  const isRepairable = action !== "repair" && ["memory-store", "bundle"].includes(report.kind);
  const repair = () => go.run(job ? { action: "repair", job } : { action: "repair", files });
  return (
    hasFaults && isRepairable && button("Repair it", repair, !job && !report.valid && "primary")
  );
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

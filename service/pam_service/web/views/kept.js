// What this tab has left on the server, and the way to erase it.

import { session } from "../session.js";
import { moment } from "../words.js";
import { button, h, name, section } from "./dom.js";
import { patientButton } from "./patient-button.js";

export function keptRuns(go) {
  if (session.kept.length === 0) return null;
  return section(
    "Still on the server",
    h(
      "ul",
      { class: "rows" },
      session.kept.map((run) =>
        h(
          "li",
          {},
          h("span", {}, "Made from ", name(run.names)),
          h(
            "span",
            { class: "actions" },
            button("Open", () => go.reopen(run)),
            patientButton("Erase", "Erasing…", () => go.erase(run.jobId), "danger"),
          ),
        ),
      ),
    ),
  );
}

export function retention(job, go) {
  return section(
    "On the server",
    h(
      "p",
      { class: "quiet" },
      "The bundle is kept, encrypted, until ",
      h("time", { datetime: job.expires_at }, moment(job.expires_at)),
      ". Once you have downloaded it, you can erase it for good.",
    ),
    h(
      "div",
      { class: "actions" },
      patientButton("Erase from the server", "Erasing…", () => go.erase(job.id), "danger"),
    ),
  );
}

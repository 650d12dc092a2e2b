// The person's archive, which every way out offers.

import { download } from "../api/jobs.js";
import { moment } from "../words.js";
import { actions, h, link, quiet } from "./dom.js";
import { icon } from "./icons.js";
import { patientButton } from "./patient-button.js";

export function downloadButton(label, job, path, { style, query } = {}) {
  const work = () => download(job, path, { query });
  return patientButton([icon("download"), label], "Downloading…", work, style);
}

export function retention(expiresAt) {
  return quiet(
    "The server keeps it, encrypted, until ",
    h("time", { datetime: expiresAt }, moment(expiresAt)),
    ". ",
    link("Erase it sooner", "stored"),
  );
}

export function bundleOffer({ job, expiresAt }, style) {
  return h(
    "section",
    { class: "card stack tight part" },
    h("h2", {}, "Your archive"),
    h(
      "p",
      {},
      "This PAM bundle holds all that you kept, in an open format. No destination takes everything, so keep it, and bring it back with your next export. ",
      "It also remembers what you unticked, so it is for you alone. For anyone else, ",
      link("make a copy to hand on", "file/pam"),
      ".",
    ),
    actions(downloadButton("Download your archive", job, "bundle", { style })),
    retention(expiresAt),
  );
}

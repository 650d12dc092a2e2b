// The frame of every destination's screen.

import { bundleOffer } from "./bundle.js";
import { privacyLines } from "./choices-made.js";
import { h, link, quiet } from "./dom.js";
import { lossList } from "./losses.js";
import { prose } from "./prose.js";
import { readingAccount } from "./reading-account.js";
import { verdictCard } from "./verdict.js";

export async function destinationView(destination, ...children) {
  const { contents, chosen, taken, caution, tone, ...verdict } = destination;
  const cautions = [caution, ...privacyLines(contents, chosen, taken)].filter(Boolean);
  const hasLosses = (await readingAccount(contents)).losses.length > 0;
  return h(
    "div",
    {},
    h("p", { class: "back" }, link("‹ All destinations", "take")),
    verdictCard(
      { ...verdict, tone: cautions.length > 0 || hasLosses ? "warn" : tone },
      lossList("Before you pass this on", cautions, { showsAll: true }),
      hasLosses &&
        h(
          "p",
          { class: "caution" },
          "Not everything in your files came over as it was. ",
          link("See what", "review"),
        ),
      children,
    ),
    bundleOffer(chosen),
  );
}

export function steps(howToImport, caveat) {
  return h(
    "section",
    { class: "steps stack tight" },
    h("h2", {}, "How to import it"),
    h("p", {}, prose(howToImport)),
    caveat && quiet(caveat),
  );
}

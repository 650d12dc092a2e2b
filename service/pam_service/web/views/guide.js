// How to get each provider's export.

import { facts, h, section } from "./dom.js";
import { prose } from "./prose.js";

export function guide(importers) {
  // Pasted text has a screen of its own.
  const files = importers.filter(({ generations }) => !generations[0].version.startsWith("pasted"));
  return section("How to get your export", h("div", { class: "guide" }, files.map(entry)));
}

function entry(info) {
  return h(
    "details",
    { name: "provider" },
    h("summary", {}, info.name),
    facts({
      "Get it": prose(info.how_to_export),
      "Carried over": prose(info.keeps),
      "Not in the export": prose(info.lacks),
    }),
  );
}

// How to get each provider's export.

import { importers } from "../api/catalogues.js";
import { providersAmong } from "./assistant.js";
import { button, fill, h, section } from "./dom.js";
import { explanation } from "./explanations.js";
import { prose } from "./prose.js";

export function guide() {
  const list = h("div", { class: "guide" });

  async function load() {
    try {
      fill(list, providersAmong(await importers()).map(entry));
    } catch (error) {
      fill(
        list,
        h(
          "p",
          { class: "quiet" },
          `${explanation(error).heading}. `,
          button("Try again", load, "link"),
        ),
      );
    }
  }

  load();
  return section("How to get your export", list);
}

function entry(info) {
  const facts = {
    "Get it": info.how_to_export,
    "Carried over": info.keeps,
    "Not in the export": info.lacks,
  };
  return h(
    "details",
    { name: "provider" },
    h("summary", {}, info.name),
    h(
      "dl",
      {},
      Object.entries(facts).map(([term, text]) => [h("dt", {}, term), h("dd", {}, prose(text))]),
    ),
  );
}

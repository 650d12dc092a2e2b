// What a repair or a merge changed, by kind of change.

import { capitalised, count, number } from "../words.js";
import { disclosure, h, section } from "./dom.js";
import { place } from "./place.js";
import { prose } from "./prose.js";

const FEW = 8;

export function changes({ changes: all, counts }) {
  const groups = [...Map.groupBy(all, (change) => change.code)];
  return section(
    "What was changed",
    h(
      "p",
      { class: "quiet" },
      all.length === 0
        ? "Nothing needed changing."
        : "The words of your memories and messages are as they were.",
    ),
    groups.map(([code, group]) => {
      const label = [
        capitalised(code.replaceAll("-", " ")).replace(/^(sdk|json|id|dag)\b/i, (s) => s.toUpperCase()),
        h("small", {}, count(counts[code], "places")),
      ];
      const list = () =>
        h(
          "ul",
          { class: "places" },
          group.map((change) => h("li", {}, place(change), h("p", {}, prose(change.message)))),
          counts[code] > group.length &&
            h(
              "li",
              { class: "quiet" },
              `${number(counts[code] - group.length)} more are not listed.`,
            ),
        );
      return disclosure(label, list, { class: "change", open: all.length <= FEW });
    }),
  );
}

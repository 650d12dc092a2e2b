// Memories by type, as a table whose cells are bars.

import { capitalised, number } from "../words.js";
import { h, section } from "./dom.js";

export function memoryChart(byType) {
  const rows = Object.entries(byType).sort(([, one], [, other]) => other - one);
  if (rows.length === 0) return null;
  const [[, most]] = rows;
  return section(
    "Memories by type",
    h(
      "table",
      { class: "chart", "aria-label": "Memories by type" },
      rows.map(([type, amount]) =>
        h(
          "tr",
          {},
          h("th", { scope: "row" }, capitalised(type)),
          h("td", {}, bar(amount / most), number(amount)),
        ),
      ),
    ),
  );
}

function bar(share) {
  const element = h("span", { class: "bar" });
  element.style.setProperty("--share", share);
  return element;
}

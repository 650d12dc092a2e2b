// The words around a hit of a search, with the words that matched marked.

import { h } from "./dom.js";

export function snippet({ snippet: text, marks }) {
  const letters = [...text]; // since the marks count code points
  const bounds = [0, ...marks.flat(), letters.length];
  const stretches = bounds.slice(1).map((end, at) => {
    const stretch = letters.slice(bounds[at], end).join("");
    return at % 2 ? h("mark", {}, stretch) : stretch;
  });
  return h("p", { class: "snippet", dir: "auto" }, stretches);
}

// The lines around a finding, read from the file that the browser holds.

import { excerpt } from "../files/excerpt.js";
import { disclosure, h } from "./dom.js";

// A string with its quotes, a number or word, or else one character.
const TOKEN = /^("(\\.|[^"\\])*"?|[\w.+-]+|.?)/su;

export function sourceLines(finding, findDocument, open) {
  if (!finding.line) return null;
  return disclosure("See it in the file", () => listing(finding, findDocument), {
    class: "lines",
    open,
  });
}

async function listing({ file, line, column }, findDocument) {
  const rows = await findDocument(file)
    .then((document) => (document ? excerpt(document, line, column ?? 1) : []))
    .catch(() => []);
  if (rows.length === 0) {
    return h(
      "p",
      { class: "quiet" },
      `The browser cannot show this file. Open it in an editor and go to line ${line}.`,
    );
  }
  return h(
    "div",
    { class: "listing" },
    rows.map((row) => listingRow(row, row.number === line, column)),
  );
}

function listingRow({ number, characters, from, length }, isFault, column) {
  const at = isFault && column ? column - 1 - from : characters.length;
  const before = characters.slice(0, at).join("");
  const rest = characters.slice(at).join("");
  const [token] = rest.match(TOKEN);
  return h(
    "div",
    { class: isFault && "fault" },
    h("span", { class: "line-number" }, String(number)),
    h(
      "code",
      {},
      from > 0 && "…",
      before,
      token !== "" && h("mark", {}, token),
      rest.slice(token.length),
      length > from + characters.length && "…",
    ),
  );
}

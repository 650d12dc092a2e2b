// The lines around a place in a file of any size. Only what will be shown is kept.

import { textPieces } from "./text.js";

const LINES_AROUND = 2;
const CHARACTERS_BEFORE = 60;
const WIDTH = 180;
const LOW_SURROGATES = /[\uDC00-\uDFFF]/g;

/**
 * Resolves to rows of `{number, characters, from, length}`: the part of each line that starts at
 * character `from`, and the length of all that was read. Empty if the file has no such line.
 */
export async function excerpt(file, line, column) {
  const rows = new Map();
  for await (const [number, text] of linePieces(file, line - LINES_AROUND, line + LINES_AROUND)) {
    if (!rows.has(number)) {
      const from = number === line && column > WIDTH / 2 ? column - 1 - CHARACTERS_BEFORE : 0;
      rows.set(number, { number, characters: [], from, length: 0 });
    }
    const row = rows.get(number);
    extend(row, text);
    // The rest of this line may be the rest of a huge file.
    if (number >= line && row.length > row.from + 100 * WIDTH) break;
  }
  // A tar archive is read as one file, in which a report's lines mean nothing.
  const isText = [...rows.values()].every((row) => !row.characters.includes("\0"));
  return isText && rows.has(line) ? [...rows.values()] : [];
}

async function* linePieces(file, first, last) {
  let number = 1;
  for await (const piece of textPieces(file)) {
    for (let start = 0; start < piece.length; number += 1) {
      const end = piece.indexOf("\n", start);
      if (number > last) return;
      if (number >= first) yield [number, piece.slice(start, end < 0 ? undefined : end)];
      if (end < 0) break;
      start = end + 1;
    }
  }
  if (number >= first && number <= last) yield [number, ""];
}

/** Reports count characters, of which an emoji is one, where JavaScript counts two. */
function extend(row, text) {
  const length = text.length - (text.match(LOW_SURROGATES)?.length ?? 0);
  const [start, end] = [row.from - row.length, row.from + WIDTH - row.length];
  if (start < length && end > 0) row.characters.push(...[...text].slice(Math.max(start, 0), end));
  row.length += length;
}

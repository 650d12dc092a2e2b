// Reads a file or ZIP entry as text, piece by piece, whether it is UTF-8, UTF-16 or gzipped.

export async function* textPieces(file) {
  let decoder = null;
  for await (const bytes of chunks(await unpacked(file))) {
    decoder ??= new TextDecoder(encodingOf(bytes));
    yield decoder.decode(bytes, { stream: true });
  }
}

export async function textHead(file, length) {
  let head = "";
  for await (const piece of textPieces(file)) {
    head += piece;
    if (head.length >= length) break;
  }
  return head.slice(0, length);
}

/** By the byte-order mark, or else by the zero beside the first character. */
function encodingOf([first, second]) {
  if (first === 0xfe || first === 0) return "utf-16be";
  if (first === 0xff || second === 0) return "utf-16le";
  return "utf-8";
}

async function unpacked(file) {
  const stream = await file.stream();
  if (!(file instanceof Blob)) return stream;
  const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
  const gzipped = first === 0x1f && second === 0x8b;
  return gzipped ? stream.pipeThrough(new DecompressionStream("gzip")) : stream;
}

// Safari cannot iterate over a stream.
async function* chunks(stream) {
  const reader = stream.getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel();
  }
}

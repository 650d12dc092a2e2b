// Reads a ZIP's directory, and single entries, without reading the rest.

const END = { signature: 0x06054b50, length: 22, longestComment: 0xffff };
const ZIP64_LOCATOR = { signature: 0x07064b50, length: 20 };
const ZIP64_END_LENGTH = 56;
const ZIP64_EXTRA_ID = 1;
const IN_ZIP64_EXTRA = 0xffffffff;
const ENTRY = { signature: 0x02014b50, length: 46 };
const LOCAL_HEADER_LENGTH = 30;
const LARGEST_DIRECTORY = 64 * 1024 * 1024;
const STORED = 0;
const LITTER = /\/$|(^|\/)(__MACOSX\/|\.DS_Store$)/;

/** The files in a ZIP, each `{name, stream()}`; null if it is no ZIP or its directory is damaged. */
export async function zipEntries(zip) {
  try {
    const directory = await findDirectory(zip);
    if (!directory || directory.length > LARGEST_DIRECTORY) return null;
    const records = await bytesAt(zip, directory.offset, directory.length);
    return [...readEntries(zip, records)].filter((entry) => !LITTER.test(entry.name));
  } catch (error) {
    if (error instanceof RangeError) return null;
    throw error;
  }
}

async function bytesAt(zip, offset, length) {
  return new DataView(await zip.slice(offset, offset + length).arrayBuffer());
}

const uint16 = (view, at) => view.getUint16(at, true);
const uint32 = (view, at) => view.getUint32(at, true);
const uint64 = (view, at) => Number(view.getBigUint64(at, true));

async function findDirectory(zip) {
  const length = Math.min(zip.size, ZIP64_LOCATOR.length + END.length + END.longestComment);
  const tail = await bytesAt(zip, zip.size - length, length);
  let end = length - END.length;
  while (end >= 0 && uint32(tail, end) !== END.signature) end -= 1;
  if (end < 0) return null;
  const locator = end - ZIP64_LOCATOR.length;
  if (locator < 0 || uint32(tail, locator) !== ZIP64_LOCATOR.signature) {
    return { length: uint32(tail, end + 12), offset: uint32(tail, end + 16) };
  }
  const end64 = await bytesAt(zip, uint64(tail, locator + 8), ZIP64_END_LENGTH);
  return { length: uint64(end64, 40), offset: uint64(end64, 48) };
}

function* readEntries(zip, records) {
  const decoder = new TextDecoder();
  for (let at = 0; at < records.byteLength && uint32(records, at) === ENTRY.signature;) {
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((n) =>
      uint16(records, at + n),
    );
    const nameAt = at + ENTRY.length;
    const extra = new DataView(records.buffer, nameAt + nameLength, extraLength);
    const method = uint16(records, at + 10);
    const [, packedSize, offset] = widened(
      [24, 20, 42].map((n) => uint32(records, at + n)),
      extra,
    );
    yield {
      name: decoder.decode(new DataView(records.buffer, nameAt, nameLength)).replaceAll("\\", "/"),
      stream: () => openEntry(zip, offset, packedSize, method),
    };
    at = nameAt + nameLength + extraLength + commentLength;
  }
}

/** Size, packed size and offset. Those too large for 32 bits stand, in this order, in `extra`. */
function widened(values, extra) {
  for (let at = 0; at + 4 <= extra.byteLength; at += 4 + uint16(extra, at + 2)) {
    if (uint16(extra, at) !== ZIP64_EXTRA_ID) continue;
    let taken = 0;
    return values.map((value) =>
      value === IN_ZIP64_EXTRA ? uint64(extra, at + 4 + 8 * taken++) : value,
    );
  }
  return values;
}

async function openEntry(zip, offset, packedSize, method) {
  const header = await bytesAt(zip, offset, LOCAL_HEADER_LENGTH);
  const start = offset + LOCAL_HEADER_LENGTH + uint16(header, 26) + uint16(header, 28);
  const packed = await zip.slice(start, start + packedSize).stream();
  return method === STORED ? packed : packed.pipeThrough(new DecompressionStream("deflate-raw"));
}

// Packs a folder's files as one tar archive, so that they can go up in pieces like any large file.
// A Blob only refers to its parts, so nothing is read or copied here.

const BLOCK = 512;
const encode = (text) => new TextEncoder().encode(text);
const padding = (size) => new Uint8Array((BLOCK - (size % BLOCK)) % BLOCK);

export function asTar(files, name) {
  const parts = files.flatMap((file) => {
    // An extended header holds a path of any length and script, and a size of any length.
    const fields = encode(record("path", file.name) + record("size", file.size));
    const extended = [header("x", fields.length), fields, padding(fields.length)];
    return [...extended, header("0", file.size % 8 ** 11), file, padding(file.size)];
  });
  return new File([...parts, new Uint8Array(2 * BLOCK)], name);
}

/** A record begins with its own length in bytes, which includes the digits of that number. */
function record(key, value) {
  const rest = ` ${key}=${value}\n`;
  const { length } = encode(rest);
  return `${length + `${length + `${length}`.length}`.length}${rest}`;
}

function header(type, size) {
  const block = new Uint8Array(BLOCK);
  const put = (offset, text) => block.set(encode(text), offset);
  put(0, "file");
  put(124, size.toString(8).padStart(11, "0"));
  put(148, " ".repeat(8));
  put(156, type);
  put(257, "ustar\u000000");
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  put(148, `${checksum.toString(8).padStart(6, "0")}\0`);
  return block;
}

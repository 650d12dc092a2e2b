// The files that a person picked or dropped. Those from a folder are named by their path in it.

import { named } from "../state/items.js";
import { button, h } from "./dom.js";

const LITTER = /(^|\/)(\.DS_Store|Thumbs\.db)$/;
// An assistant's own folder holds its sign-in, which has no reason to leave the computer.
const CREDENTIALS =
  /(^|\/)\.[^/]+\/(.+\/)?((\.credentials|auth|auth-profiles|oauth_creds)\.json|\.env)$/;

/** A button that opens the browser's dialog for files, or for a folder. */
export function picker(label, onFiles, { style, folder = false } = {}) {
  const onchange = () => onFiles(pickedFiles(input));
  const attributes = { type: "file", multiple: !folder, webkitdirectory: folder, hidden: true };
  const input = h("input", { ...attributes, onchange });
  return [button(label, () => input.click(), style), input];
}

function pickedFiles(input) {
  const files = [...input.files].map((file) => named(file, file.webkitRelativePath || file.name));
  input.value = ""; // or picking the same file again, once edited, would go unnoticed
  return withoutLitter(files);
}

export async function droppedFiles(transfer) {
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return [...transfer.files];
  return withoutLitter((await Promise.all(entries.map(filesUnder))).flat());
}

async function filesUnder(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [named(file, entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return files.flat();
    files.push(...(await Promise.all(batch.map(filesUnder))));
  }
}

function withoutLitter(files) {
  return files.filter((file) => !LITTER.test(file.name) && !CREDENTIALS.test(file.name));
}

// Finds a document among files and the entries of their ZIPs.

import { zipEntries } from "./zip.js";

// At a bundle's root, or in the one folder that was zipped or dropped.
const STORE = /^([^/]+\/)?memory-store\.json$/;

export function storeAmong(members) {
  return members.find((member) => STORE.test(member.name));
}

/** Gives a function from a report's `file` to that document, or to null where there is doubt. */
export function documentFinder(loadFiles) {
  let members = null;
  return async (path) => {
    members ??= loadFiles().then(membersOf);
    const all = await members;
    if (all.length === 1 && all[0].isLoose) return all[0].document;
    const matches = all.filter(({ fullPath }) => `/${fullPath}`.endsWith(`/${path}`));
    return matches.length === 1 ? matches[0].document : null;
  };
}

async function membersOf(files) {
  const members = [];
  for (const file of files) {
    const entries = await zipEntries(file);
    if (!entries) members.push({ fullPath: file.name, document: file, isLoose: true });
    for (const entry of entries ?? []) {
      members.push({ fullPath: `${file.name}/${entry.name}`, document: entry });
    }
  }
  return members;
}

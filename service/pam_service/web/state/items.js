// What a person has brought. An item is `{id, name, size, batch, at}` and one of: the files of a
// folder or a single file, which a reload loses; pasted `text`; or the `job` of a valid bundle.
//
// Whatever is chosen or edited gets a new id, so no result that was made earlier can stand for it.
// The files of one `batch` were chosen without a reload in between, and so can be sent together.
//
// An item may gain:
// - `kind`: what the server says it is, as in a report's `advice.input`.
// - `writer` and `isAccepted`: who wrote a list of memories, and that its preview was accepted.
// - `isLater`: the list was accepted after other items had been read, so what it adds is news.
// - `isMeantAsAnswer`: the person gave it as an answer to the digest, so it is never read as a list.
// - `uploads`: the ids of its resumable uploads.
// - `fault` and `isSetAside`: why it could not be read, and that the others are read without it.
// - `report`: what went wrong when the operator's model wrote this text.
// - `replaced`: the item whose place it took, for as long as that can be undone.

import { nextTime } from "./edits.js";
import { newId, save, state } from "./state.js";

const filesById = new Map();

export const idsOf = (items) => items.map((item) => item.id);
export const itemsOf = (ids) => state.items.filter((item) => ids.includes(item.id));
export const isList = (item) => item.kind === "text" && !item.isMeantAsAnswer;
export const isAnswer = (item) => item.kind === "answer";

export const leavesSomethingOut = ({ conversations, attachments, strip_ids } = state.options) =>
  !conversations || !attachments || strip_ids;

/** How a report names the item. */
export const sentName = (item) => (item.job ? `pam-bundle-${item.job.slice(0, 8)}.zip` : item.name);

/** Gives undefined if the files must be chosen again. */
export function filesOf(item) {
  if (item.job) return [];
  return item.text === undefined ? filesById.get(item.id) : [new File([item.text], item.name)];
}

/** Gives the new items. A file or folder takes the place of one with its name, or of `corrected`. */
export function addFiles(files, corrected) {
  const byTop = Map.groupBy(files, (file) => (file.name.includes("/") ? topOf(file) : file));
  const earlier = new Set(state.items.filter((item) => item.stamp));
  retrySetAside();
  return [...byTop.values()].map((group, at) => {
    const item = describe(group);
    const namesakes = [...earlier].filter((other) => other.name === item.name);
    const twin = namesakes.find((other) => other.stamp === item.stamp);
    const old = twin ?? (at === 0 && corrected ? corrected : namesakes[0]);
    earlier.delete(old);
    filesById.set(item.id, group);
    // A file that is chosen again goes on with its upload.
    return put({ ...item, ...(twin ? { uploads: twin.uploads } : { replaced: old }) }, old);
  });
}

/** A corrected file takes the place of its namesake in a folder, and the folder stays whole. */
export function correct(item, files) {
  const inFolder = (item.fileCount && filesOf(item)) || [];
  const namesakesOf = (file) => inFolder.filter(({ name }) => name.endsWith(`/${file.name}`));
  if (files.some((file) => namesakesOf(file).length !== 1)) return addFiles(files, item);
  const corrections = new Map(files.map((file) => [namesakesOf(file)[0], file]));
  const folder = inFolder.map((old) => named(corrections.get(old) ?? old, old.name));
  return addFiles(folder, item);
}

export function named(file, path) {
  return path === file.name ? file : new File([file], path, { lastModified: file.lastModified });
}

const topOf = (file) => file.name.split("/")[0];

function describe(files) {
  const size = files.reduce((sum, file) => sum + file.size, 0);
  const modified = files.reduce((latest, file) => Math.max(latest, file.lastModified), 0);
  const name = topOf(files[0]);
  const fileCount = name === files[0].name ? undefined : files.length;
  return { id: newId(), name, size, fileCount, stamp: `${files.length} ${size} ${modified}` };
}

/** `fields` hold the `text`. The item is numbered if its `name` is taken. */
export function addText({ name: given, ...fields }, old) {
  const names = new Set(state.items.map((item) => item.name));
  let name = old?.name ?? given;
  for (let number = 2; !old && names.has(name); number += 1) name = `${given} ${number}`;
  return put({ id: newId(), name, size: new Blob([fields.text]).size, ...fields }, old);
}

export const addJob = ({ job, name }, old) => put({ id: newId(), name, job, kind: "pam" }, old);

function put(item, old) {
  Object.assign(item, { batch: state.batch, at: old?.at ?? nextTime() });
  if (old) state.items[state.items.indexOf(old)] = item;
  else state.items.push(item);
  delete old?.replaced;
  state.subject = state.subject.map((id) => (id === old?.id ? item.id : id));
  save();
  return item;
}

export function update(item, changes) {
  Object.assign(item, changes);
  save();
}

export function remove(item) {
  state.items = state.items.filter((other) => other !== item);
  if (item.stamp) retrySetAside();
  if (state.items.length === 0) state.family = newId();
  save();
}

/** A part of an export may be readable in other company. */
function retrySetAside() {
  for (const item of state.items) if (filesOf(item)) delete item.isSetAside;
}

/**
 * Providers use the same names, so two files called conversations.json may both be wanted. If the
 * first was read, the second is merged into its bundle, and the report then says what is new.
 */
export function keepBoth(item, wasRead) {
  const { replaced } = item;
  state.items.splice(state.items.indexOf(item), 0, replaced);
  if (wasRead) item.batch = state.batch = Math.max(state.batch, replaced.batch + 1);
  update(item, { replaced: undefined });
}

/** Lets go of the files that were `read`, so that their bundle stands for them from now on. */
export function closeBatch(read) {
  const others = state.items.filter((item) => item.batch === state.batch && !read.includes(item));
  state.batch += 1;
  for (const item of others) item.batch = state.batch;
  for (const item of read) filesById.delete(item.id);
  save();
}

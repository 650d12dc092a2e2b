// Tells PAM files from exports by a glance at each. The server has the last word.

import { storeAmong } from "./members.js";
import { textHead } from "./text.js";
import { zipEntries } from "./zip.js";

const GLANCE = 64 * 1024;
const MOST_EXAMINED = 200;
const PAM_PART = /"schema"\s*:\s*"portable-ai-memory-(conversation|embeddings)"/;
const PAM_STORE = /"schema"\s*:\s*"portable-ai-memory"|"content_hash"\s*:\s*"sha256:/;
const STRUCTURED = /^\s*(\{|<|\[\s*([{\]"]|$))|[\0-\x08]/;

/**
 * Resolves to the `kinds` of the first files (bundle, store, part, text, empty or export) and the
 * `action` that suits them together.
 */
export async function identify(files) {
  const examined = files.slice(0, MOST_EXAMINED);
  const kinds = await Promise.all(examined.map((file) => kindOf(file).catch(() => "export")));
  const stores = kinds.filter((kind) => kind === "store" || kind === "bundle").length;
  const isPam = stores > 0 || kinds.includes("part") || storeAmong(files);
  return { kinds, action: stores > 1 ? "merge" : isPam ? "validate" : "convert" };
}

async function kindOf(file) {
  if (file.size === 0) return "empty";
  const head = await textHead(file, GLANCE);
  const isZip = head.startsWith("PK\x03\x04");
  const entries = isZip ? await zipEntries(file) : null;
  if (entries) return kindOfZip(entries);
  // A tar archive, or a ZIP that was cut short, shows its first names in the clear.
  if (isZip || head.includes("ustar\0") || head.includes("ustar  \0")) {
    return head.includes("memory-store.json") ? "bundle" : "export";
  }
  // A writer that sorts its keys puts "schema" near the end.
  const kind = pamKindOf(head) ?? pamKindOf(await file.slice(-GLANCE).text());
  if (kind) return kind;
  if (storeAmong([file])) return "store";
  return STRUCTURED.test(head) || /\.(csv|js|json)$/i.test(file.name) ? "export" : "text";
}

async function kindOfZip(entries) {
  if (storeAmong(entries)) return "bundle";
  const json = entries.find((entry) => entry.name.endsWith(".json"));
  return json && pamKindOf(await textHead(json, GLANCE)) ? "bundle" : "export";
}

function pamKindOf(text) {
  if (PAM_PART.test(text)) return "part";
  return PAM_STORE.test(text) ? "store" : null;
}

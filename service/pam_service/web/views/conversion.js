// What a conversion carried over, and what it did not.

import { importers } from "../api/catalogues.js";
import { capitalised, count, noun, number } from "../words.js";
import { disclosure, h, name, section } from "./dom.js";
import { prose } from "./prose.js";

export function carriedOver({ read, written, unlinked_attachments: unlinked }) {
  const kinds = Object.keys(written).filter((kind) => written[kind] > 0 || kind === "memories");
  return section(
    "Carried over",
    h(
      "ul",
      { class: "figures" },
      kinds.map((kind) =>
        h(
          "li",
          {},
          h("strong", {}, number(written[kind])),
          " ",
          read[kind] > written[kind] ? `of ${count(read[kind], kind)}` : noun(written[kind], kind),
        ),
      ),
    ),
    fileList(
      `Also in the bundle: ${count(unlinked.length, "files")} that no message refers to`,
      unlinked.map((attachment) => attachment.name ?? attachment.ref),
    ),
  );
}

export function leftBehind(conversion) {
  const {
    skip_reasons: reasons,
    files_left_alone: files,
    files_left_alone_total: total,
  } = conversion;
  const list = h(
    "ul",
    { class: "reasons" },
    reasons.map(({ kind, reason, count: amount }) =>
      h(
        "li",
        {},
        h("strong", {}, count(amount, kind)),
        h("span", {}, prose(`${capitalised(reason)}.`)),
      ),
    ),
  );
  addProviderGaps(list, conversion.importers);
  return section(
    "Not carried over",
    reasons.length === 0 &&
      h("p", { class: "quiet" }, "Every record that was read is in the bundle."),
    list,
    fileList(`Nothing was taken from ${count(total, "files")}`, files, total),
  );
}

async function addProviderGaps(list, uses) {
  const isUsed = (info) =>
    info.generations.some(({ version }) => uses.some((use) => use.version === version));
  for (const info of (await importers().catch(() => [])).filter(isUsed)) {
    const label = `What ${info.provider ? info.name : "a pasted list"} leaves out`;
    list.append(h("li", {}, h("strong", {}, label), h("span", {}, prose(info.lacks))));
  }
}

function fileList(label, paths, total = paths.length) {
  const list = () =>
    h(
      "ul",
      { class: "paths" },
      paths.map((path) => h("li", {}, name(path))),
      total > paths.length && h("li", {}, `and ${number(total - paths.length)} more`),
    );
  return total > 0 && disclosure(label, list, { class: "more" });
}

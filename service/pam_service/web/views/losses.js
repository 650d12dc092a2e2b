// What was not carried over, a line for each cause. Only a real loss is amber; the rest are notes.

import { importers, rules } from "../api/catalogues.js";
import { amounts, count, nameList, number } from "../words.js";
import { chatLink, titleOf } from "./chat-link.js";
import { button, disclosure, facts, h, name } from "./dom.js";
import { prose } from "./prose.js";

const SHOWN_AT_FIRST = 3;
const LISTED_AT_ONCE = 100;
// A report names no more things than this for one reason.
const MOST_NAMED = 100;
// Whole files come first, since they are the largest losses.
const GRAVEST = ["upload-unread", "part-missing", "record-skipped", "secret-found"];
// With these warnings, every word came over.
const HARMLESS_CODES = [
  "time-guessed",
  "grouping-guessed",
  "link-repaired",
  "conversation-repeated",
  "json-encoding",
  "secrets-hidden",
  "attachments-unsearched",
  "derived-mismatch",
  "dag-mismatch",
  "bundle-index-stale",
  "bundle-file-unlisted",
];
// What was skipped for such a reason is there already, held nothing, or was not wanted. A reason
// that is not known here counts as a loss.
const HARMLESS_REASON = new RegExp(
  [
    "the same |already|repeats|copied from|shared copy|preview of",
    "empty|blank|nothing is stored|only points|an index of|itself a memory",
    "no (value|message|text|readable text|description|instructions|observations)",
    "bookkeeping|an event|remark|heading|names the columns|provider's (example|own)",
    "statistic|front matter|another Google product",
    "to forget|forgotten|you removed|not asked for|retired|marked as deleted|did not save it",
  ].join("|"),
);
// The server's hints for these speak of options and commands.
const HINTS = {
  "part-missing":
    "Add every part of the export under Bring. If you have reloaded the page since, add the earlier parts again too, so that all are read together.",
  "secret-found": "Before you pass it on, tick “Passwords and keys” under “Private details”.",
  "attachment-missing": "Providers often leave files out. If the export has more parts, add them.",
  "dropped-words-remain": "Under Take, you are offered to leave those out too.",
  "not-redacted": "Under Take, you are offered to give the words again.",
  "model-parts-failed": "Ask it again, perhaps with fewer chats ticked.",
  "model-context": "Tell whoever runs the service.",
};
// The warning `attachment-missing` says the same, and names the files.
const FILE_MISSING = "the file is not in the export";
const NAMES_CHAT = / of conversation '(.+?)'/;
// The changes of a repair or a merge by which something is gone: what, and why.
const LOSING_CHANGES = {
  "file-left-out": ["files", "it is a link, a further store, or no part of the bundle"],
  "not-exportable": ["memories", "it is marked as not exportable"],
  "conversation-removed": ["chats", "it is listed, but its file is missing"],
  "signature-removed": ["signatures", "it does not hold for the result"],
  "relation-removed": ["relations", "its memory is gone, or its two memories became one"],
  "embedding-removed": ["embeddings", "its memory is gone, was reworded or has another"],
  "reference-removed": ["references", "it leads to something that is not in your files"],
  "field-replaced": ["older details", "the same memory came twice, and its newer state was kept"],
};

export const line = (lead, ...rest) => h("li", {}, h("strong", {}, lead), " ", rest);

/**
 * Resolves to list items, as `{losses, notes}`.
 * Findings name their chat if it is among `chats`. `more` holds further reasons, each
 * `{kind, reason, count}` and perhaps `isHarmless`, its `things`, their `total` if
 * that is not the count, and how to `draw` one.
 */
export async function lossLines(reports, { chats = [], more = [] } = {}) {
  const summaries = new Map((await rules()).map((rule) => [rule.code, rule.summary]));
  const named = new Set(reports.flatMap((report) => (report.warnings ?? []).map((w) => w.file)));
  const groups = warningGroups(reports);
  const isSaid = ({ reason }) => reason === FILE_MISSING && groups.has("attachment-missing");
  const reasons = [...more, ...reports.flatMap(reasonsIn)].filter((each) => !isSaid(each));
  const isCalm = (each) => each.isHarmless ?? HARMLESS_REASON.test(each.reason);
  const lines = (isHarmless) => [
    ...[...groups]
      .filter(([code]) => HARMLESS_CODES.includes(code) === isHarmless)
      .map(([code, group]) => warningLine(code, group, reports, summaries, chats)),
    ...reasonLines(reasons.filter((each) => isCalm(each) === isHarmless)),
  ];
  const leftAlone = leftAloneLine(reports.flatMap((report) => report.conversion ?? []), named);
  return { losses: lines(false), notes: [...lines(true), leftAlone].filter(Boolean) };
}

/** The steps read different files, so their counts add up, unless one repeats another's finding. */
function totalOf(code, group, reports) {
  const counts = reports.map((report) => report.counts?.[code] ?? 0);
  const findings = reports.flatMap((report) => report.warnings ?? []);
  const isRepeated = findings.filter((each) => each.code === code).length > group.length;
  const sum = counts.reduce((one, other) => one + other, 0);
  return Math.max(group.length, ...(isRepeated ? counts : [sum]));
}

/** By code, the gravest first. */
function warningGroups(reports) {
  // A bundle's own warnings are repeated by every step that reads it.
  const all = reports.flatMap((report) => report.warnings ?? []);
  // The account that was picked for one export need not be in the next.
  const telling = all.filter(({ code }) => code !== "account-unknown");
  // A newer export lacks the same files of the same chats.
  const keyOf = (each) => (NAMES_CHAT.test(each.message) ? each.message : JSON.stringify(each));
  const distinct = new Map(telling.map((each) => [keyOf(each), each]));
  const rank = ({ code }) => (GRAVEST.includes(code) ? GRAVEST.indexOf(code) : GRAVEST.length);
  const sorted = [...distinct.values()].sort((one, other) => rank(one) - rank(other));
  return Map.groupBy(sorted, (each) => each.code);
}

function warningLine(code, group, reports, summaries, chats) {
  const total = totalOf(code, group, reports);
  const files = [...new Set(group.map(({ file }) => file))];
  const namesFiles = code === "upload-unread" && files.every(Boolean);
  const lead = namesFiles
    ? ["Nothing was taken from ", name(nameList(files.map((file) => ({ name: file })))), "."]
    : prose(summaries.get(code) ?? code);
  const hints = [...new Set(group.map(({ hint }) => HINTS[code] ?? hint))].slice(0, SHOWN_AT_FIRST);
  const saysNoMore = group.every((each) => !each.file && each.message === summaries.get(code));
  const more = () => [
    !saysNoMore && listOf(group, (finding) => particular(finding, chats), total),
    hints.map((hint) => h("p", {}, prose(hint))),
  ];
  const isCounted = namesFiles ? total > group.length : total > 1;
  return opening([h("strong", {}, lead), isCounted && ` (${count(total, "cases")})`], more);
}

/** A finding tells its chat by the chat's file, or by its id in the message. */
function particular({ file, message }, chats = []) {
  const [naming, named] = message.match(NAMES_CHAT) ?? [];
  const chat = chats.find(({ id, path }) => id === named || (file && path === file));
  const place = chat ? chatLink(titleOf(chat), chat.id, {}) : file && name(file);
  return [place && [place, ": "], prose(chat && naming ? message.replace(naming, "") : message)];
}

/** A line that opens to its particulars. */
export function opening(label, makeContent) {
  const content = async () => h("div", { class: "particulars" }, await makeContent());
  return h("li", {}, disclosure(h("span", {}, label), content));
}

const isReplacedStatus = ({ code, pointer }) =>
  code === "field-replaced" && /^\/memories\/\d+\/status$/.test(pointer);

function reasonsIn(report) {
  const { conversion, merge, repair, filter } = report;
  // A newer export still lists what the person has retired. Keeping that retired loses nothing.
  const all = (merge ?? repair)?.changes ?? [];
  const statuses = new Set(all.filter(isReplacedStatus));
  // Adding inferred memories tells of the signature in a note.
  const changes = {
    "signature-removed": report.counts?.["signature-removed"],
    ...(merge ?? repair)?.counts,
    "field-replaced": (merge?.counts["field-replaced"] ?? 0) - statuses.size,
  };
  return [
    Object.entries(LOSING_CHANGES).map(([code, [kind, reason]]) => ({
      kind,
      reason,
      count: changes[code],
      things: all.filter((change) => change.code === code && !statuses.has(change)),
      draw: code === "file-left-out" ? ({ file }) => name(file) : particular,
    })),
    conversion?.skip_reasons.map((each) => {
      const lines = conversion.skipped_lines?.filter(({ reason }) => reason === each.reason) ?? [];
      if (lines.length > 0) {
        return { ...each, kind: "lines", things: lines.map(({ text }) => text), draw: name };
      }
      // One name may stand for many things, as a chat's title does for its messages.
      const { names: things = [] } = each;
      const total = things.length < MOST_NAMED ? things.length : each.count;
      const kind = each.reason.startsWith("the same content") ? "repeats" : each.kind;
      return { ...each, kind, things, total, draw: name };
    }),
    filter?.reasons,
    Object.entries(merge?.kept_away ?? {}).map(([kind, amount]) => ({
      kind,
      reason: "you removed it from this bundle before",
      count: amount,
      things: merge.kept_away_names?.[kind],
      draw: (text) => (kind === "memories" ? name(text) : h("q", {}, titleOf({ title: text }))),
    })),
  ].flatMap((reasons) => reasons ?? []);
}

function reasonLines(reasons) {
  const present = reasons.filter((each) => each.count > 0);
  return [...Map.groupBy(present, (each) => each.reason)].map(([reason, group]) => {
    const byKind = {};
    for (const { kind, count: amount } of group) byKind[kind] = (byKind[kind] ?? 0) + amount;
    const isOne = group.length === 1 && group[0].count === 1;
    const [lead, why] = [`${amounts(byKind)} left out:`, prose(`${inNumber(reason, isOne)}.`)];
    const things = group.flatMap((each) => each.things?.map((one) => () => each.draw(one)) ?? []);
    if (things.length === 0) return line(lead, why);
    const total = group.reduce((sum, each) => sum + (each.total ?? each.count), 0);
    return opening([h("strong", {}, lead), " ", why], () => listOf(things, (draw) => draw(), total));
  });
}

/** A reason is written for one thing or for several, whatever its count. */
function inNumber(reason, isOne) {
  return isOne
    ? reason.replace(/^they are /, "it is ").replace(/^they have /, "it has ")
    : reason.replace(/^it (?=is |has |holds |names |would |only )/, "each ");
}

function leftAloneLine(conversions, named) {
  const listed = conversions.flatMap((each) => each.files_left_alone);
  const files = [...new Set(listed)].filter((file) => !named.has(file));
  const all = conversions.reduce((sum, each) => sum + each.files_left_alone_total, 0);
  const total = all - (listed.length - files.length);
  const lead = `${count(total, "other files")} gave no memory or chat.`;
  return total > 0 && opening(h("strong", {}, lead), () => listOf(files, name, total));
}

/** `total` also counts the things that the report does not list. */
export function listOf(things, draw, total = things.length) {
  const list = h("ul", { class: "paths", tabindex: -1 });
  function showFrom(start) {
    const end = Math.min(start + LISTED_AT_ONCE, things.length);
    function more() {
      rest.remove();
      showFrom(end);
      list.focus({ preventScroll: true });
    }
    const label = `and ${number(total - end)} more`;
    const rest = h("li", {}, end < things.length ? button(label, more, "link") : label);
    list.append(...things.slice(start, end).map((thing) => h("li", {}, draw(thing))));
    if (total > end) list.append(rest);
  }
  showFrom(0);
  return list;
}

export function someOf(things, draw, label = "See which") {
  return disclosure(label, () => listOf(things, draw), { class: "more" });
}

export function noteList(notes) {
  const list = () => h("ul", { class: "losses calm" }, notes);
  return notes.length > 0 && disclosure("Details that need no attention", list, { class: "more" });
}

export function lossList(heading, lines, { showsAll, isCalm } = {}) {
  if (lines.length === 0) return null;
  const shown = showsAll || lines.length <= SHOWN_AT_FIRST + 1 ? lines.length : SHOWN_AT_FIRST;
  const [first, rest] = [lines.slice(0, shown), lines.slice(shown)];
  return h(
    "div",
    { class: isCalm ? "losses calm" : "losses" },
    h("h2", {}, heading),
    h("ul", {}, first),
    rest.length > 0 &&
      disclosure(`Show ${rest.length} more`, () => h("ul", {}, rest), { class: "more" }),
  );
}

/** What the providers never put into their exports. */
export async function providerGaps(reports) {
  const used = new Set(
    reports.flatMap((report) => report.conversion?.importers ?? []).map((use) => use.version),
  );
  const infos = (await importers()).filter((info) =>
    info.generations.some(({ version }) => used.has(version)),
  );
  const gaps = () => facts(Object.fromEntries(infos.map((info) => [info.name, prose(info.lacks)])));
  return infos.length > 0 && disclosure("What these exports never hold", gaps, { class: "more" });
}

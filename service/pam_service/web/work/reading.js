// Reads the items into one bundle on the server. The bundle follows from the list and the edits:
// `plan` gives the steps, each reads the bundle of the one before, and a step whose request is
// unchanged is not run again. All files are read in one step, so the server accounts for them whole.

import { Problem } from "../api/problem.js";
import { answersFor, requireHidden } from "../state/answers.js";
import { addJob, isAnswer, isList, itemsOf, leavesSomethingOut, update } from "../state/items.js";
import { state } from "../state/state.js";
import { findCulprit, identify, isNamedIn } from "./checking.js";
import { runEdits } from "./editing.js";
import { release, requireUnchanged, run } from "./slots.js";

const SLOT = "reading";
const NAMED_LIKE_TEXT = /\.(txt|md)$/i;
const isText = (item) => item.kind === "text" || isAnswer(item);

export const readingSlots = () =>
  Object.entries(state.slots).flatMap(([name, slot]) => (name.startsWith(SLOT) ? slot : []));
export const isRead = (item) =>
  readingSlots().some((slot) => slot.isDone && slot.items.includes(item.id));

/**
 * Resolves to the `job` that holds everything, the `steps` with their `result`s, and the `unmade`
 * edits; or to an item that is `unaccepted` or `invalid`.
 */
export async function readItems(watcher) {
  await useRepair();
  for (;;) {
    // This choice does not reach into PAM files, so the person must be told which those are.
    const mustKnowAll = !state.options.attachments;
    const isInDoubt = (item) => mustKnowAll || item.text || NAMED_LIKE_TEXT.test(item.name);
    await identify(state.items.filter(isInDoubt), watcher);
    const unaccepted = state.items.find(
      (item) => !isAnswer(item) && (item.isMeantAsAnswer || (isList(item) && !item.isAccepted)),
    );
    const outcome = unaccepted ? { unaccepted } : await runSteps(watcher);
    if (!outcome) continue;
    const replacing = outcome.job ? state.items.filter((item) => item.replaced) : [];
    for (const item of replacing) update(item, { replaced: undefined });
    return outcome;
  }
}

/** Once an item has been repaired, the person means the repaired bundle. */
async function useRepair() {
  const { job, items: ids = [], isValid } = state.slots.repair ?? {};
  const [item] = itemsOf(ids);
  if (!item || !isValid) return;
  await requireUnchanged([item]);
  addJob({ job, name: `${item.name} (repaired)` }, item);
}

/** Files come first, then each assistant's lists, and last the answers and edits. */
function plan() {
  const files = state.items.filter((item) => !isText(item) && !item.isSetAside);
  const batches = [...Map.groupBy(files, (item) => item.batch)].sort(([a], [b]) => a - b);
  const lists = Map.groupBy(state.items.filter(isList), (item) => item.writer);
  return [
    ...batches.map(([batch, items], at) =>
      // Merging rewrites a bundle and ends its signature. A filter without options does not.
      at === 0 && items.length === 1 && !leavesSomethingOut()
        ? { name: batch, operation: "filter", items, holdsFiles: true }
        : { name: batch, operation: "merge", items, options: state.options, holdsFiles: true },
    ),
    ...[...lists].map(([writer, items]) => {
      const options = { ...state.options, text_provider: writer };
      return { name: `by ${writer}`, operation: "merge", items, options };
    }),
    ...answersAndEdits(),
  ];
}

/** Each may speak of what an earlier one has made, so they keep their order. */
function answersAndEdits() {
  const steps = [];
  const all = [...state.items.filter(isAnswer), ...state.choices.edits];
  for (const each of all.sort((one, other) => one.at - other.at)) {
    const operation = each.change ? "edit" : "extract";
    if (steps.at(-1)?.operation !== operation) {
      steps.push({ name: `${operation} ${steps.length}`, operation, items: [], edits: [] });
    }
    steps.at(-1)[each.change ? "edits" : "items"].push(each);
  }
  return steps;
}

/** Resolves to nothing if a step has shown that the plan must change. */
async function runSteps(watcher) {
  const [united, steps, unmade] = [[], [], []];
  let job;
  for (const step of plan()) {
    const { operation, items, edits } = step;
    united.push(...items);
    if (operation === "filter" && items[0].job) {
      job = items[0].job;
      continue;
    }
    if (edits && !job) {
      if (operation === "edit") continue;
      const detail = "An answer to the digest is checked against the chats. Bring those too.";
      throw new Problem({ code: "chats-needed", detail, items });
    }
    const [name, options] = [`${SLOT} ${step.name}`, { ...step.options, ...answersFor(united) }];
    let outcome;
    if (operation === "edit") {
      outcome = await runEdits(name, { edits, input: job, options }, watcher);
      unmade.push(...outcome.unmade);
      if (!outcome.job) continue;
    } else {
      const input = job ? [job] : [];
      const request = { operation, items, input, options: { ...options, explain: true } };
      try {
        outcome = await run(name, request, watcher);
      } catch (error) {
        if (error.status !== 422 && error.code !== "parameter-invalid") throw error;
        return afterRefusal(Object.assign(error, { united, items }), watcher);
      }
      if (await findsText(items, outcome.result, watcher)) return null;
      requireHidden(outcome.result, united);
    }
    job = outcome.job;
    steps.push({ ...step, name, result: outcome.result });
  }
  watcher.signal.throwIfAborted();
  const isSpent = (slot) => slot.startsWith(SLOT) && !steps.some(({ name }) => name === slot);
  Object.keys(state.slots).filter(isSpent).forEach(release);
  return { job, steps, unmade };
}

/** A file that gave nothing may be a list or an answer, which gets a step of its own. */
async function findsText(items, { warnings }, watcher) {
  const unread = warnings.filter(({ code }) => code === "upload-unread");
  const named = items.filter((item) => !item.kind && unread.some(({ file }) => file === item.name));
  await identify(named, watcher);
  return named.some(isText);
}

async function afterRefusal(problem, watcher) {
  const { items } = problem;
  if (problem.isQuestion || items.some(isText)) throw problem;
  // The person has been told of these, and has brought something else since.
  const known = items.filter((item) => item.fault);
  if (known.length > 0 && state.items.some((item) => !item.fault && !isAnswer(item))) {
    for (const item of known) update(item, { isSetAside: true });
    return null;
  }
  const { item: invalid, report } = (await findCulprit(problem, items, watcher)) ?? {};
  if (invalid && isText(invalid)) return null;
  if (invalid?.kind === "other") update(invalid, { fault: report.advice.cause ?? problem.message });
  if (invalid) return { invalid };
  const named = items.length === 1 ? items : items.filter((item) => isNamedIn(problem, item));
  if (named.length === 1) {
    update(named[0], { fault: problem.message });
    problem.items = named;
  }
  throw problem;
}

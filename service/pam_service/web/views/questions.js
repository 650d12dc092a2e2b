// What the server must know before it can unite the files: whose they are, and what to hide.

import { redraw } from "../navigation.js";
import { answer } from "../state/answers.js";
import { wordsIn } from "../state/choices.js";
import { sentName } from "../state/items.js";
import { state } from "../state/state.js";
import { count, listed } from "../words.js";
import { actions, button, field, h, link, name } from "./dom.js";
import { verdictCard } from "./verdict.js";

/** The problem has the `items` that were being `united`. */
export function question(problem) {
  if (problem.code === "redaction-words-needed") return wordsQuestion(problem);
  return problem.accounts ? accountQuestion(problem) : ownerQuestion(problem);
}

function accountQuestion({ accounts, account_names: names, united }) {
  const choices = Object.entries(accounts).map(([id, records]) =>
    choice(id, names?.[id] ?? id, count(records, "records")),
  );
  const why =
    "This export holds the data of several people. Only the account that you pick is read.";
  return pick("Which account is yours?", why, choices, (id) => reply(united, { account: id }));
}

function ownerQuestion({ owners = {}, united }) {
  // A bundle that holds only its store goes by that file's name, and is told by elimination.
  const unnamed = united.filter((item) => !Object.hasOwn(owners, sentName(item)));
  const ownName = (input) =>
    united.find((item) => sentName(item) === input)?.name ??
    (unnamed.length === 1 ? unnamed[0].name : input.replace(/^pam-bundle-.*/, "your earlier files"));
  const choices = [...Map.groupBy(Object.keys(owners), (input) => owners[input])].map(
    ([id, inputs]) => choice(id, id, ["Named in ", name(listed(inputs.map(ownName)))]),
  );
  const why =
    "These files name different owners. If they are all yours, pick the name that the result should carry. If not, go back and remove some.";
  return pick("Are these all yours?", why, choices, (id) => reply(united, { owner_id: id }));
}

function wordsQuestion({ united, isRepeated }) {
  const box = h("textarea", { name: "answer", rows: 4, required: true, spellcheck: "false" });
  const earlier = state.answers.findLast(({ options }) => options.redact_words?.length > 0);
  box.value = earlier?.options.redact_words.join("\n") ?? state.choices.words;
  const hide = (text, showsRest) => reply(united, { redact_words: wordsIn(text) }, showsRest);
  return ask(
    isRepeated ? "Something that you hid would show again" : "Which words did you hide?",
    isRepeated
      ? "A message has a word hidden in one of these files, and shows it in another. Check the spelling, and add any word that is missing."
      : "You hid names or other words in one of these files. It does not remember which, and the others may still hold them. Give them again, and they are hidden in everything.",
    field("Words to hide, separated by commas or lines", box),
    hide,
    isRepeated
      ? button("Hide these, and let the rest show", () => hide(box.value, true))
      : button("Hide no words", () => hide("", true)),
  );
}

function reply(...given) {
  answer(...given);
  redraw();
}

function choice(value, title, remark) {
  return h(
    "label",
    { class: "choice" },
    h("input", { type: "radio", name: "answer", value, required: true }),
    h("span", {}, name(title), h("small", {}, remark)),
  );
}

function pick(heading, why, choices, onAnswer) {
  const control = h("fieldset", { class: "choices", "aria-label": heading }, choices);
  return ask(heading, why, control, onAnswer);
}

function ask(heading, why, control, onAnswer, otherAction) {
  function onsubmit(event) {
    event.preventDefault();
    onAnswer(new FormData(event.target).get("answer"));
  }
  return verdictCard(
    { heading },
    h(
      "form",
      { class: "stack", onsubmit },
      h("p", {}, why),
      control,
      actions(
        h("button", { class: "primary" }, "Continue"),
        otherAction,
        link("Back to my files", ""),
      ),
    ),
  );
}

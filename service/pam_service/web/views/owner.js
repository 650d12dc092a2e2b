// A bundle has one owner. Asks whose it is when the files hold several people's data.

import { button, h, name } from "./dom.js";
import { prose } from "./prose.js";
import { verdictCard } from "./verdict.js";

// As the problem's detail lists them: 'account id' (12 records).
const LISTED_ACCOUNT = /(?:'([^'\\]+)'|"([^"\\]+)") \(([\d,]+) records?\)/g;

export function ownerQuestion(problem, task, go) {
  const isTeamExport = task.action === "convert";

  function onsubmit(event) {
    event.preventDefault();
    const options = { ...task.options, ...Object.fromEntries(new FormData(event.target)) };
    if (task.files) go.run({ ...task, options });
    else
      go.home({
        ...task,
        options,
        notice: "Your answer is noted. Choose the same files once more.",
      });
  }

  const heading = isTeamExport ? "Which account is yours?" : "Who owns the merged bundle?";
  return verdictCard(
    { heading },
    h(
      "form",
      { class: "plan", onsubmit },
      isTeamExport ? accountFields(problem) : ownerFields(),
      h(
        "div",
        { class: "actions" },
        h("button", { class: "primary" }, isTeamExport ? "Convert this account" : "Merge"),
        button("Start again", () => go.home(), "link"),
      ),
    ),
  );
}

function accountFields(problem) {
  const accounts = [...problem.message.matchAll(LISTED_ACCOUNT)];
  const typed = h("input", {
    name: "account",
    required: true,
    maxlength: 512,
    autocomplete: "off",
  });
  const choice = ([, single, double, records]) =>
    h(
      "label",
      { class: "choice" },
      h("input", { type: "radio", name: "account", value: single ?? double }),
      h(
        "span",
        {},
        name(single ?? double),
        " ",
        h("small", {}, records === "1" ? "1 record" : `${records} records`),
      ),
    );
  return [
    h(
      "p",
      {},
      "This export holds the data of several people, and a bundle belongs to one. ",
      "Only the account you pick is converted. The export’s list of users tells whose id is whose.",
    ),
    accounts.length > 0
      ? h(
          "fieldset",
          { class: "choices", onchange: (event) => (typed.value = event.target.value) },
          h("legend", {}, "Accounts in the export"),
          accounts.map(choice),
        )
      : h("p", { class: "quiet" }, prose(problem.message)),
    h("label", { class: "field" }, "Account id", typed),
  ];
}

function ownerFields() {
  return [
    h(
      "p",
      {},
      "These files name different owners, as exports from different assistants usually do. ",
      "If they are all yours, give the one name or id that the merged bundle should carry.",
    ),
    h(
      "label",
      { class: "field" },
      "Owner",
      h("input", { name: "owner_id", required: true, maxlength: 512 }),
    ),
  ];
}

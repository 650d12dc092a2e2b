// A bundle has one owner. Asks whose it is when the files hold several people's data.

import { peopleIn } from "../files/people.js";
import { count } from "../words.js";
import { button, fill, h, name } from "./dom.js";
import { prose } from "./prose.js";
import { verdictCard } from "./verdict.js";

/** The option that carries the answer, by action. */
export const OWNER_OPTIONS = { convert: "account", merge: "owner_id" };

export function ownerQuestion(problem, task, go) {
  const isTeamExport = task.action === "convert";

  function onsubmit(event) {
    event.preventDefault();
    const option = OWNER_OPTIONS[task.action];
    const options = { ...task.options, [option]: event.target.elements[option].value.trim() };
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
      isTeamExport ? accountFields(problem, task.files) : ownerFields(),
      h(
        "div",
        { class: "actions" },
        h("button", { class: "primary" }, isTeamExport ? "Convert this account" : "Merge"),
        button("Start again", () => go.home(), "link"),
      ),
    ),
  );
}

function accountFields(problem, files) {
  const accounts = Object.entries(problem.accounts ?? {});
  const people = peopleIn(files ?? []);
  const typed = h("input", {
    name: "account",
    required: true,
    maxlength: 512,
    autocomplete: "off",
  });
  const onchange = (event) => (typed.value = event.target.value);
  const choices = accounts.map(([id, records]) => accountChoice(id, records, people));
  return [
    h(
      "p",
      {},
      "This export holds the data of several people, and a bundle belongs to one. ",
      "Only the account you pick is converted.",
    ),
    choices.length > 0
      ? h(
          "fieldset",
          { class: "choices stacked", onchange },
          h("legend", {}, "Accounts in the export"),
          choices,
        )
      : h("p", { class: "quiet" }, prose(problem.message)),
    h("label", { class: "field" }, "Account id", typed),
  ];
}

function accountChoice(id, records, people) {
  const title = name(id);
  const remark = h("small", {}, count(records, "records"));
  people.then((byId) => {
    if (!byId.get(id)) return;
    fill(title, byId.get(id));
    remark.append(" · ", name(id));
  });
  return h(
    "label",
    { class: "choice" },
    h("input", { type: "radio", name: "listed", value: id }),
    h("span", {}, title, " ", remark),
  );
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

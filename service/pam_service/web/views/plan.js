// The chosen files, what they seem to be, and what can be done with them.

import { count, size } from "../words.js";
import { assistantField } from "./assistant.js";
import { button, fill, h, name } from "./dom.js";
import { icon } from "./icons.js";
import { OWNER_OPTIONS } from "./owner.js";

const MOST_LISTED = 8;
const KINDS = {
  bundle: "PAM bundle",
  store: "PAM memory file",
  part: "Part of a PAM bundle",
  text: "Plain text",
  empty: "Empty file",
};
const ACTIONS = {
  convert: { label: "Convert", does: "Turn an export into a PAM bundle." },
  validate: { label: "Check", does: "Find out whether it is valid PAM." },
  repair: { label: "Repair", does: "Mend a PAM file that was edited." },
  merge: { label: "Merge", does: "Combine PAM files into one bundle." },
};
const CONVERT_SWITCHES = [
  { option: "conversations", label: "Include conversations", usually: true },
  { option: "attachments", label: "Include attached files and images", usually: true },
  { option: "strip_ids", label: "Remove my account ids", usually: false },
];

export function planForm({ files, kinds, action: suggested, decided, options = {} }, edit, run) {
  const isText = kinds.every((kind) => kind === "text");
  // Text inside a folder is part of an export, not a list that was added to it.
  const hasText =
    isText || kinds.some((kind, at) => kind === "text" && !files[at].name.includes("/"));
  const offered = Object.keys(ACTIONS).filter((action) => action !== "merge" || files.length > 1);
  const initial = offered.includes(decided) ? decided : suggested;
  const convertFields = h(
    "fieldset",
    { class: "convert-fields" },
    hasText && assistantField({ required: isText }),
    !isText && switches(options),
  );
  const submit = h("button", { class: "primary" });

  function reflect(action) {
    convertFields.hidden = convertFields.disabled = action !== "convert";
    fill(submit, `${ACTIONS[action].label} ${files.length > 1 ? "these files" : "this file"}`);
  }

  function onsubmit(event) {
    event.preventDefault();
    const controls = [...convertFields.elements].filter(
      (control) => control.matches(":enabled") && control.value,
    );
    const valueOf = (control) => (control.type === "checkbox" ? control.checked : control.value);
    const chosen = Object.fromEntries(controls.map((control) => [control.name, valueOf(control)]));
    const action = new FormData(event.target).get("action");
    const ownerOption = OWNER_OPTIONS[action];
    if (options[ownerOption]) chosen[ownerOption] = options[ownerOption];
    run({ files, action, options: chosen });
  }

  reflect(initial);
  return h(
    "form",
    { class: "plan", onsubmit },
    h("h2", { tabindex: -1 }, heading(suggested, kinds)),
    fileList(files, kinds, edit),
    h(
      "fieldset",
      { class: "choices", onchange: (event) => reflect(event.target.value) },
      h("legend", {}, "What would you like to do?"),
      offered.map((action) =>
        h(
          "label",
          { class: "choice" },
          h("input", { type: "radio", name: "action", value: action, checked: action === initial }),
          h(
            "span",
            {},
            h("strong", {}, ACTIONS[action].label),
            " ",
            h("small", {}, ACTIONS[action].does),
          ),
        ),
      ),
    ),
    convertFields,
    h(
      "div",
      { class: "actions" },
      submit,
      button("Add files", edit.add),
      button("Clear", edit.clear, "link"),
    ),
  );
}

function heading(suggested, kinds) {
  if (suggested === "merge") return "These look like PAM files";
  if (suggested === "validate") return "This looks like PAM";
  if (kinds.every((kind) => kind === "empty")) return "This is empty; its download may have failed";
  if (kinds.every((kind) => kind === "text")) return "This looks like a list of memories";
  return "This looks like an export";
}

function fileList(files, kinds, edit) {
  const rest = files.slice(MOST_LISTED);
  const restBytes = rest.reduce((sum, file) => sum + file.size, 0);
  return h(
    "ul",
    { class: "files" },
    files.slice(0, MOST_LISTED).map((file, index) =>
      h(
        "li",
        {},
        icon("file"),
        h(
          "span",
          {},
          name(file.name),
          h("small", {}, [KINDS[kinds[index]], size(file.size)].filter(Boolean).join(" · ")),
        ),
        h(
          "button",
          {
            type: "button",
            class: "bare",
            "aria-label": `Remove ${file.name}`,
            onclick: () => edit.remove(file),
          },
          icon("close"),
        ),
      ),
    ),
    rest.length > 0 &&
      h("li", { class: "quiet" }, `and ${count(rest.length, "more files")}, ${size(restBytes)}`),
  );
}

function switches(options) {
  return h(
    "details",
    {},
    h("summary", {}, "Choose what goes into the bundle"),
    CONVERT_SWITCHES.map(({ option, label, usually }) =>
      h(
        "label",
        { class: "switch" },
        h("input", { type: "checkbox", name: option, checked: options[option] ?? usually }),
        label,
      ),
    ),
  );
}

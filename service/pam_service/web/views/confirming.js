// Asks before something is erased.

import { actions, h } from "./dom.js";

export function isConfirmed(question, consequence) {
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h(
      "form",
      { method: "dialog" },
      h("h2", {}, question),
      h("p", {}, consequence),
      actions(
        h("button", { class: "danger", value: "erase" }, "Yes, erase"),
        h("button", { autofocus: true }, "No, keep it"),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "erase");
    };
  });
}

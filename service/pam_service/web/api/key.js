// The API key: asking for it, sending it and forgetting it.

import { session } from "../session.js";

const dialog = document.getElementById("key-dialog");
const form = dialog.querySelector("form");
const forgetButton = document.getElementById("forget-key");
let openQuestion = null;

export function keyHeaders() {
  return session.key ? { Authorization: `Bearer ${session.key}` } : {};
}

/** Resolves to whether a key was given. Requests refused together share one question. */
export function askForKey() {
  openQuestion ??= new Promise((resolve) => {
    document.getElementById("key-refused").textContent = session.key
      ? "That key was not accepted. Check it and try again."
      : "";
    setKey(null);
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue === "use") setKey(form.elements.key.value.trim());
      form.reset();
      openQuestion = null;
      resolve(session.key !== null);
    };
    dialog.showModal();
  });
  return openQuestion;
}

function setKey(key) {
  session.key = key;
  forgetButton.hidden = key === null;
}

forgetButton.hidden = !session.key;
forgetButton.addEventListener("click", () => {
  setKey(null);
  session.current = null;
  location.reload();
});

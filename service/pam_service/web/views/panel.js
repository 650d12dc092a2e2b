// A disclosure that stays open when its screen is drawn again.

import { draft, state } from "../state/state.js";
import { button, h } from "./dom.js";

export function panel(name, label, content, openAtFirst = false) {
  const open = state.drafts[name] ?? openAtFirst;
  const onclick = () => draft(name, !details.open);
  const summary = h("summary", { id: `panel-${name}`, onclick }, label);
  const details = h("details", { class: "more", open }, summary, content);
  return details;
}

/** A button that leads to a panel below a long list, and opens it. */
export function shortcut(name, label) {
  function onclick() {
    const summary = document.getElementById(`panel-${name}`);
    if (!summary.parentElement.open) summary.click();
    summary.focus({ preventScroll: true });
    summary.scrollIntoView();
  }
  return button(label, onclick, "link");
}

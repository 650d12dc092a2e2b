// Puts a view on the screen, keeps the keyboard's place, and tells a screen reader what changed.

import { currentAddress } from "../navigation.js";
import { h } from "./dom.js";

const SITE = document.title;
// Quicker work shows no progress, which would only flash.
const QUIET_MILLISECONDS = 250;
// A screen that is drawn again after a small change stays in sight for longer, and fades.
const PATIENT_MILLISECONDS = 3000;
const stage = document.getElementById("stage");
// The scroll position and focus with which each address was left.
const places = new Map();
let shown = null;
let timer;
let hasChangedSinceClick = false;

export function showWhileWaiting(view, isBrowsing) {
  if (!stage.ariaBusy && shown !== null) {
    places.set(shown, { top: scrollY, focus: document.activeElement.id });
  }
  stage.ariaBusy = "true";
  const isInPlace = isBrowsing && shown === currentAddress();
  clearTimeout(timer);
  timer = setTimeout(() => {
    put(view);
    stage.ariaBusy = "false";
    focusHeading();
  }, isInPlace ? PATIENT_MILLISECONDS : QUIET_MILLISECONDS);
}

export function show(view, notice) {
  const before = shown;
  shown = currentAddress();
  put(view, notice && h("p", { class: "notice", role: "alert" }, notice));
  stage.ariaBusy = null;
  if (before === null) return;
  // A control that is still there keeps the focus, and a list is found as it was left.
  const isReturn = before.startsWith("chat/") && shown.startsWith("review");
  const place = places.get(isReturn ? shown : before);
  const control = !notice && place?.focus && document.getElementById(place.focus);
  if (!control) return focusHeading();
  scrollTo(0, place.top);
  control.focus();
}

function put(view, notice) {
  clearTimeout(timer);
  stage.replaceChildren(...(notice ? [notice] : []), view);
  // A chat's title would stay in the browser's history.
  document.title = `${view.dataset.title ?? view.querySelector("h1").textContent} – ${SITE}`;
  hasChangedSinceClick = true;
  announce("");
}

function focusHeading() {
  const marked = stage.querySelector("[data-focus]");
  const target = marked ?? stage.querySelector("h1");
  if (target.tabIndex < 0) target.tabIndex = -1;
  scrollTo(0, 0);
  target.focus({ preventScroll: !marked });
}

export function markStep(step) {
  for (const link of document.querySelectorAll("#steps a")) {
    link.ariaCurrent = link.dataset.step === step ? "step" : null;
  }
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

// The second half of a double click must not hit what has come to lie under the pointer.
addEventListener(
  "click",
  (event) => {
    if (event.detail === 1) hasChangedSinceClick = false;
    if (event.detail < 2 || !hasChangedSinceClick) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

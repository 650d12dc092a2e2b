// Puts a view on the screen, and tells a screen reader what has changed.

const SITE = document.title;

export function show(view, { focus = true } = {}) {
  document.getElementById("stage").replaceChildren(view);
  const heading = view.querySelector("h1");
  document.title = `${heading.textContent} – ${SITE}`;
  announce("");
  if (!focus) return;
  heading.tabIndex = -1;
  heading.focus({ preventScroll: true });
  scrollTo(0, 0);
}

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

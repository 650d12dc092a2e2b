// One message of a chat, with its files, sources, tool use and other versions.

import { dateOf } from "../api/contents.js";
import { setTicked, untickedOf } from "../state/choices.js";
import { draft } from "../state/state.js";
import { count, moment } from "../words.js";
import { disclosure, h, name, tickBox } from "./dom.js";
import { fileView } from "./attachment.js";

const OUTWARD = { target: "_blank", rel: "noopener noreferrer" };

/** `chat` is `{job, assistant, signal, showVersion}`. */
export function messageView(message, chat, isWanted) {
  const { role, is_thought: isThought, html, files, citations, tool_calls: calls } = message;
  const speaker = { user: "You", assistant: chat.assistant, system: "System", tool: "Tool" }[role];
  const isAside = isThought || role === "system" || role === "tool";
  const asideLabel = isThought ? "Reasoning" : `${speaker} message`;
  return h(
    "article",
    { class: `message ${role}`, "data-focus": isWanted },
    h(
      "header",
      {},
      h("h2", {}, speaker),
      h(
        "small",
        {},
        [message.model, moment(dateOf(message.created_at))].filter(Boolean).join(" · "),
      ),
      versions(message, chat.showVersion),
    ),
    html !== "" &&
      (isAside
        ? disclosure(asideLabel, () => rendered(html), { class: "more", open: isWanted })
        : rendered(html)),
    calls.map((call) => toolCall(call, isWanted)),
    files.map((file) => attachment(file, chat)),
    citations.length > 0 &&
      disclosure(
        count(citations.length, "sources"),
        () => h("ol", { class: "sources" }, citations.map(citation)),
        { class: "more" },
      ),
  );
}

/** The page's only markup from outside. The server renders it with raw HTML off, and no pictures. */
function rendered(html) {
  const element = h("div", { class: "markdown", dir: "auto" });
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a")) Object.assign(link, OUTWARD);
  for (const heading of element.querySelectorAll("h1, h2, h3, h4, h5, h6")) heading.ariaLevel = "3";
  for (const wide of element.querySelectorAll("pre, table")) wide.tabIndex = 0; // to scroll it
  return element;
}

function versions({ id, versions: ids }, showVersion) {
  if (ids.length === 0) return null;
  const at = ids.indexOf(id);
  const step = (label, sign, to) =>
    h(
      "button",
      {
        type: "button",
        class: "bare",
        "aria-label": label,
        disabled: !ids[to],
        onclick: () => showVersion(ids[to]),
      },
      sign,
    );
  return h(
    "span",
    { class: "versions" },
    step("Previous version", "‹", at - 1),
    `Version ${at + 1} of ${ids.length}`,
    step("Next version", "›", at + 1),
  );
}

function toolCall({ name: tool, input, output }, open) {
  const texts = () =>
    h(
      "div",
      { class: "markdown" },
      [input, output].filter(Boolean).map((text) => h("pre", { tabindex: 0 }, text)),
    );
  return disclosure(["Used ", name(tool)], texts, { class: "more", open });
}

function citation({ title, url, snippet }) {
  const label = name(title ?? "A source");
  return h(
    "li",
    {},
    url ? h("a", { href: url, ...OUTWARD }, label) : label,
    snippet && h("small", {}, snippet),
  );
}

function attachment({ type, name: fileName, path }, { job, signal }) {
  const label = fileName ?? "A file";
  if (!path) return h("p", { class: "attachment quiet" }, name(label), " is not in the export.");
  const box = tickBox(["Keep ", name(label)], !untickedOf("files").has(path), (isTicked) => {
    draft(`name of ${path}`, fileName);
    setTicked("files", [path], isTicked);
  });
  return fileView({ job, path, label, isPicture: type === "image" }, box, signal);
}

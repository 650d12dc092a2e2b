// The only way this page makes elements. A string always becomes text, never markup.

/** `h("p", {class: "quiet", onclick}, "text", node, [more])`. What is false or absent is left out. */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const isPresent = (value) => value !== false && value !== null && value !== undefined;

export function button(label, onclick, style) {
  return h("button", { type: "button", class: style, onclick }, label);
}

export function section(title, ...children) {
  return h("section", { class: "part" }, h("h2", {}, title), children);
}

/** A name from a person's files, which may be long or written from right to left. */
export function name(text) {
  return h("bdi", { class: "name" }, text);
}

/** A disclosure whose content is made when it is first opened. */
export function disclosure(label, makeContent, attributes = {}) {
  const details = h("details", attributes, h("summary", {}, label));
  const addContent = async () => details.append(await makeContent());
  details.addEventListener("toggle", addContent, { once: true });
  return details;
}

// The service's own sentences, which are written for callers of the API too.

import { h } from "./dom.js";

const API_TERMS = [
  [" or use /v1/repair", ", or let Repair do it"],
  ["/v1/repair", "Repair"],
  [" (POST /v1/convert, or pam-service convert)", ""],
];
const CODE = /`([^`]+)`|(sha256:[0-9a-f]{64})/;

export function prose(text) {
  const plain = API_TERMS.reduce((result, [term, words]) => result.replaceAll(term, words), text);
  // Splitting leaves each match's two groups between the stretches of plain text.
  return plain.split(CODE).map((part, index) => (part && index % 3 ? h("code", {}, part) : part));
}

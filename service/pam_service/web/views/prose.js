// The service's own sentences, which are written for callers of the API too.

import { h } from "./dom.js";

// What a caller does with a route or an option, and what a person does here.
const REWORDINGS = [
  [/ \(PAM_[^)]*\)/g, ""],
  ["Nothing was taken from this file. ", ""],
  ["pick one person with `account`", "you will be asked which account is yours"],
  [/xport( again)? with `max_bytes`( at (about )?\d+( or less)?)?/g, "xport$1 in smaller files"],
  [/name that assistant with `text_provider`.*/g, "add it under Bring as a file by itself."],
  ["`max_bytes`", "the size you chose"],
  [/`conversations` is off\..*/g, "you chose to leave out chats."],
  [/in (the message's )?raw_metadata/g, "among the bundle’s raw data"],
];
// Any other sentence that names a route, a setting or an option is of no use here.
const OPTIONS =
  "account|drop|explain|extract|filter[.\\w]*|importer|input|keep|max_chars|owner_id|provider|" +
  "redact|redact_words|sign|text_provider|to";
const FOR_CALLERS = new RegExp(
  `/v1/|\\bdocs/\\S+\\.md|JSON report|\\bcurl\\b|\\bPAM_[A-Z]|\`(${OPTIONS})(=[\\w,-]+)?\``,
);
const CODE = /`([^`]+)`|(sha256:[0-9a-f]{64})/;

export function prose(text) {
  const plain = REWORDINGS.reduce((result, [term, words]) => result.replaceAll(term, words), text)
    .split(/(?<=\.) (?=[A-Z])/)
    .filter((sentence) => !FOR_CALLERS.test(sentence))
    .join(" ");
  // Splitting leaves each match's two groups between the stretches of plain text.
  return plain.split(CODE).map((part, index) => (part && index % 3 ? h("code", {}, part) : part));
}

// A task that gave no result: why, and what to do next.

import { documentFinder } from "../files/members.js";
import { session } from "../session.js";
import { nameList } from "../words.js";
import { button, h } from "./dom.js";
import { explanation } from "./explanations.js";
import { findings } from "./findings.js";
import { guide } from "./guide.js";
import { ownerQuestion } from "./owner.js";
import { prose } from "./prose.js";
import { verdictCard } from "./verdict.js";

export function problemView(error, task, go) {
  if (error.code === "owner-ambiguous") return ownerQuestion(error, task, go);
  const { heading, advice, passing } = explanation(error);
  const { files } = task;
  // If the job exists already, the files need not be sent again.
  const retry = () => (session.current ? go.reopen(session.current, files) : go.run(task));
  const canRetry = passing && Boolean(session.current ?? files);
  const canChange = files && error.code !== "file-changed";
  return h(
    "div",
    {},
    verdictCard(
      { tone: "bad", heading, names: files && nameList(files) },
      h("p", {}, prose(advice)),
      h(
        "div",
        { class: "actions" },
        canRetry && button("Try again", retry, "primary"),
        button("Start again", () => go.home(), !canRetry && "primary"),
        canChange && button("Change my choices", () => go.home(task)),
      ),
      error.code && reference(error),
    ),
    error.report && findings(error.report, files && documentFinder(async () => files)),
    error.code?.startsWith("export-") && guide(),
  );
}

function reference({ code, requestId }) {
  return h(
    "p",
    { class: "reference" },
    "If you ask for help, mention ",
    h("code", {}, code),
    requestId && [" and request ", h("code", {}, requestId)],
    ".",
  );
}

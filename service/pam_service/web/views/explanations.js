// Each problem in plain words. The service's own detail says what to do, unless it speaks of
// things that only a caller of the API can do.

import { Problem } from "../api/problem.js";

const BUSY = {
  heading: "The service is busy",
  advice: "Wait a minute, then try again.",
  passing: true,
};
const DOWN = {
  heading: "The service cannot take this on just now",
  advice: "Try again in a few minutes. If it lasts, tell whoever runs the service.",
  passing: true,
};

const STORE_MISSING = {
  heading: "This is only a part of a bundle",
  advice: "Bring the bundle’s whole ZIP or folder, or add its `memory-store.json`.",
};

const EXPLANATIONS = {
  "archive-unreadable": { heading: "The archive cannot be opened" },
  "base-mismatch": { heading: "These files do not belong together" },
  "chats-needed": { heading: "The chats are missing" },
  "export-empty": { heading: "There is nothing in this export" },
  "export-incomplete": { heading: "Part of the export is missing" },
  "export-unrecognised": { heading: "This is not an export that the service knows" },
  "file-changed": { heading: "The file has changed" },
  "file-needed": { heading: "The file is needed once more" },
  "input-invalid": { heading: "This cannot be read" },
  "job-not-found": {
    heading: "That result is gone",
    advice: "It has expired or was erased. It can be made again from your files.",
  },
  "limit-exceeded": { heading: "This is more than the service accepts" },
  "model-context-too-small": {
    heading: "The model cannot read so much at once",
    advice: "Tell whoever runs the service. Meanwhile, give the digest to an assistant yourself.",
  },
  "model-unavailable": {
    heading: "The model did not answer",
    advice: "Try again later, or give the digest to an assistant yourself.",
  },
  "not-ready": DOWN,
  "parameter-invalid": { heading: "This cannot be done with what you brought" },
  "queue-full": BUSY,
  "queue-unavailable": DOWN,
  "quota-exceeded": {
    heading: "Your room on the server is full",
    advice: "Erase something under “On the server”, then try again.",
    passing: true,
  },
  "rate-limited": BUSY,
  "result-invalid": { heading: "The result has errors" },
  "storage-full": DOWN,
  "storage-unavailable": DOWN,
  "too-many-jobs": BUSY,
  unauthenticated: {
    heading: "The service does not know who you are",
    advice: "Enter your key, or sign in again. Whoever runs the service can give you access.",
    passing: true,
  },
  unreachable: { heading: "The server could not be reached", passing: true },
  "upload-not-found": {
    heading: "The upload is gone",
    advice: "It has expired or was erased. It can be sent again.",
    passing: true,
  },
  "upload-stalled": { heading: "The upload stopped on its way", passing: true },
};

/** Gives `{heading, advice, passing}`. A passing problem may be gone at the next try. */
export function explanation(error) {
  if (!(error instanceof Problem)) {
    console.error(error);
    return { heading: "Something went wrong in this page", advice: "Reload it and try again." };
  }
  // Valid PAM is refused only for want of a store.
  if (error.code === "input-invalid" && error.report?.valid) return STORE_MISSING;
  const passing = error.status >= 500;
  return { heading: error.title, advice: error.message, passing, ...EXPLANATIONS[error.code] };
}

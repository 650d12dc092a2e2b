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

const EXPLANATIONS = {
  "archive-unreadable": { heading: "The archive cannot be opened" },
  "base-mismatch": { heading: "These files do not belong together" },
  "export-empty": { heading: "There is nothing in this export" },
  "export-incomplete": { heading: "Part of the export is missing" },
  "export-unrecognised": { heading: "This is not an export that the service knows" },
  "file-changed": { heading: "The file has changed" },
  "input-invalid": { heading: "This is not valid PAM" },
  "job-not-found": {
    heading: "That result is gone",
    advice: "It has expired or was erased. Send your files again to get a new one.",
  },
  "limit-exceeded": { heading: "This is more than the service accepts" },
  "not-ready": DOWN,
  "queue-full": BUSY,
  "queue-unavailable": DOWN,
  "rate-limited": BUSY,
  "storage-full": DOWN,
  "storage-unavailable": DOWN,
  "too-many-jobs": BUSY,
  unauthenticated: {
    heading: "The service does not know who you are",
    advice: "Enter your key, or sign in again. Whoever runs the service can give you access.",
    passing: true,
  },
  unreachable: { heading: "The server could not be reached", passing: true },
  "upload-stalled": { heading: "The upload stopped on its way", passing: true },
};

/** Gives `{heading, advice, passing}`. A passing problem may be gone at the next try. */
export function explanation(error) {
  if (!(error instanceof Problem)) {
    console.error(error);
    return { heading: "Something went wrong in this page", advice: "Reload it and try again." };
  }
  const passing = error.status >= 500;
  return { heading: error.title, advice: error.message, passing, ...EXPLANATIONS[error.code] };
}

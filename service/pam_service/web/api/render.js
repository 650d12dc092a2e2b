// Memories as text for an assistant.

import { getJson } from "./client.js";
import { discard, follow } from "./jobs.js";
import { Problem } from "./problem.js";
import { upload } from "./upload.js";

/** Resolves to `{text, included, left_out}`. */
export async function render(files, target) {
  const { job, result } = await upload("render", files, { target, format: "json" });
  if (result) return result;
  try {
    const { error, links } = await follow(job.id);
    if (error) throw new Problem(error);
    return await getJson(links.text, { query: { format: "json" } });
  } finally {
    await discard(job);
  }
}

// Converts an export, with Node 20 or later:  node convert.mjs EXPORT BUNDLE.zip
// PAM_URL names the service, and PAM_API_KEY is sent if it is set.
import { openAsBlob } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";

const [source, target] = process.argv.slice(2);
const { PAM_URL = "http://127.0.0.1:8000", PAM_API_KEY } = process.env;
const headers = PAM_API_KEY ? { Authorization: `Bearer ${PAM_API_KEY}` } : {};

function fail(problem) {
  console.error(`${problem.code}: ${problem.detail}`);
  process.exit(1);
}

async function call(link, options) {
  const response = await fetch(new URL(link, PAM_URL), { headers, ...options });
  return response.ok ? response : fail(await response.json());
}

const form = new FormData();
form.append("file", await openAsBlob(source), basename(source));
let job = await (await call(`${PAM_URL}/v1/convert`, { method: "POST", body: form })).json();
while (job.status === "queued" || job.status === "running") {
  job = await (await call(`${job.links.self}?wait=30`)).json();
}
if (job.error) fail(job.error);

const { summary } = await (await call(job.links.report)).json();
await writeFile(target, (await call(job.links.bundle)).body);
await call(job.links.self, { method: "DELETE" });
console.log(`${summary.conversations} conversations and ${summary.memories} memories`);

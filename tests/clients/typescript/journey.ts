// Upload, poll, report and download through the generated client, on its types alone.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { convert, deleteJob, getBundle, getJob, getReport, listJobs } from "./generated";
import { render, validate } from "./generated";
import type { Job, Report } from "./generated";
import { client } from "./generated/client.gen";

client.setConfig({ baseUrl: process.env.PAM_URL, auth: process.env.PAM_API_KEY });

function example(name: string): File {
  return new File([readFileSync(`${process.argv[2]}/${name}`)], name);
}

async function reportOn(file: Blob, ignore: string[] = []): Promise<Report> {
  const { data } = await validate({ body: { file: [file] }, query: { ignore }, throwOnError: true });
  assert.ok("valid" in data, "a report, not a job");
  return data;
}

async function ended(job: Job): Promise<Job> {
  while (job.status === "queued" || job.status === "running") {
    job = (await getJob({ path: { id: job.id }, query: { wait: 30 }, throwOnError: true })).data;
  }
  return job;
}

async function main(): Promise<void> {
  const broken = await reportOn(example("broken-memory-store.json"));
  const lines: (number | null)[] = broken.errors.map((finding) => finding.line);
  assert.ok(!broken.valid && lines.length > 0 && !lines.includes(null));
  assert.ok((await reportOn(example("broken-memory-store.json"), Object.keys(broken.counts))).valid);

  const accepted = await convert({
    body: { file: [example("claude-export.json")] },
    query: { owner_id: "ana" },
    throwOnError: true,
  });
  const job = await ended(accepted.data);
  const path = { id: job.id };
  assert.equal(job.status, "succeeded", job.error?.detail);

  const { data: report } = await getReport({ path, throwOnError: true });
  const conversations: number = report.summary.conversations;
  assert.ok(conversations > 0);
  assert.equal(report.conversion?.importers[0]?.provider, "claude");

  const { data: bundle } = await getBundle({ path, throwOnError: true });
  assert.equal((await reportOn(bundle)).summary.conversations, conversations);

  const { data: rendering } = await render({
    body: { file: [example("memory-store.json")] },
    query: { target: "claude", format: "json" },
    throwOnError: true,
  });
  assert.ok("included" in rendering && rendering.included > 0);

  const { data: page } = await listJobs({ throwOnError: true });
  assert.ok(page.jobs.some((listed) => listed.id === job.id));
  await deleteJob({ path, throwOnError: true });
  const { error } = await getJob({ path });
  assert.equal(error?.code, "job-not-found");
  console.log("done");
}

main();

// Leads from view to view: choosing files, the work, and its result or problem.

import { fetchBundle } from "./api/bundle.js";
import { erase } from "./api/jobs.js";
import { session } from "./session.js";
import { finish, start } from "./task.js";
import { problemView } from "./views/problem.js";
import { progressView } from "./views/progress.js";
import { resultView } from "./views/result.js";
import { show } from "./views/stage.js";
import { startView } from "./views/start.js";

/** What a view may ask for next. */
const go = {
  home(choices = {}) {
    session.current = null;
    show(startView(choices, go));
  },

  /** A task is `{action, files, options}`. Without files, it works on the bundle of `job`. */
  run({ job, ...task }) {
    session.current = null;
    return attend(task, async (watcher) => {
      task.files ??= [await fetchBundle(job)];
      return finish(await start(task, watcher), watcher);
    });
  },

  /** Takes up a run that the session remembers. After a reload, there are no `files`. */
  reopen(run, files) {
    return attend({ action: run.action, options: run.options, files }, (watcher) =>
      finish(run, watcher),
    );
  },

  async erase(jobId) {
    await erase(jobId);
    session.forget(jobId);
    go.home({ notice: "Erased. The server no longer holds that upload or its result." });
  },
};

async function attend(task, work) {
  const cancel = new AbortController();
  const progress = progressView(task.action, () => cancel.abort());
  show(progress.view);
  try {
    const outcome = await work({ signal: cancel.signal, tell: progress.tell });
    show(resultView({ ...outcome, files: task.files }, go));
  } catch (error) {
    if (error === cancel.signal.reason) {
      go.home({ ...task, notice: "Cancelled. Nothing was kept on the server." });
    } else {
      show(problemView(error, task, go));
    }
  }
}

if (session.current) go.reopen(session.current);
else show(startView({}, go), { focus: false });

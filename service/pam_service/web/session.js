// What this tab remembers across a reload. A job's id opens its result, so it stays out of the
// address bar and the history.

const PREFIX = `pam-service/1${new URL(document.baseURI).pathname}`;
const values = new Map();

function read(name) {
  if (values.has(name)) return values.get(name);
  try {
    return JSON.parse(sessionStorage.getItem(PREFIX + name));
  } catch {
    return null;
  }
}

function write(name, value) {
  values.set(name, value);
  try {
    sessionStorage.removeItem(PREFIX + name);
    if (value !== null) sessionStorage.setItem(PREFIX + name, JSON.stringify(value));
  } catch {
    // Storage is full or forbidden. All but a reload still works.
  }
}

export const session = {
  get key() {
    return read("key");
  },
  set key(key) {
    write("key", key);
  },

  /** The run on the screen. */
  get current() {
    return read("current");
  },
  set current(run) {
    write("current", run);
  },

  /** The runs whose jobs are still on the server. */
  get kept() {
    return read("kept") ?? [];
  },
  keep(run) {
    write("kept", [run, ...this.kept.filter((other) => other.jobId !== run.jobId)]);
  },
  forget(jobId) {
    write(
      "kept",
      this.kept.filter((run) => run.jobId !== jobId),
    );
    if (this.current?.jobId === jobId) this.current = null;
  },
};

// For the screens that show or hand over what was brought: reads it first, asking what it must.

import { contentsOf } from "../api/contents.js";
import { redirect } from "../navigation.js";
import { state } from "../state/state.js";
import { showCheck } from "../views/adding.js";
import { newsIn } from "../work/news.js";
import { readItems } from "../work/reading.js";
import { previewScreen } from "./preview.js";

/** Makes a screen of a function from the contents, a watcher and the rest of the address. */
export function withContents(draw) {
  return async (watcher, ...rest) => {
    if (state.items.length === 0)
      return redirect("", "First bring an export, a PAM file or some text.");
    const { job, steps, unmade, unaccepted, invalid } = await readItems(watcher);
    watcher.signal.throwIfAborted();
    if (invalid) return showCheck(invalid, "This must be mended or left out before you can go on.");
    if (unaccepted) return previewScreen(unaccepted, watcher);
    const listed = await contentsOf(job, watcher);
    const reports = steps.map((step) => step.result);
    return draw({ ...listed, reports, unmade, news: newsIn(steps, listed) }, watcher, ...rest);
  };
}

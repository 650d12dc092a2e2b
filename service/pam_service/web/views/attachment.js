// An attached file, to look at or to download.

import { fileBlob, filePath } from "../api/contents.js";
import { download } from "../api/jobs.js";
import { state } from "../state/state.js";
import { actions, fill, h, name } from "./dom.js";
import { patientButton } from "./patient-button.js";

const PICTURE = /\.(png|jpe?g|gif|webp|avif|bmp)$/i;
const MADE_UP_NAME = /^[\da-f-]{36,}(?=\.|$)/;

export function fileView({ job, path, label, isPicture }, caption, signal) {
  const save = () => download(job, filePath(path), { name: label.split("/").at(-1) });
  return h(
    "div",
    { class: "attachment" },
    isPicture && picture(path, label, { job, signal }),
    actions(caption, patientButton("Download", "Downloading…", save, "link")),
  );
}

/** A report names a file by its path in the bundle, which tells a person nothing. So it is shown. */
export const filesIn = (job, signal) => (path) => {
  if (path.includes(".json#")) return "A file inside a message";
  const plain = path.split("/").at(-1).replace(MADE_UP_NAME, "attachment");
  const label = state.drafts[`name of ${path}`] ?? plain;
  return fileView({ job, path, label, isPicture: PICTURE.test(path) }, name(label), signal);
};

/** Fetched, since an `img` can carry no key, and only once it is near the screen. */
function picture(path, label, { job, signal }) {
  const frame = h("div", { class: "picture" });
  const onerror = () => fill(frame, h("small", {}, "This picture cannot be shown here."));
  const observer = new IntersectionObserver(
    async (entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      const blob = await fileBlob(job, path, signal).catch(() => null);
      if (!blob) return onerror();
      const src = URL.createObjectURL(blob);
      signal.addEventListener("abort", () => URL.revokeObjectURL(src));
      fill(frame, h("img", { src, alt: label, onerror }));
    },
    { rootMargin: "100%" },
  );
  observer.observe(frame);
  return frame;
}

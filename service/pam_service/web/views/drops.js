// Files may be dropped anywhere on the page. Left alone, the browser would open them in its place.

import { droppedFiles } from "../files/chosen.js";

let receiver = null;

/** Holds for as long as `panel` is on the screen. */
export function acceptDrops(panel, onFiles) {
  receiver = { panel, onFiles };
}

for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, async (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (!receiver?.panel.isConnected) return;
    receiver.panel.classList.toggle("dragging", type === "dragover");
    if (type === "drop") receiver.onFiles(await droppedFiles(event.dataTransfer));
  });
}

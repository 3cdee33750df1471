/** The recovery code, and the ways to take it along. */

import { onAction } from "../controls.js";
import { byId, copyTextOf, saveFile, say, text } from "../dom.js";
import { PageError, showSuccess } from "../notices.js";
import { loadPerson, updatePerson } from "./memory.js";
import { visitorsCode } from "./visit.js";

const panel = byId("code-panel", HTMLDetailsElement);
const keepHere = byId("keep-code-here", HTMLInputElement);
const note = () => `${text("code-file")}\n\n${visitorsCode()}\n\n${location.origin}/mine/\n`;

/** @param {HTMLElement} below @param {{ open: boolean }} state */
export function showCode(below, { open }) {
  const code = visitorsCode();
  say("code", code ?? "");
  byId("code-here").hidden = !code;
  byId("code-elsewhere").hidden = Boolean(code);
  keepHere.checked = Boolean(loadPerson().ownPhone);
  below.after(panel);
  Object.assign(panel, { hidden: false, open });
}

export function hideCode() {
  say("code", "");
  panel.hidden = true;
}

onAction("copy-code", async () => {
  if (!(await copyTextOf(byId("code")))) throw new PageError("copy-by-hand");
  showSuccess(byId("copy-code"), text("code-copied"));
});
onAction("save-code", () => {
  saveFile(new Blob(["\uFEFF", note()], { type: "text/plain" }), "akylai-code.txt");
  showSuccess(byId("save-code"), text("code-saved")); // an in-app browser may drop the file, and does not say so
});
byId("send-code").hidden = !("share" in navigator);
onAction("send-code", () =>
  navigator.share({ text: note() }).catch((error) => {
    if (error.name !== "AbortError") throw new PageError("copy-by-hand");
  }),
);
keepHere.addEventListener("change", () => updatePerson({ ownPhone: keepHere.checked, activeAt: Date.now() }));

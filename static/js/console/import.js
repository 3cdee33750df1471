/** Uploads the chosen files in pieces, then submits the form that starts their import. */

import { newId } from "../api.js";
import { byId, say, text } from "../dom.js";
import { sendAsStaff } from "./csrf.js";

const DISK_FULL = 507;

const form = byId("import", HTMLFormElement);
const [chosen, upload] = [byId("chosen", HTMLInputElement), byId("id_upload", HTMLInputElement)];
const [bar, button] = [byId("sent", HTMLProgressElement), byId("send", HTMLButtonElement)];
const [pieceBytes, maxFiles] = [Number(form.dataset.pieceBytes), Number(form.dataset.maxFiles)];
/** The pieces that have arrived, so that a second try goes on where the first stopped. */
const arrived = new Set();

/** @param {File[]} files @returns {Promise<string>} the key of a message, if not all could be sent */
async function sendAll(files) {
  Object.assign(bar, { hidden: false, value: 0, max: files.reduce((sum, file) => sum + file.size, 1) });
  for (const [index, file] of files.entries()) {
    for (let piece = 0; piece * pieceBytes < file.size; piece++) {
      const url = `${form.dataset.pieces}${upload.value}/${index}/${piece}/`;
      const content = file.slice(piece * pieceBytes, (piece + 1) * pieceBytes);
      if (!arrived.has(url)) {
        const response = await sendAsStaff("PUT", url, content);
        if (!response?.ok) return response?.status === DISK_FULL ? "disk-full" : "interrupted";
      }
      arrived.add(url);
      bar.value += content.size;
    }
  }
  return "";
}

/** Say whether too many files are chosen. */
function checkChoice() {
  const tooMany = (chosen.files?.length ?? 0) > maxFiles;
  say("files-problem", tooMany ? text("too-many", { count: maxFiles }) : "");
  return !tooMany;
}

chosen.addEventListener("change", () => {
  upload.value = newId();
  say("problem", "");
  checkChoice();
});
// Back restores the page as it was left, with its button held down and an upload that the job has used up.
addEventListener("pageshow", () => {
  upload.value = newId();
  button.disabled = chosen.disabled = false;
  bar.hidden = true;
});
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!checkChoice()) return chosen.focus();
  const files = [...(chosen.files ?? [])];
  say("problem", "");
  button.disabled = chosen.disabled = true;
  byId("id_listing", HTMLInputElement).value = JSON.stringify(files.map((file) => [file.name, file.size]));
  const failure = await sendAll(files);
  if (!failure) return form.submit();
  button.disabled = chosen.disabled = false;
  say("problem", text(failure));
  byId("problem").scrollIntoView({ block: "nearest" });
});

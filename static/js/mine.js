/** "My recordings": listen, delete, download, change the publishing choice, withdraw. */

import { codeOf, request, requestJson } from "./api.js";
import { askFirst, onAction, showScreen } from "./controls.js";
import { byId, saveFile, say, text } from "./dom.js";
import { clearNotice, showProblem, showSuccess } from "./notices.js";
import { loadPerson, rememberedTokens, rememberNewPerson } from "./person/memory.js";
import { forgetVisitor, makeWayForAnother, noteActivity, recognise, whenVisitEnds } from "./person/visit.js";
import { showUploads } from "./uploads/status.js";
import { store } from "./uploads/store.js";
import { play, stopPlaying } from "./wav.js";

/** @typedef {{ id: string, text: string, day: string, manner?: string, duration_s: number }} Clip */

/** The digits of the code that is open. A typed code lives only in this page: the phone may be someone else's. */
let bearer = "";
const mayPublish = byId("may-publish", HTMLInputElement);
const codeInput = byId("code-input", HTMLInputElement);

/** @param {string} code */
const digitsOf = (code) => code.replace(/\D/g, "");
const isThisPhonesPerson = () => bearer !== "" && digitsOf(loadPerson().code ?? "") === bearer;

/** @param {string} code */
async function open(code) {
  const mine = await requestJson("GET", "/api/mine", { bearer: digitsOf(code) });
  bearer = digitsOf(code);
  codeInput.value = "";
  noteActivity();
  if (isThisPhonesPerson()) recognise();
  showRecordings(mine);
  showScreen("recordings");
}

/** @param {{ may_publish: boolean, clips: Clip[] }} mine */
function showRecordings(mine) {
  mayPublish.checked = mine.may_publish;
  byId("clips").replaceChildren(...mine.clips.map(row));
  showCount();
}

/** Take the code and all that it opened off the page. @param {string} screen */
function close(screen) {
  bearer = codeInput.value = "";
  stopPlaying();
  clearNotice();
  byId("clips").replaceChildren();
  showScreen(screen);
}

function showStart() {
  const { code, ownPhone } = loadPerson();
  close(code ? "known-person" : "enter-code");
  if (ownPhone) openRemembered().catch((error) => showProblem(byId("same-person"), error));
}

async function openRemembered() {
  const { code } = loadPerson();
  if (!code) return close("enter-code");
  await open(code).catch(async (error) => {
    if (codeOf(error) === "unknown_code") {
      await clearThisPhone();
      close("enter-code");
    }
    throw error;
  });
}

function clipCount() {
  return byId("clips").children.length;
}

function showCount() {
  say("count", text("count", { count: clipCount() }));
}

/** @param {Clip} clip @param {number} index */
function row(clip, index) {
  const item = /** @type {HTMLElement} */ (byId("clip-row", HTMLTemplateElement).content.children[0].cloneNode(true));
  const [name, details] = item.querySelectorAll("span");
  const [listen, remove] = item.querySelectorAll("button");
  const path = `/api/mine/clips/${clip.id}`;
  const length = text("seconds", { count: clip.duration_s.toFixed(1) });
  name.textContent = `${index + 1}. ${clip.text || text("no-text")}`;
  const manner = clip.manner && clip.manner !== "normal" && text(`manner-${clip.manner}`);
  const day = clip.day.replace(/-/g, "\u2011"); // a hyphen at which no line breaks
  details.textContent = [manner, length, day].filter(Boolean).join(" · ");
  remove.setAttribute("aria-label", `${remove.textContent}: ${name.textContent}`);

  /** @param {boolean} playing */
  function showPlaying(playing) {
    item.classList.toggle("playing", playing);
    listen.textContent = text(playing ? "stop" : "listen");
    listen.setAttribute("aria-label", `${listen.textContent}: ${name.textContent}`);
  }
  showPlaying(false);
  onAction(listen, async () => {
    if (item.classList.contains("playing")) return stopPlaying();
    const audio = await request("GET", path, { bearer });
    if (!item.isConnected) return;
    const started = play(audio, 0, () => showPlaying(false));
    showPlaying(true);
    await started.catch(() => showPlaying(false));
  });
  onAction(remove, async () => {
    if (!confirm(text("confirm-delete", { text: name.textContent }))) return;
    stopPlaying();
    await request("DELETE", path, { bearer }).catch((error) => {
      if (codeOf(error) !== "not_found") throw error; // it is gone: the answer to an earlier try was lost
    });
    const neighbour = (item.previousElementSibling ?? item.nextElementSibling)?.children[0] ?? byId("count");
    item.remove();
    showCount();
    showSuccess(neighbour, text("deleted", { text: name.textContent }));
  });
  return item;
}

async function choosePublishing() {
  const wanted = mayPublish.checked;
  Object.assign(mayPublish, { checked: !wanted, disabled: true }); // until the server has it
  try {
    await request("PATCH", "/api/mine", { bearer, json: { may_publish: wanted } });
  } finally {
    mayPublish.disabled = false;
    mayPublish.focus({ preventScroll: true });
  }
  mayPublish.checked = wanted;
  showSuccess(mayPublish, text("saved"));
}

async function withdraw() {
  const receipt = await requestJson("DELETE", "/api/mine", { bearer }).catch((error) => {
    if (codeOf(error) !== "unknown_code") throw error;
    return { erased_clips: clipCount() }; // this code worked a moment ago, so an earlier try got through
  });
  if (isThisPhonesPerson() || (await rememberedPersonHasWithdrawn())) await clearThisPhone();
  say("receipt", text("receipt", { count: receipt.erased_clips }));
  close("withdrawn");
}

/** Once their code has left the phone, only the server can tell. */
async function rememberedPersonHasWithdrawn() {
  const [token] = rememberedTokens();
  if (!token) return false;
  return (await request("GET", "/api/session", { bearer: token, waitMs: 5000 }).catch(codeOf)) === "withdrawn";
}

async function clearThisPhone() {
  const tokens = rememberedTokens();
  forgetVisitor();
  for (const item of await store.all().catch(() => [])) if (tokens.includes(item.token)) await store.remove(item.id);
}

/** Takes that the recorder had no time to send. @returns {Promise<boolean>} Whether there were any. */
async function sendTheRest() {
  if (!(await store.all().catch(() => [])).length) return false;
  await showUploads().queue.restore();
  return true;
}

onAction("same-person", openRemembered);
onAction("other-person", () => makeWayForAnother() && close("enter-code"));
onAction("code-form", () => open(codeInput.value), "submit");
onAction(mayPublish, choosePublishing, "change");
onAction("download", async () => saveFile(await request("GET", "/api/mine/archive", { bearer }), "akylai.zip"));
onAction("adopt", () => {
  if (!isThisPhonesPerson()) {
    if (!makeWayForAnother()) return;
    rememberNewPerson({ code: bearer.replace(/(\d{5})(?=\d)/g, "$1-") });
  }
  location.assign("/");
});
onAction("other-code", () => close("enter-code"));
onAction("withdraw", () => askFirst("confirm-withdrawal", "withdraw-confirm"));
onAction("withdraw-cancel", () => showScreen("recordings"));
onAction("withdraw-confirm", withdraw);
whenVisitEnds(showStart);
showStart();
sendTheRest().then(async (sentSome) => {
  const code = bearer;
  const mine = sentSome && code && (await requestJson("GET", "/api/mine", { bearer }).catch(() => null));
  if (mine && bearer === code) showRecordings(mine);
});

/** The review queue. Audio is fetched ahead and decisions are sent behind, so a key press never waits. */

import { byId, onClick, say, text } from "../dom.js";
import { play, stopPlaying } from "../wav.js";
import { sendAsStaff } from "./csrf.js";
import { UndoStack } from "./undo-stack.js";
import { drawWaveform } from "./waveform.js";

const REFILL_AT = 4;
const IDLE_POLL_MS = 5000;
const CONFLICT = 409;
/** Playing starts this long before the word: the silence ahead of it would take half of the reviewer's time. */
const RUN_UP_S = 0.25;
const SHOWN_LETTERS = 16;

/**
 * @typedef {import("./undo-stack.js").Dealt} Dealt
 * @typedef {{ clip: Dealt, wav: Promise<ArrayBuffer | null> }} Held
 */

const page = byId("review").dataset;
const heard = byId("heard", HTMLInputElement);
const decisions = new UndoStack(sessionStorage, `review-${page.reviewer}`);
/** @type {Held[]} */
let hand = [];
/** Requests go one at a time and in order, so that an undo never overtakes its decision. */
let requests = Promise.resolve();
/** @type {Held | undefined} */
let shown;
let isUndoing = false;

/** @param {() => Promise<void>} step */
const inTurn = (step) => (requests = requests.then(step));

/** `answer` is null unless it went well. @param {string | undefined} url @param {Record<string, string>} [fields] */
async function post(url, fields) {
  const response = await sendAsStaff("POST", url ?? "", new URLSearchParams(fields));
  const body = await response?.json().catch(() => null);
  return { answer: response?.ok ? body : null, problem: body?.message ?? text("offline"), status: response?.status };
}

/** @param {{ problem?: string, done?: string }} outcome */
function report({ problem = "", done = "" }) {
  say("problem", problem);
  say("done", done);
}

/** @param {Dealt} clip @returns {Held} */
function fetchAudio(clip) {
  const wav = fetch(clip.audio).then((response) => (response.ok ? response.arrayBuffer() : null));
  return { clip, wav: wav.catch(() => null) };
}

async function refill() {
  const { answer } = await post(page.deal);
  const problem = byId("problem").textContent;
  if (!answer) return say("problem", problem || text("unreachable"));
  if (problem === text("unreachable")) say("problem", "");
  const known = [...hand.map((held) => held.clip), ...decisions.unsent].map((clip) => clip.id);
  hand.push(.../** @type {Dealt[]} */ (answer.clips).filter((clip) => !known.includes(clip.id)).map(fetchAudio));
  say("pending", text("pending", { count: answer.pending }));
  byId("empty").hidden = hand.length > 0;
  show();
}

async function show() {
  const [held] = hand;
  const undoes = decisions.latest?.clip.text ?? "";
  byId("undo", HTMLButtonElement).disabled = !decisions.latest;
  say("undoes", undoes.length > SHOWN_LETTERS ? `${undoes.slice(0, SHOWN_LETTERS)}…` : undoes);
  if (held === shown) return;
  shown = held;
  stopPlaying();
  byId("clip").hidden = !held;
  byId("relabelling").hidden = true;
  askToBlock(false);
  if (!held) return;
  const { clip } = held;
  byId("clip").dataset.id = String(clip.id);
  say("said", clip.text);
  say("notes", clip.notes.join(" · "));
  const wav = (await held.wav) ?? new ArrayBuffer(44);
  if (held !== shown) return;
  drawWaveform(byId("waveform", HTMLCanvasElement), wav, clip.span_s);
  listen(Math.max((clip.span_s[0] ?? 0) - RUN_UP_S, 0));
}

/** @param {number} fromS */
async function listen(fromS) {
  const wav = await shown?.wav;
  if (wav) play(wav, fromS).catch(() => {}); // until the first key press, the browser may refuse
}

/** @param {boolean} asks */
function askToBlock(asks) {
  byId("blocking").hidden = !asks;
  byId("block").setAttribute("aria-expanded", String(asks));
  if (asks) byId("blocking").scrollIntoView({ block: "center" });
}

/** @param {Record<string, string>} fields */
function decide(fields) {
  const held = hand.shift();
  if (!held) return;
  const step = decisions.begin(held.clip);
  report({});
  inTurn(async () => {
    const { answer, problem } = await post(held.clip.decide, fields);
    decisions.settle(step, answer?.undo); // if it failed, the clip is still pending, and is dealt again
    if (!answer) report({ problem: `«${held.clip.text}»: ${problem}` });
    else if (answer.message) say("done", answer.message);
    hand = hand.filter((each) => !answer?.decided.includes(each.clip.id));
    show();
    if (hand.length <= REFILL_AT) await refill();
  });
  show();
}

/** One at a time: if it fails, a second press must not reach the decision before it. */
function undo() {
  const step = decisions.latest;
  if (!step || isUndoing) return;
  isUndoing = true;
  inTurn(async () => {
    if (step.ticket) await takeBack(step, step.ticket);
    else {
      decisions.remove(step);
      report({ problem: text("unsaved", { text: step.clip.text }) });
    }
    isUndoing = false;
    show();
    await refill();
  });
}

/** With no answer the step stays, so that the next press tries the same one.
 * @param {import("./undo-stack.js").Step} step @param {string} ticket */
async function takeBack(step, ticket) {
  const { answer, problem, status } = await post(page.undo, { undo: ticket });
  if (answer || status === CONFLICT) decisions.remove(step);
  if (!answer) return report({ problem: `«${step.clip.text}»: ${problem}` });
  hand = [fetchAudio(step.clip), ...hand.filter((held) => held.clip.id !== step.clip.id)];
  report({ done: answer.message });
}

for (const button of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-action]"))) {
  button.onclick = (event) => {
    // The second half of a double click would decide on the next clip, unheard.
    if (event.detail < 2) decide({ action: button.dataset.action ?? "", reason: button.dataset.reason ?? "" });
  };
}
onClick("replay", () => listen(0));
onClick("undo", undo);
onClick("block", () => askToBlock(true));
onClick("keep", () => askToBlock(false));
onClick("relabel", () => {
  byId("relabelling").hidden = false;
  heard.value = "";
  heard.focus();
});
byId("relabelling").addEventListener("submit", (event) => {
  event.preventDefault();
  heard.blur();
  decide({ action: "relabel", text: heard.value });
});
// By the key's place and not its letter, so that a Cyrillic layout works too.
addEventListener("keydown", (event) => {
  if (event.target === heard || event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const button = /** @type {HTMLElement | null} */ (document.querySelector(`[data-key="${event.code}"]`));
  if (!button || button.closest("[hidden]")) return;
  event.preventDefault();
  /** @type {HTMLElement | null} */ (document.activeElement)?.blur(); // or Space would also press the focused button
  button.click();
});
setInterval(() => hand.length || inTurn(refill), IDLE_POLL_MS);
show();
inTurn(refill);

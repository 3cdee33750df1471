/** Whether the person in front of this page is the one whom the browser remembers. Only their own answer says so. */

import { newId } from "../api.js";
import { text } from "../dom.js";
import { forgetPerson, isLongAgo, KEY, loadPerson, updatePerson } from "./memory.js";

const CHECK_MS = 5000;

/** The id of the person who has answered on this page. */
let recognised = "";
/** @type {number | null} The last tap or take on this page; null if there has been none since it was last closed. */
let activeAt = null;
/** @type {((why: "idle" | "replaced") => void)[]} */
const closers = [];

/** They have just consented, or have answered that they are the remembered person. */
export function recognise() {
  recognised = loadPerson().id ?? newId();
  updatePerson({ id: recognised });
  noteActivity();
}

export function isRecognised() {
  return recognised === loadPerson().id;
}

/** The remembered code, for its owner alone. */
export function visitorsCode() {
  const { code, ownPhone } = loadPerson();
  return isRecognised() || ownPhone ? code : undefined;
}

/** A stranger's taps do not prolong the remembered person's visit. */
export function noteActivity() {
  activeAt = Date.now();
  if (isRecognised()) updatePerson({ activeAt });
}

/** "I am someone else". A phone's owner may have no other copy of the code, so on theirs it asks first.
 * @returns {boolean} Whether the person was forgotten. */
export function makeWayForAnother() {
  if (loadPerson().ownPhone && !confirm(text("forget-person"))) return false;
  forgetVisitor();
  return true;
}

export function forgetVisitor() {
  recognised = "";
  forgetPerson();
}

/** `close` must take all that is personal off the page: it has been left idle, or another tab has a new person.
 * @param {(why: "idle" | "replaced") => void} close */
export function whenVisitEnds(close) {
  closers.push(close);
}

/** @param {"idle" | "replaced"} why */
function endVisit(why) {
  recognised = "";
  for (const close of closers) close(why);
}

/** @returns {boolean} Whether the visit has ended just now. */
function endIfIdle() {
  loadPerson(); // which deletes a code whose time is up
  if (activeAt === null || !isLongAgo(activeAt)) return false;
  activeAt = null;
  endVisit("idle");
  return true;
}

/** A sleeping phone runs no timers, so the first tap after waking may come before the page has closed.
 * @param {Event} event */
function used(event) {
  if (endIfIdle() && event.type === "click") {
    event.preventDefault();
    event.stopImmediatePropagation();
  } else noteActivity();
}

/** @param {string | null} stored */
function identity(stored) {
  return JSON.parse(stored ?? "{}").id;
}

for (const type of ["click", "keydown", "input"]) addEventListener(type, used, true);
setInterval(endIfIdle, CHECK_MS);
document.addEventListener("visibilitychange", endIfIdle);
addEventListener("pageshow", (event) => event.persisted && endVisit("replaced")); // it may have missed a new person
addEventListener("storage", ({ key, oldValue, newValue }) => {
  if (key === null || (key === KEY && identity(oldValue) !== identity(newValue))) endVisit("replaced");
});

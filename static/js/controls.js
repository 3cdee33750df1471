/** The public pages' buttons and screens. A tap does one thing, and its failure is shown beside it. */

import { byId } from "./dom.js";
import { clearNotice, showProblem } from "./notices.js";

const DOUBLE_TAP_MS = 500;
const DOUBLE_TAP_PX = 40;
const CONFIRM_AFTER_MS = 1000;

/** Run `action` when the control is used, unless it is still running from the last time.
 * @param {string | HTMLElement} control Or its id. @param {() => unknown} action @param {string} [event] */
export function onAction(control, action, event = "click") {
  const element = typeof control === "string" ? byId(control) : control;
  const button = element instanceof HTMLFormElement ? (element.querySelector(".primary") ?? element) : element;
  element.addEventListener(event, async (happened) => {
    if (event === "submit") happened.preventDefault();
    if (button.hasAttribute("data-busy")) return;
    button.setAttribute("data-busy", "");
    clearNotice();
    try {
      await action();
    } catch (error) {
      showProblem(button, error);
    } finally {
      button.removeAttribute("data-busy");
    }
  });
}

/** Controls arrive disabled, since on a weak connection they are on the screen long before their script.
 * @param {string[]} ids */
export function enable(...ids) {
  for (const id of ids) document.getElementById(id)?.removeAttribute("disabled");
}

/** Show one of the page's screens, and take the keyboard and screen readers there. @param {string} id */
export function showScreen(id) {
  const before = document.querySelector(".screen:not([hidden])");
  for (const screen of document.querySelectorAll(".screen")) screen.toggleAttribute("hidden", screen.id !== id);
  if (!before || before.id === id) return;
  clearNotice();
  byId(id).querySelector("h1")?.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/** Show a screen that asks before something that cannot be undone. It takes no answer before it can have been read.
 * @param {string} id @param {string} confirmId */
export function askFirst(id, confirmId) {
  byId(confirmId, HTMLButtonElement).disabled = true;
  setTimeout(() => enable(confirmId), CONFIRM_AFTER_MS);
  showScreen(id);
}

/** The second half of a double tap would undo the first, or press whatever has come to lie under the finger. */
function ignoreSecondTaps() {
  let first = { timeStamp: -Infinity, clientX: 0, clientY: 0 };
  let [soon, touched] = [false, false];
  /** @param {PointerEvent} press */
  function pressed(press) {
    const near = Math.hypot(press.clientX - first.clientX, press.clientY - first.clientY) < DOUBLE_TAP_PX;
    [soon, touched] = [near && press.timeStamp - first.timeStamp < DOUBLE_TAP_MS, press.pointerType === "touch"];
    if (!soon) first = press;
  }
  /** A mouse counts its clicks in `detail`; a phone may not. From a keyboard it is 0. @param {MouseEvent} click */
  function clicked(click) {
    if (!soon || click.detail < (touched ? 1 : 2)) return;
    click.preventDefault();
    click.stopPropagation();
  }
  addEventListener("pointerdown", pressed, true);
  addEventListener("click", clicked, true);
}

ignoreSecondTaps();
document.documentElement.setAttribute("data-started", ""); // for not-started.js

/** Errors and successes. A page shows one at a time, beside the control that caused it, until the next action. */

import { ApiError, codeOf } from "./api.js";
import { text } from "./dom.js";

/** A failure that the page explains with its message of this key. */
export class PageError extends Error {
  /** @param {string} key @param {Record<string, unknown>} [values] For its placeholders. */
  constructor(key, values) {
    super(key);
    this.values = values;
  }
}

/** @type {HTMLElement | null} */
let shown = null;

/** @param {Element} control @param {string} message @param {"problem" | "success"} kind */
function show(control, message, kind) {
  clearNotice();
  shown = Object.assign(document.createElement("p"), { id: kind, className: "notice", textContent: message });
  shown.setAttribute("role", "alert"); // the only role that screen readers announce when it is added to a page
  const visible = control.closest("[hidden]") ? document.querySelector(".screen:not([hidden]) h1") : control;
  const anchor = visible?.closest(".row, .check") ?? visible ?? control;
  anchor.after(shown);
  shown.scrollIntoView({ block: "nearest" });
  return shown;
}

/** @param {Element} control @param {unknown} error */
export function showProblem(control, error) {
  const notice = show(control, explain(error), "problem");
  if (codeOf(error) === "offline") addEventListener("online", () => notice.remove(), { once: true });
}

/** @param {Element} control @param {string} message */
export function showSuccess(control, message) {
  show(control, message, "success");
}

export function clearNotice() {
  shown?.remove();
  shown = null;
}

/** What to tell the visitor about a failure. @param {unknown} error */
export function explain(error) {
  if (error instanceof PageError) return text(error.message, error.values);
  if (error instanceof ApiError) return error.message || text(error.code === "offline" ? "offline" : "failed");
  console.error(error);
  return text("unexpected");
}

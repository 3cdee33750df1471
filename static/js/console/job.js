/** Keeps a job's page current. The buttons are left alone, so that a click is never lost. */

import { byId } from "../dom.js";

const PERIOD_MS = 1000;
const TIMEOUT_MS = 15_000;
const AFTER_CANCELLING_MS = 3000;

async function fetchPage() {
  const html = await fetch(location.href, { signal: AbortSignal.timeout(TIMEOUT_MS) })
    .then((response) => response.text())
    .catch(() => "");
  return new DOMParser().parseFromString(html, "text/html");
}

async function refresh() {
  const fresh = await fetchPage();
  const hasEnded = fresh.getElementById("job")?.dataset.active === "";
  if (hasEnded || fresh.getElementById("login-form")) return location.reload();
  byId("job-lost").hidden = fresh.getElementById("job") !== null;
  for (const id of ["job-progress", "job-details"]) {
    const part = fresh.getElementById(id);
    if (part && !part.isEqualNode(byId(id))) byId(id).replaceWith(part); // or a selection in the log would be lost
  }
  setTimeout(refresh, PERIOD_MS);
}

/** A cancelled job says what it kept a moment after it was cancelled. */
async function showLateOutcome() {
  if ((await fetchPage()).querySelector(".outcome")) location.reload();
}

const { active, state } = byId("job").dataset;
if (active) setTimeout(refresh, PERIOD_MS);
if (state === "cancelled" && !document.querySelector(".outcome")) setTimeout(showLateOutcome, AFTER_CANCELLING_MS);

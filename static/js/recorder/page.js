/** The recorder's way from screen to screen: consent, microphone, recording, thanks. */

import { ApiError, codeOf, requestJson } from "../api.js";
import { PERMISSION_WAIT_MS, requireSupport } from "../capture.js";
import { askFirst, enable, onAction, showScreen } from "../controls.js";
import { byId, copyTextOf, say, text } from "../dom.js";
import { clearNotice, PageError, showProblem, showSuccess } from "../notices.js";
import { hideCode, showCode } from "../person/code-panel.js";
import {
  campaign,
  catchUpWith,
  currentEnrolment,
  resetConsentForm,
  showConsentForm,
  submitConsent,
} from "../person/consent.js";
import { loadPerson, rememberNewPerson, updateEnrolment } from "../person/memory.js";
import {
  forgetVisitor,
  isRecognised,
  makeWayForAnother,
  noteActivity,
  recognise,
  visitorsCode,
  whenVisitEnds,
} from "../person/visit.js";
import { showUploads } from "../uploads/status.js";
import { play } from "../wav.js";
import { Booth } from "./booth.js";
import { readTicket, setTicket, showBrowserHelp } from "./handover.js";
import { keepPageOffline } from "./phone.js";
import { Session } from "./session.js";

/** A session that has begun needs nothing from the server, so it waits only this long to hear of a change. */
const RESUME_WAIT_MS = 4000;
/** The server's answers after which a session must not go on. */
const SESSION_OVER = ["outdated", "closed", "withdrawn", "no_consent"];

const { word = "", open, serviceWorker = "" } = byId("recorder").dataset;
const booth = new Booth({ limits: JSON.parse(byId("limits").textContent ?? ""), onFinished: finish });
const uploads = showUploads({ tally: () => (isRecognised() ? currentEnrolment() : null), onRefused: refused });
/** @type {Session | null} */
let session = null;
/** @type {{ token: string, version: number } | null} Someone who has come from another browser on this phone. */
let handedOver = null;
/** @type {object | null} The start that is under way. One whose volunteer has left finds that it is no longer this. */
let starting = null;

/** @param {string} screen */
function show(screen) {
  showScreen(screen);
  // In the booth, a screen reader's voice would be recorded.
  byId("unsent").setAttribute("aria-live", screen === "booth" ? "off" : "polite");
  const finished = screen === "thanks";
  if (finished) byId("thanks-title").after(byId("unsent"));
  else byId("recorder").append(byId("unsent"));
  uploads.show();
  const leaving = !byId("browser-help").hidden; // whoever moves to another browser leaves their code behind
  if (finished) showCode(byId("unsent"), { open: true });
  else if (visitorsCode()) showCode(byId("unsent"), { open: leaving || screen === "starting" });
  else hideCode();
}

function showStart() {
  showConsentForm();
  show(!open ? "closed" : handedOver ? "handed-over" : currentEnrolment() ? "welcome-back" : "consent");
}

/** Take all that belongs to the last volunteer off the page. */
function closeVisit() {
  starting = null;
  booth.stop();
  session = null;
  setTicket("");
  showBrowserHelp(false);
  clearNotice();
  resetConsentForm();
  showStart();
}

/** @param {ApiError} error */
function refused(error) {
  if (error.code !== "withdrawn" && error.code !== "blocked") return;
  if (error.code === "withdrawn") {
    forgetVisitor();
    closeVisit();
  } else {
    booth.stop();
    show("blocked");
  }
  showProblem(byId("booth"), error);
}

/** Ask for the microphone within the tap, while the server is asked for the prompts.
 * @param {() => Promise<Session>} prepare */
async function start(prepare) {
  if (starting) return;
  const thisStart = (starting = {});
  const timer = setTimeout(() => {
    if (starting !== thisStart) return;
    showBrowserHelp(true);
    show("starting");
  }, PERMISSION_WAIT_MS);
  const microphone = booth.openMicrophone().finally(() => clearTimeout(timer));
  microphone.catch(() => {});
  show("starting");
  try {
    const prepared = await prepare();
    if (starting === thisStart) show("starting"); // now with their code
    await microphone;
    if (starting !== thisStart) return;
    showBrowserHelp(false);
    show("booth");
    booth.start((session = prepared));
  } catch (error) {
    clearTimeout(timer);
    if (starting === thisStart) fail(error);
  }
  if (starting === thisStart) starting = null;
}

/** @param {unknown} error */
function fail(error) {
  booth.stop();
  if (codeOf(error) && !currentEnrolment()) setTicket("");
  showBrowserHelp(!(error instanceof ApiError));
  showStart();
  if (SESSION_OVER.includes(codeOf(error))) showProblem(byId("consent-title"), error);
  else showProblem(byId(currentEnrolment() ? "continue" : "agree"), error);
}

async function loadSession() {
  const enrolment = loadPerson().campaigns[campaign];
  let { lines = [], position = 0 } = enrolment;
  const unfinished = position < lines.length;
  const options = { bearer: enrolment.token, waitMs: unfinished ? RESUME_WAIT_MS : undefined };
  const planned = await requestJson("GET", "/api/session", options).catch(async (error) => {
    await catchUpWith(error);
    if (!unfinished || SESSION_OVER.includes(codeOf(error))) throw error;
  });
  if (planned) setTicket(planned.ticket);
  if (!unfinished) {
    [lines, position] = [planned.lines, enrolment.takes ? 0 : -1];
    updateEnrolment(campaign, { lines, position, refused: 0 });
  }
  return new Session({ word, lines, position, token: enrolment.token, queue: uploads.queue, onMove: moved });
}

/** @param {number} position @param {number} added */
function moved(position, added) {
  const enrolment = currentEnrolment();
  if (!enrolment || enrolment.token !== session?.token) return;
  updateEnrolment(campaign, { position, takes: (enrolment.takes ?? 0) + added });
  noteActivity();
  uploads.show();
}

async function finish() {
  booth.stop();
  byId("last-take").hidden = !session?.last;
  show("thanks");
  const progress = await requestJson("GET", `/api/campaigns/${campaign}/progress`).catch(() => null);
  byId("campaign-progress").hidden = !progress;
  if (!progress) return;
  say("campaign-count", text("campaign-count", progress));
  byId("campaign-bar", HTMLProgressElement).value = progress.speakers / progress.target;
}

async function redoLastTake() {
  const finished = /** @type {Session} */ (session);
  await finished.redo();
  return finished;
}

function takeOver() {
  if (!handedOver || !makeWayForAnother()) return;
  rememberNewPerson({ campaigns: { [campaign]: handedOver } });
  handedOver = null;
  resume();
}

function resume() {
  if (!currentEnrolment()) return showStart();
  recognise();
  start(loadSession);
}

async function share() {
  const link = byId("campaign-link");
  if (navigator.share) await navigator.share({ title: document.title, url: link.textContent ?? "" }).catch(() => {});
  else if (await copyTextOf(link)) showSuccess(byId("share"), text("copied"));
  else throw new PageError("copy-by-hand");
}

onAction("consent-form", () => void start(() => submitConsent().then(loadSession)), "submit");
byId("consent-form").addEventListener("other-person", closeVisit);
onAction("continue", resume);
onAction("record-more", resume);
onAction("take-over", takeOver);
onAction("decline-ticket", () => {
  handedOver = null;
  closeVisit();
});
onAction("revive", () => booth.openMicrophone().catch(fail));
byId("pause").addEventListener("click", () => {
  if (!visitorsCode()) return;
  showCode(byId("unsent"), { open: booth.paused }); // whoever pauses may not come back
  byId(booth.paused ? "code" : "stage").scrollIntoView({ block: "nearest" });
});
onAction("listen-last", () => session?.last && play(session.last.wav).catch(() => {}));
onAction("redo-last", () => void start(redoLastTake));
onAction("share", share);
onAction("next-person", () => {
  hideCode();
  askFirst("hand-on", "hand-on-confirm");
});
onAction("hand-on-cancel", () => show("thanks"));
onAction("hand-on-confirm", () => {
  forgetVisitor();
  closeVisit();
});
for (const button of document.querySelectorAll("button[data-someone-else]")) {
  onAction(/** @type {HTMLElement} */ (button), () => makeWayForAnother() && closeVisit());
}
whenVisitEnds(closeVisit);
addEventListener("beforeunload", (event) => uploads.queue.unsent && event.preventDefault());

// A ticket counts even if this browser remembers someone: on a shared phone, that may be another person.
readTicket().then((offered) => {
  if (!offered || offered.token === loadPerson().campaigns[campaign]?.token || isRecognised()) return;
  handedOver = offered;
  showStart();
});
showStart();
enable("agree");
try {
  requireSupport();
} catch (error) {
  byId("browser-help").hidden = !isSecureContext;
  showProblem(byId("consent-title"), error);
}
uploads.queue.restore();
keepPageOffline(serviceWorker);

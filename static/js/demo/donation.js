/** Giving a few seconds after a miss or a false alarm. The demo has this script only while a campaign is open. */

import { codeOf, newId, requestJson } from "../api.js";
import { onAction, showScreen } from "../controls.js";
import { byId, say, text } from "../dom.js";
import { showProblem } from "../notices.js";
import { hideCode, showCode } from "../person/code-panel.js";
import {
  campaign,
  catchUpWith,
  currentEnrolment,
  resetConsentForm,
  showConsentForm,
  submitConsent,
} from "../person/consent.js";
import { updateEnrolment } from "../person/memory.js";
import { forgetVisitor, isRecognised, whenVisitEnds } from "../person/visit.js";
import { encodeWav, play, stopPlaying } from "../wav.js";
import { overlap } from "./kept-audio.js";
import { demo } from "./page.js";
import { Picker } from "./picker.js";

/**
 * @typedef {import("./kept-audio.js").Mistake} Mistake
 * @typedef {import("./picker.js").Heard} Heard
 */

const picker = new Picker(() => {
  stopPlaying();
  listened = false;
  showWhatIsMissing();
});
/** @type {{ heard: Heard, mistake: Mistake } | null} It outlasts "Go back", so that they find it as they left it. */
let report = null;
let listened = false;
/** @type {{ id: string, heard: Heard, stretch: import("./kept-audio.js").Stretch } | null} Sent, with no answer. */
let unanswered = null;

/** @param {Heard} heard */
const detectionsOf = (heard) => heard.trace.detections.map(({ timeS }) => timeS);

/** @param {Heard} heard @param {Mistake} mistake */
function begin(heard, mistake) {
  if (report?.heard !== heard || report.mistake !== mistake) {
    report = { heard, mistake };
    picker.show(heard, heard.kept.suggest(mistake, detectionsOf(heard)));
  }
  say("donation-about", text(`donate-${mistake}`));
  history.pushState("donation", ""); // so that the phone's Back leads to the demo, and not off the page
  showAsInHistory();
}

function showAsInHistory() {
  stopPlaying();
  hideCode();
  showConsentForm();
  // After a reload, or Forward from a later run, the history names a report whose audio is gone.
  if (history.state === "donation" && report?.heard !== demo.stop()) history.replaceState(null, "");
  showScreen(history.state === "donation" ? "donation" : "demo");
}

function showWhatIsMissing() {
  if (!report) return;
  const objection = report.heard.kept.objection(picker.stretch, report.mistake, detectionsOf(report.heard));
  say("objection", objection ? text(`objection-${objection}`) : "");
  say("give-hint", objection ? text(`objection-${objection}`) : listened ? "" : text("listen-first"));
  byId("listen-here").hidden = listened || objection !== null;
  byId("agree", HTMLButtonElement).disabled = !listened || objection !== null;
}

/** @param {Heard} heard */
const chosenWav = ({ kept }) => encodeWav(kept.samples(picker.stretch), kept.rateHz);

async function listen() {
  if (!report) return;
  const started = play(chosenWav(report.heard));
  listened = true;
  showWhatIsMissing();
  await started.catch((error) => {
    if (error.name !== "AbortError") throw error; // they moved the stretch at once
  });
}

async function give() {
  if (!report) return;
  const { heard, mistake } = report;
  const [stretch, body] = [picker.stretch, chosenWav(heard)];
  // Seconds that may have arrived go under the same id again, and the server then keeps only the first.
  const retried = unanswered?.heard === heard && overlap(unanswered.stretch, stretch) ? unanswered : null;
  const id = retried?.id ?? newId();
  if (!isRecognised() || !currentEnrolment()) await submitConsent();
  showConsentForm();
  unanswered = { id, heard, stretch };
  const options = { bearer: currentEnrolment()?.token, body, headers: { "X-Mistake": mistake } };
  await requestJson("PUT", `/api/donations/${id}`, options).catch(async (error) => {
    if (codeOf(error) === "duplicate") return;
    await catchUpWith(error);
    throw error;
  });
  heard.kept.given.push(stretch, ...(retried ? [retried.stretch] : []));
  report = unanswered = null;
  updateEnrolment(campaign, { takes: (currentEnrolment()?.takes ?? 0) + 1 });
  resetConsentForm();
  stopPlaying();
  showScreen("donated");
  showCode(byId("donated-about"), { open: true });
}

function leave() {
  if (history.state === "donation") history.back();
  else showAsInHistory();
}

onAction("report-miss", () => begin(demo.stop(), "miss"));
onAction("report-false-alarm", () => begin(demo.stop(), "false-alarm"));
for (const id of ["donation-listen", "listen-here"]) onAction(id, listen);
for (const id of ["donation-cancel", "donated-back"]) onAction(id, leave);
onAction("next-person", () => {
  if (!confirm(text("forget-person"))) return;
  forgetVisitor();
  demo.forget();
  leave();
});
onAction(
  "consent-form",
  () =>
    give().catch((error) => {
      if (codeOf(error) !== "outdated") throw error;
      showProblem(byId("consent-text").children[0], error);
    }),
  "submit",
);
addEventListener("popstate", showAsInHistory);
history.replaceState(null, "");
whenVisitEnds((why) => {
  resetConsentForm();
  if (why === "idle") {
    report = unanswered = null;
    picker.clear();
    demo.forget();
  }
  showAsInHistory();
});

/** The consent form of the recorder and the demo. */

import { codeOf, request, requestJson } from "../api.js";
import { onAction } from "../controls.js";
import { byId } from "../dom.js";
import { loadPerson, rememberedTokens, rememberNewPerson, remembersSomeone, updateEnrolment } from "./memory.js";
import { forgetVisitor, isRecognised, makeWayForAnother, recognise } from "./visit.js";

const form = byId("consent-form", HTMLFormElement);
export const campaign = form.dataset.campaign ?? "";
const shownVersion = () => Number(byId("consent-text").dataset.version);

/** The remembered person's consent to the text that is on the page, if they have given it. */
export function currentEnrolment() {
  const enrolment = loadPerson().campaigns[campaign];
  return enrolment?.version === shownVersion() ? enrolment : null;
}

/** If someone is remembered, the form first asks whether this is them. They made their other choices before. */
export function showConsentForm() {
  const mustAsk = remembersSomeone() && !isRecognised();
  byId("known-person").hidden = !mustAsk;
  byId("consent-fields").hidden = mustAsk;
  byId("first-choices").hidden = isRecognised();
  byId("earlier-choices").hidden = !isRecognised();
}

/** Take the last person's answers out of the form. */
export function resetConsentForm() {
  form.reset();
  showConsentForm();
}

export async function submitConsent() {
  const { own_phone: ownPhone, ...answers } = Object.fromEntries(new FormData(form));
  const [version, returning] = [shownVersion(), isRecognised()];
  const who = returning ? { adult: answers.adult, code: loadPerson().code, token: rememberedTokens()[0] } : answers;
  const json = { ...who, version, language: document.documentElement.lang, device: device() };
  const { code, token } = await requestJson("POST", `/api/campaigns/${campaign}/consents`, { json }).catch(
    async (error) => {
      await catchUpWith(error);
      throw error;
    },
  );
  if (!returning) rememberNewPerson({ code, ownPhone: Boolean(ownPhone) });
  updateEnrolment(campaign, { token, version });
  recognise();
}

/** Bring the form up to date if the server says that the text is old, or the person gone. @param {unknown} error */
export async function catchUpWith(error) {
  if (["withdrawn", "unknown_code", "no_consent"].includes(codeOf(error))) {
    forgetVisitor();
    resetConsentForm();
  }
  if (codeOf(error) !== "outdated") return;
  // Not a reload, which would lose a clip that is about to be given.
  const page = await request("GET", location.pathname);
  const fresh = new DOMParser().parseFromString(await page.text(), "text/html").getElementById("consent-text");
  if (fresh) byId("consent-text").replaceWith(fresh);
  byId("adult", HTMLInputElement).checked = false;
}

/** Three classes, worked out here: the browser's own description of itself is never stored. */
function device() {
  if (!matchMedia("(pointer: coarse)").matches) return "computer";
  return Math.min(screen.width, screen.height) < 600 ? "phone" : "tablet";
}

onAction("same-person", () => {
  recognise();
  showConsentForm();
  byId("consent-fields").focus({ preventScroll: true });
});
for (const id of ["other-person", "not-me"]) {
  onAction(id, () => {
    if (!makeWayForAnother()) return;
    resetConsentForm();
    form.dispatchEvent(new Event("other-person"));
  });
}

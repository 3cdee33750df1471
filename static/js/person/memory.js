/** What this browser remembers of the person who used it last. Their code is kept only while their visit lasts. */

import { newId } from "../api.js";

export const KEY = "akylai.person";
/** A visit is over after this long without a tap or a take. */
export const IDLE_MS = 10 * 60_000;

/**
 * @typedef {{ text: string, manner: import("../recorder/listener.js").Manner, seal: string, sentence?: boolean }} Line
 * @typedef {object} Enrolment
 * @property {string} token
 * @property {number} version Of the consent text.
 * @property {Line[]} [lines]
 * @property {number} [position]
 * @property {number} [takes] Sent, or waiting to be.
 * @property {number} [refused] Takes that the server would not have.
 * @typedef {object} Person
 * @property {Record<string, Enrolment>} campaigns
 * @property {string} [id] Tells one person from the next when neither has a code here.
 * @property {string} [code]
 * @property {number} [activeAt]
 * @property {boolean} [ownPhone] They said that nobody else uses this phone, so their visit does not end by itself.
 */

/** @type {Person | null} Where the browser allows no storage, the person lasts as long as the page. */
let unstored = null;

/** @returns {Person} */
export function loadPerson() {
  const person = unstored ?? read();
  if (person.code && !person.ownPhone && isLongAgo(person.activeAt ?? 0)) {
    delete person.code;
    savePerson(person);
  }
  return person;
}

/** Also true of a time far ahead, or setting the clock back would keep a visit open. @param {number} time */
export function isLongAgo(time) {
  return Math.abs(Date.now() - time) > IDLE_MS;
}

/** @returns {Person} */
function read() {
  try {
    return { campaigns: {}, ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };
  } catch {
    return { campaigns: {} };
  }
}

/** @param {Person} person */
function savePerson(person) {
  try {
    localStorage.setItem(KEY, JSON.stringify(person));
    unstored = null;
  } catch {
    unstored = person;
  }
}

/** In place of whoever was remembered. @param {Partial<Person>} person */
export function rememberNewPerson(person) {
  savePerson({ campaigns: {}, id: newId(), activeAt: Date.now(), ...person });
}

/** @param {Partial<Person>} changes */
export function updatePerson(changes) {
  savePerson({ ...loadPerson(), ...changes });
}

/** @param {string} campaign @param {Partial<Enrolment>} changes */
export function updateEnrolment(campaign, changes) {
  const { campaigns } = loadPerson();
  updatePerson({ campaigns: { ...campaigns, [campaign]: { ...campaigns[campaign], ...changes } } });
}

/** Their queued takes carry their own token, and still go out as theirs. */
export function forgetPerson() {
  savePerson({ campaigns: {} });
}

export function rememberedTokens() {
  return Object.values(loadPerson().campaigns).map((enrolment) => enrolment.token);
}

export function remembersSomeone() {
  return Boolean(loadPerson().code) || rememberedTokens().length > 0;
}

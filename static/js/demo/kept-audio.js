/** The microphone's last half minute, and which stretch of it a visitor may give. It exists only in this page's memory. */

import { FRAME_S, FrameAnalyser } from "../recorder/frames.js";
import { soundsLikeSpeech } from "../recorder/listener.js";

export const KEPT_S = 30;
export const [MIN_STRETCH_S, MAX_STRETCH_S] = [1, 6];
/** Voiced sounds this close together belong to one utterance. */
const UTTERANCE_GAP_S = 0.6;
/** Around an utterance's vowels: its consonants, and some of the room. */
const MARGIN_S = 0.6;
/** What made the detector fire lies in the seconds before it did. */
const [BEFORE_DETECTION_S, AFTER_DETECTION_S] = [2.5, 0.5];
/** Of those, a gift must hold at least this much. */
const MIN_BEFORE_DETECTION_S = 1;

/**
 * @typedef {{ startS: number, endS: number }} Stretch
 * @typedef {"miss" | "false-alarm"} Mistake
 * @typedef {"given" | "no-speech" | "no-detection"} Objection
 */

/** @param {Stretch} a @param {Stretch} b */
export const overlap = (a, b) => a.startS < b.endS && b.startS < a.endS;

export class KeptAudio {
  /** @type {Int16Array[]} */
  #chunks = [];
  #first = 0;
  #count = 0;
  /** @type {Stretch[] | null} */
  #speech = null;
  /** @type {Stretch[]} */
  given = [];

  /** @param {number} rateHz */
  constructor(rateHz) {
    this.rateHz = rateHz;
  }

  get startS() {
    return this.#first / this.rateHz;
  }

  get endS() {
    return this.#count / this.rateHz;
  }

  /** @param {Int16Array} samples */
  push(samples) {
    this.#chunks.push(samples);
    this.#count += samples.length;
    this.#speech = null;
    while (this.endS - this.startS > KEPT_S) this.#first += this.#chunks.shift()?.length ?? 0;
  }

  /** @param {Stretch} stretch */
  samples({ startS, endS }) {
    const all = new Int16Array(this.#count - this.#first);
    let filled = 0;
    for (const chunk of this.#chunks) {
      all.set(chunk, filled);
      filled += chunk.length;
    }
    const [start, end] = [startS, endS].map((timeS) => Math.max(Math.round(timeS * this.rateHz) - this.#first, 0));
    return all.slice(start, end);
  }

  /** The stretch of about this length and middle that lies inside the audio. @param {number} middleS @param {number} lengthS */
  around(middleS, lengthS) {
    const fittedS = Math.min(Math.max(lengthS, MIN_STRETCH_S), MAX_STRETCH_S, this.endS - this.startS);
    const startS = Math.min(Math.max(middleS - fittedS / 2, this.startS), this.endS - fittedS);
    return { startS, endS: startS + fittedS };
  }

  /** Where to start: the latest speech or detection that has not been given.
   * @param {Mistake} mistake @param {number[]} detectionsS @returns {Stretch} */
  suggest(mistake, detectionsS) {
    const candidates =
      mistake === "miss"
        ? this.#findSpeech().map(({ startS, endS }) => [startS - MARGIN_S, endS + MARGIN_S])
        : detectionsS.map((timeS) => [timeS - BEFORE_DETECTION_S, timeS + AFTER_DETECTION_S]);
    const stretches = candidates.reverse().map(([startS, endS]) => {
      const fromS = Math.max(startS, this.startS, endS - MAX_STRETCH_S);
      const toS = Math.min(endS, this.endS);
      return this.around((fromS + toS) / 2, toS - fromS);
    });
    const free = stretches.find((stretch) => !this.objection(stretch, mistake, detectionsS));
    return free ?? stretches[0] ?? this.around(this.endS, BEFORE_DETECTION_S);
  }

  /** Why this stretch cannot be given as that mistake.
   * @param {Stretch} stretch @param {Mistake} mistake @param {number[]} detectionsS @returns {Objection | null} */
  objection(stretch, mistake, detectionsS) {
    if (this.given.some((other) => overlap(other, stretch))) return "given";
    if (mistake === "miss") return this.#findSpeech().some((speech) => overlap(speech, stretch)) ? null : "no-speech";
    const fired = detectionsS.some(
      (timeS) => stretch.startS <= Math.max(timeS - MIN_BEFORE_DETECTION_S, 0) && timeS <= stretch.endS + 1e-6,
    );
    return fired ? null : "no-detection";
  }

  #findSpeech() {
    if (this.#speech) return this.#speech;
    const frames = [...new FrameAnalyser(this.rateHz).push(this.samples(this))];
    /** @type {{ first: number, last: number }[]} */
    const utterances = [];
    frames.forEach(({ voiced }, index) => {
      if (!voiced) return;
      const latest = utterances[utterances.length - 1];
      if (latest && (index - latest.last) * FRAME_S < UTTERANCE_GAP_S) latest.last = index;
      else utterances.push({ first: index, last: index });
    });
    return (this.#speech = utterances
      .filter(({ first, last }) => soundsLikeSpeech(frames.slice(first, last + 1)))
      .map(({ first, last }) => ({ startS: this.startS + first * FRAME_S, endS: this.startS + last * FRAME_S })));
  }
}

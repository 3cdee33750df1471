/** Finds where an utterance starts and ends, and says whether it is a good take. It knows nothing of the page. */

import { FRAME_S, FrameAnalyser } from "./frames.js";

/** @param {number} seconds */
const frames = (seconds) => Math.round(seconds / FRAME_S);

/** Kept before the first vowel: its consonants, a breath, and some of the room. */
const PRE_ROLL = frames(0.8);
/** But hardly anything from before the prompt, where there may be a cue or another word. */
const BEFORE_PROMPT = frames(0.2);
/** Silence this long ends a take. People stop between the words of a phrase, and for longer inside a sentence. */
const PAUSE = { word: frames(0.6), phrase: frames(1.5), sentence: frames(2) };
/** Of that silence, this much is kept. */
const MARGIN = PAUSE.word;
/** Nobody sees a new prompt, reads it and starts to say it faster than this. */
const READING = frames(0.45);
/** Consonants reach no further than this from a vowel. Beyond it, sound is the room's. */
const UNVOICED_REACH = frames(0.35);
/** With the pause that ends it. A sentence may be as long as the server allows. */
const MAX_LENGTH = { word: frames(4), phrase: frames(6), sentence: Infinity };
const MIN_VOICED = frames(0.08);
/** A cough may end in a grunt, but its power is in the burst. */
const MIN_VOICED_SHARE = 0.2;
/** A word's weakest sounds lie within this of its strongest; breath and echo lie lower. */
const WORD_RANGE_DB = 28;

/** How far under the speaker's usual level a take may be before it is more likely someone across the room. */
const ALLOWED_DROP_DB = { normal: 18, fast: 18, quiet: 26, far: 34 };

/**
 * @typedef {import("./frames.js").Frame} Frame
 * @typedef {keyof typeof ALLOWED_DROP_DB} Manner
 * @typedef {"silent" | "quiet" | "distant" | "clipped" | "cut_off" | "noisy" | "long" | "early"} Fault
 * @typedef {{ samples: Int16Array, startS: number, fault: Fault | null }} Take
 * @typedef {keyof typeof PAUSE} Length
 * @typedef {object} Expectation
 * @property {Manner} manner
 * @property {Length} length
 * @property {boolean} [manual]
 * @property {Length} [follows] That of the previous prompt, if this one has only just taken its place.
 * @typedef {object} Limits The server's.
 * @property {number} silentDbfs
 * @property {number} quietDbfs
 * @property {number} minSnrDb
 * @property {number} maxClippedShare
 * @property {number} maxTakeS
 */

export class Listener {
  /** The latest frame's level, for a meter. */
  levelDb = -100;
  /** @type {Frame[]} Those from `#first` on. */
  #frames = [];
  #first = 0;
  /** @type {Int16Array} The same stretch, as samples. */
  #samples;
  #sampleCount = 0;
  #maxTake;
  /** @type {Expectation | null} */
  #expected = null;
  #since = 0;
  /** @type {{ start: number, lastVoiced: number, end: number, peakDb: number } | null} */
  #utterance = null;
  /** @type {number[]} Of the speaker's recent ordinary takes. */
  #levelsDb = [];

  /** @param {number} rateHz @param {Limits} limits */
  constructor(rateHz, limits) {
    this.rateHz = rateHz;
    this.limits = limits;
    this.#maxTake = frames(limits.maxTakeS - 0.2) - PRE_ROLL; // a frame is not exactly 10 ms at every rate
    this.analyser = new FrameAnalyser(rateHz);
    this.#samples = new Int16Array(this.analyser.frameLength * 2 * this.#maxTake + rateHz);
  }

  /** Whether a voice is being heard now. */
  get hearing() {
    return this.#utterance !== null;
  }

  /** Listen for one take, or with null for nothing. Sound from before now is at most a margin.
   * @param {Expectation | null} expectation */
  expect(expectation) {
    this.#expected = expectation;
    this.#since = this.#now;
    this.#utterance = null;
  }

  /** @param {Int16Array} samples At most a second of them. @returns {Take | null} A take that they complete. */
  push(samples) {
    this.#forgetOldAudio();
    this.#samples.set(samples, this.#sampleCount);
    this.#sampleCount += samples.length;
    let take = null;
    for (const frame of this.analyser.push(samples)) {
      this.#frames.push(frame);
      this.levelDb = frame.levelDb;
      if (this.#expected?.manual) take = this.#now - this.#since >= this.#maxTake ? this.finish() : null;
      else if (this.#expected) take = this.#follow(frame, this.#expected);
    }
    return take;
  }

  /** End a manual take: all since `expect`. @returns {Take} */
  finish() {
    const [start, end] = [Math.max(this.#since - BEFORE_PROMPT, this.#first), this.#now];
    const heard = this.#slice(start, end);
    const peakDb = Math.max(...heard.map((frame) => frame.levelDb));
    const stillSpeaking = heard.slice(-3).some((frame) => frame.voiced && frame.levelDb > peakDb - 15);
    return this.#deliver(start, end, this.#levelFault(heard) ?? (stillSpeaking ? "cut_off" : null));
  }

  get #now() {
    return this.#first + this.#frames.length;
  }

  /** @param {number} start @param {number} end */
  #slice(start, end) {
    return this.#frames.slice(Math.max(start - this.#first, 0), end - this.#first);
  }

  /** @param {Frame} frame @param {Expectation} expected */
  #follow(frame, expected) {
    const now = this.#now;
    if (!this.#utterance && !frame.voiced) return null;
    const utterance = (this.#utterance ??= { start: now - 1, lastVoiced: now, end: now, peakDb: frame.levelDb });
    if (frame.voiced) utterance.peakDb = Math.max(utterance.peakDb, frame.levelDb);
    if (frame.active && frame.levelDb > utterance.peakDb - WORD_RANGE_DB) {
      if (frame.voiced) utterance.lastVoiced = now;
      if (now - utterance.lastVoiced <= UNVOICED_REACH) utterance.end = now;
    }
    // Speech that starts before the prompt can have been read is the rest of the previous answer.
    const previous = utterance.start - this.#since < READING ? expected.follows : undefined;
    const length = previous ?? expected.length;
    const tooLong = now - utterance.start >= Math.min(MAX_LENGTH[length], this.#maxTake);
    if (!tooLong && now - utterance.end < PAUSE[length]) return null;

    this.#utterance = null;
    const heard = this.#slice(utterance.start - UNVOICED_REACH, utterance.end);
    if (!soundsLikeSpeech(heard)) return null;
    const start = Math.max(utterance.start - PRE_ROLL, this.#since - BEFORE_PROMPT, this.#first);
    const underWay = this.#slice(this.#since - frames(0.1), this.#since).some((each) => each.voiced);
    const cutOff = (underWay && utterance.start - this.#since < frames(0.2)) || utterance.start < frames(0.1);
    let fault = this.#levelFault(heard, expected.manner) ?? (tooLong ? "long" : cutOff ? "cut_off" : null);
    if (previous && fault !== "distant") fault = "early";
    if (!fault && ALLOWED_DROP_DB[expected.manner] === ALLOWED_DROP_DB.normal) {
      this.#levelsDb = [...this.#levelsDb.slice(-4), utterance.peakDb];
    }
    return this.#deliver(start, Math.min(now, utterance.end + MARGIN), fault);
  }

  /** @param {Frame[]} heard @param {Manner} [manner] Without it, the speaker's usual level is not asked for.
   * @returns {Fault | null} */
  #levelFault(heard, manner) {
    const voiced = heard.filter((frame) => frame.voiced);
    const levelDb = Math.max(...(voiced.length ? voiced : heard).map((frame) => frame.levelDb));
    const clipped = heard.reduce((sum, frame) => sum + frame.clipped, 0);
    const usualDb = Math.min(...this.#levelsDb);
    const { silentDbfs, quietDbfs, maxClippedShare, minSnrDb } = this.limits;
    if (levelDb < silentDbfs) return "silent";
    if (manner && this.#levelsDb.length && levelDb < usualDb - ALLOWED_DROP_DB[manner]) return "distant";
    if (levelDb < quietDbfs - (manner === "far" || manner === "quiet" ? 10 : 0)) return "quiet";
    if (clipped > maxClippedShare * heard.length * this.analyser.frameLength) return "clipped";
    return levelDb - heard[0].noiseDb < minSnrDb ? "noisy" : null;
  }

  /** @param {number} start @param {number} end @param {Fault | null} fault @returns {Take} */
  #deliver(start, end, fault) {
    const length = this.analyser.frameLength;
    this.expect(null);
    const samples = this.#samples.slice((start - this.#first) * length, (end - this.#first) * length);
    return { samples, startS: (start * length) / this.rateHz, fault };
  }

  #forgetOldAudio() {
    if (this.#frames.length < 2 * this.#maxTake) return;
    const dropped = this.#frames.length - (this.#maxTake + 2 * PRE_ROLL);
    this.#frames.splice(0, dropped);
    this.#first += dropped;
    this.#samples.copyWithin(0, dropped * this.analyser.frameLength, this.#sampleCount);
    this.#sampleCount -= dropped * this.analyser.frameLength;
  }
}

/** @param {Frame[]} heard */
export function soundsLikeSpeech(heard) {
  /** @param {Frame[]} some */
  const energy = (some) => some.reduce((sum, frame) => sum + 10 ** (frame.levelDb / 10), 0);
  const voiced = heard.filter((frame) => frame.voiced);
  return voiced.length >= MIN_VOICED && energy(voiced) >= MIN_VOICED_SHARE * energy(heard);
}

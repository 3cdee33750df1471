/** The microphone as PCM16. The recorder and the demo share this, so that the model hears what it was trained on. */

import { ApiError } from "./api.js";
import { PageError } from "./notices.js";

export const WORKLET_URL = new URL("capture-worklet.js", import.meta.url).href;
const WANTED_RATE_HZ = 16000;
/** Some in-app browsers never ask for the microphone and never refuse it. */
export const PERMISSION_WAIT_MS = 8000;
/** A live microphone is never exactly silent for this long. */
const DEAD_AFTER_MS = 3000;
/** Noise suppression eats a quiet first syllable, and gain control hides how far away a voice is. */
const UNPROCESSED = { channelCount: 1, echoCancellation: false, noiseSuppression: false, autoGainControl: false };
/** @type {Record<string, string>} */
const REASONS = { NotAllowedError: "denied", SecurityError: "denied", NotFoundError: "missing" };

/** Throws if this page cannot have a microphone at all. */
export function requireSupport() {
  if (!isSecureContext) throw new PageError("microphone-insecure");
  if (!navigator.mediaDevices?.getUserMedia || !globalThis.AudioWorkletNode) {
    throw new PageError("microphone-unsupported");
  }
}

/**
 * @typedef {object} Options
 * @property {number} chunkS
 * @property {(samples: Int16Array) => void} onSamples
 * @property {(dead: boolean) => void} [onDead]
 * @property {() => Promise<void>} [onAllowed] Awaited once the microphone is given, before `WORKLET_URL` is loaded.
 */

export class Capture {
  #lastSoundAt = performance.now();
  #dead = false;
  #muted = false;
  #watchdog = 0;

  /** Call this from a tap: only then may audio start. @param {Options} options */
  static async ofMicrophone(options) {
    requireSupport();
    let context = newContext();
    let stream;
    try {
      stream = await navigator.mediaDevices.getUserMedia({ audio: UNPROCESSED });
    } catch (error) {
      context.close();
      throw new PageError(`microphone-${REASONS[/** @type {Error} */ (error).name] ?? "busy"}`);
    }
    let source;
    try {
      source = context.createMediaStreamSource(stream);
    } catch {
      context.close(); // some Firefox versions cannot resample a microphone
      context = new AudioContext();
      source = context.createMediaStreamSource(stream);
    }
    return new Capture(context, options, stream).#listenTo(source);
  }

  /** @param {AudioContext} context @param {Options} options @param {MediaStream} stream */
  constructor(context, options, stream) {
    this.context = context;
    this.options = options;
    this.stream = stream;
    this.rateHz = Math.round(context.sampleRate);
  }

  /** Muting keeps the permission, and on most systems turns the microphone's light off. @param {boolean} muted */
  mute(muted) {
    this.#muted = muted;
    for (const track of this.stream.getTracks()) track.enabled = !muted;
  }

  close() {
    clearInterval(this.#watchdog);
    this.options = { chunkS: 0, onSamples() {} };
    for (const track of this.stream.getTracks()) track.stop();
    if (this.context.state !== "closed") this.context.close();
  }

  /** @param {AudioNode} source */
  async #listenTo(source) {
    const { context } = this;
    try {
      await this.options.onAllowed?.();
      await context.audioWorklet.addModule(WORKLET_URL);
    } catch {
      this.close();
      throw new ApiError("offline", "");
    }
    const processorOptions = { chunkS: this.options.chunkS };
    const node = new AudioWorkletNode(context, "capture", {
      channelCount: 1,
      channelCountMode: "explicit",
      processorOptions,
    });
    node.port.onmessage = (/** @type {MessageEvent<Int16Array>} */ { data }) => {
      if (this.#muted || data.some((sample) => sample !== 0)) this.#lastSoundAt = performance.now();
      this.options.onSamples(data);
    };
    source.connect(node).connect(context.destination); // it gives silence, but Safari runs only what is connected
    context.resume();
    // One test for a call, a screen lock, a muted track and an unplugged headset: no sound comes.
    this.#lastSoundAt = performance.now();
    this.#watchdog = window.setInterval(() => {
      const dead = performance.now() - this.#lastSoundAt > DEAD_AFTER_MS;
      if (dead !== this.#dead) this.options.onDead?.((this.#dead = dead));
    }, 250);
    return this;
  }
}

export function newContext() {
  try {
    return new AudioContext({ sampleRate: WANTED_RATE_HZ });
  } catch {
    return new AudioContext();
  }
}

/** Plays a file aloud, and hands over its samples as they sound. It can go back, for when the connection was lost. */

import { request } from "../api.js";
import { newContext } from "../capture.js";
import { PageError } from "../notices.js";

/** The detector decides a moment after a word ends, so this much silence follows the file. */
const TAIL_S = 1.2;
/** A hidden tab's timers are slow. It catches up by this much at a time, which the server's pace allows. */
const MAX_BURST_S = 2;
/** As much as any request may hold. */
const MAX_CONVERTED_MB = 4;

export class FilePlayer {
  /** @type {AudioBufferSourceNode | null} */
  #source = null;
  #timer = 0;
  /** Whether it has handed over all of the file. */
  ended = false;

  /** Call this from a tap: only then may audio start. @param {Promise<Blob> | Blob} content */
  static async open(content) {
    const context = newContext();
    context.resume();
    try {
      return new FilePlayer(context, await decode(context, await content));
    } catch (error) {
      context.close();
      throw error;
    }
  }

  /** @param {AudioContext} context @param {AudioBuffer} buffer */
  constructor(context, buffer) {
    this.context = context;
    this.buffer = buffer;
    this.rateHz = Math.round(buffer.sampleRate);
  }

  /** @param {number} fromS @param {number} chunkS @param {(samples: Int16Array, startS: number) => void} onSamples */
  play(fromS, chunkS, onSamples) {
    this.pause();
    const { context, buffer, rateHz } = this;
    const source = (this.#source = new AudioBufferSourceNode(context, { buffer }));
    const length = Math.round(chunkS * rateHz);
    let first = Math.floor((fromS * rateHz) / length) * length;
    const zeroAt = context.currentTime - first / rateHz;
    source.connect(context.destination);
    source.start(0, first / rateHz);
    this.#timer = window.setInterval(() => {
      const due = Math.min((context.currentTime - zeroAt) * rateHz, first + MAX_BURST_S * rateHz);
      for (; first + length <= due && this.#source === source && !this.ended; first += length) {
        this.ended = first + length >= buffer.length + TAIL_S * rateHz;
        onSamples(this.#mono(first, length), first / rateHz);
      }
    }, 500 * chunkS);
  }

  pause() {
    clearInterval(this.#timer);
    this.#source?.stop();
    this.#source = null;
    this.ended = false;
  }

  close() {
    this.pause();
    this.context.close();
  }

  /** @param {number} first @param {number} length */
  #mono(first, length) {
    const { buffer } = this;
    const channels = Array.from({ length: buffer.numberOfChannels }, (_, channel) => buffer.getChannelData(channel));
    return Int16Array.from({ length }, (_, i) => {
      const mean = channels.reduce((sum, channel) => sum + (channel[first + i] ?? 0), 0) / channels.length;
      return Math.max(-32768, Math.min(32767, Math.round(mean * 32768)));
    });
  }
}

/** Browsers lack some of the codecs that phones record in, such as AMR. The server converts those.
 * @param {AudioContext} context @param {Blob} file */
async function decode(context, file) {
  try {
    return await context.decodeAudioData(await file.arrayBuffer());
  } catch {
    if (file.size > MAX_CONVERTED_MB * 2 ** 20) throw new PageError("bad-file");
    return context.decodeAudioData(await (await request("POST", "/api/convert", { body: file })).arrayBuffer());
  }
}

/** The course of a session: which prompt is up, what becomes of a take, redo and skip. It knows nothing of the page. */

import { newId } from "../api.js";
import { encodeWav } from "../wav.js";

/** A volunteer may be unable to help these, so a second such take in a row is kept. A reviewer hears it anyway. */
const TOLERATED = ["clipped", "noisy"];
/** Not even the volunteer can have these kept: they are not one whole answer of theirs. */
const UNKEEPABLE = ["silent", "long", "early"];

/** @typedef {import("./listener.js").Take} Take */

/** @param {{ text: string, sentence?: boolean }} line @returns {import("./listener.js").Length} */
export function lengthOf({ text, sentence }) {
  const words = text.trim().split(/[\s-]+/).length;
  return sentence || words > 2 ? "sentence" : words === 2 ? "phrase" : "word";
}

export class Session {
  /** @type {{ id: string, position: number, wav: ArrayBuffer } | null} The latest take that was kept. */
  last = null;
  /** @type {{ wav: ArrayBuffer, fault: import("./listener.js").Fault } | null} One that is being asked for again. */
  doubtful = null;
  /** @type {import("./listener.js").Fault | "split" | "left_out" | null} What to tell them of their latest answer. */
  remark = null;
  /** @type {{ position: number, length: import("./listener.js").Length } | null} */
  #asked = null;

  /**
   * @param {object} parts
   * @param {string} parts.word
   * @param {import("../person/memory.js").Line[]} parts.lines
   * @param {number} parts.position -1 is the practice word, which is not stored.
   * @param {string} parts.token
   * @param {{ add(item: import("../uploads/queue.js").Item): Promise<void> }} parts.queue
   * @param {(position: number, takes: number) => void} parts.onMove Also told how many takes the move added.
   */
  constructor({ word, lines, position, token, queue, onMove }) {
    this.word = word;
    this.lines = lines;
    this.position = position;
    this.token = token;
    this.queue = queue;
    this.onMove = onMove;
  }

  get line() {
    return this.lines[this.position] ?? { text: this.word, manner: "normal", seal: "" };
  }

  get practising() {
    return this.position < 0;
  }

  get finished() {
    return this.position >= this.lines.length;
  }

  get canKeepDoubtful() {
    return this.doubtful !== null && !this.practising && !UNKEEPABLE.includes(this.doubtful.fault);
  }

  /** What to listen for at the prompt that is now put up. @returns {import("./listener.js").Expectation} */
  expectation() {
    const [line, before] = [this.line, this.#asked];
    const length = lengthOf(line);
    this.#asked = { position: this.position, length };
    return {
      manner: line.manner,
      length,
      follows: before && before.position < this.position ? before.length : undefined,
    };
  }

  /** @param {Take} take @param {number} rateHz */
  async offer({ samples, fault }, rateHz) {
    const wav = encodeWav(samples, rateHz);
    const again = fault === this.doubtful?.fault;
    if (!fault || (again && TOLERATED.includes(fault))) return this.#keep(wav);
    if (fault === "early" && this.#lastTakeMayBeHalf()) {
      await this.redo();
      this.remark = "split";
    } else if (fault === "long" && again && lengthOf(this.line) === "sentence") {
      this.skip(); // where others are talking, the pause that ends a sentence never comes
      this.remark = "left_out";
    } else [this.doubtful, this.remark] = [{ wav, fault }, fault];
  }

  #lastTakeMayBeHalf() {
    return this.last?.position === this.position - 1 && lengthOf(this.lines[this.last.position]) !== "word";
  }

  async keepDoubtful() {
    if (this.doubtful) await this.#keep(this.doubtful.wav);
  }

  skip() {
    this.#move(this.position + 1, 0);
  }

  /** Throw away the latest take, here and on the server, and ask for it again. */
  async redo() {
    const { last } = this;
    if (!last) return;
    this.last = null;
    await this.queue.add({ id: last.id, token: this.token });
    this.#move(last.position, -1);
  }

  /** @param {ArrayBuffer} wav */
  async #keep(wav) {
    const { position, token } = this;
    this.doubtful = null;
    if (this.practising) return this.skip();
    const id = newId();
    await this.queue.add({ id, token, seal: this.lines[position].seal, wav });
    this.last = { id, position, wav };
    this.#move(position + 1, 1);
  }

  /** @param {number} position @param {number} takes */
  #move(position, takes) {
    this.position = position;
    this.doubtful = this.remark = null;
    this.onMove(position, takes);
  }
}

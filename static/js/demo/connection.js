/** The detection socket. It reconnects by itself, and puts every answer on one clock: seconds since the start. */

/** Waiting for more answers than this, the link is too slow to catch up: better to start afresh. */
const MAX_UNANSWERED_S = 5;
/** A network that swallows packets neither opens a socket nor closes it. */
const READY_WAIT_MS = 15_000;
const FINAL = ["no_model", "origin", "malformed"];

/**
 * @typedef {{ word: string, model: string, threshold: number, frame_s: number }} Model
 * @typedef {object} Handlers
 * @property {(model: Model) => void} onReady
 * @property {(startS: number, posteriors: Float32Array, delayMs: number) => void} onPosteriors
 * @property {(reason: string, final: boolean) => void} onLost
 */

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {Model | null} */
  #model = null;
  /** @type {{ startS: number, sentAt: number }[]} */
  #unanswered = [];
  /** @type {number | null} Where the next posterior lies. The server's clock restarts with every `ready`. */
  #nextS = null;
  #failures = 0;
  #timer = 0;

  /** @param {string} url @param {{ rate: number, preview?: string }} start @param {Handlers} handlers */
  constructor(url, start, handlers) {
    this.url = url;
    this.start = start;
    this.handlers = handlers;
    this.#connect();
  }

  /** Audio that comes while the socket is down is dropped: old audio must not fire later.
   * @param {Int16Array<ArrayBuffer>} samples @param {number} startS */
  send(samples, startS) {
    if (!this.#model) return;
    if (startS - (this.#unanswered[0]?.startS ?? startS) > MAX_UNANSWERED_S) return this.#lose("slow");
    this.#unanswered.push({ startS, sentAt: performance.now() });
    this.#socket?.send(samples);
  }

  /** Whether the detector has answered all that it was sent. */
  get caughtUp() {
    return this.#model !== null && !this.#unanswered.length;
  }

  close() {
    clearTimeout(this.#timer);
    if (this.#socket) this.#socket.onclose = this.#socket.onmessage = this.#socket.onopen = null;
    this.#socket?.close();
    this.#socket = this.#model = null;
    this.#unanswered = [];
  }

  #connect() {
    const socket = (this.#socket = new WebSocket(this.url));
    socket.binaryType = "arraybuffer";
    socket.onopen = () => socket.send(JSON.stringify({ type: "start", ...this.start }));
    socket.onmessage = ({ data }) => (typeof data === "string" ? this.#notice(JSON.parse(data)) : this.#answer(data));
    socket.onclose = () => this.#lose("offline");
    this.#timer = window.setTimeout(() => this.#lose("offline"), READY_WAIT_MS);
  }

  /** @param {Model & { type: string, error: string }} message */
  #notice(message) {
    if (message.type === "error") this.#lose(message.error);
    if (message.type !== "ready") return;
    clearTimeout(this.#timer);
    [this.#model, this.#nextS, this.#failures] = [message, null, 0];
    this.handlers.onReady(message);
  }

  /** @param {ArrayBuffer} data */
  #answer(data) {
    const asked = this.#unanswered.shift();
    if (!asked || !this.#model) return;
    const [posteriors, startS] = [new Float32Array(data), this.#nextS ?? asked.startS];
    this.#nextS = startS + posteriors.length * this.#model.frame_s;
    this.handlers.onPosteriors(startS, posteriors, performance.now() - asked.sentAt);
  }

  /** @param {string} reason */
  #lose(reason) {
    this.close();
    const final = FINAL.includes(reason);
    // Spread out, so that a restarted server is not met by everyone at once.
    const waitMs = Math.min(250 * 2 ** this.#failures++, 8000) * (1 + Math.random());
    if (!final) this.#timer = window.setTimeout(() => this.#connect(), waitMs);
    this.handlers.onLost(reason, final);
  }
}

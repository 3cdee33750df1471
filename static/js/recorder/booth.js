/** The recording screen: it joins the microphone, the listener and the session, and shows where they stand. */

import { Capture } from "../capture.js";
import { onAction } from "../controls.js";
import { byId, say, text } from "../dom.js";
import { play, stopPlaying } from "../wav.js";
import { Listener } from "./listener.js";
import { CUE_MS, cue, keepAwake } from "./phone.js";

const CHUNK_S = 0.04;
const WALK_MS = 5000;
const READ_FROM_AFAR_MS = 1200;
/** For a cue to leave the loudspeaker and die away in the room. */
const CUE_ECHO_MS = 500;
/** People press "stop" on the last syllable. */
const MANUAL_TAIL_MS = 400;
const NOTHING_HEARD_MS = 10_000;
/** After this much more, the phone has been put down, and the next voice may be someone else's. */
const ABANDONED_MS = 80_000;

/** @typedef {"paused" | "waiting" | "listening" | "ready" | "recording" | "saving"} State */

export class Booth {
  /** @type {Capture | null} */
  #capture = null;
  /** @type {Listener | null} */
  #listener = null;
  /** @type {import("./session.js").Session | null} */
  #session = null;
  /** @type {State} */
  #state = "paused";
  #timer = 0;
  #shownManner = "";
  #manual = byId("manual", HTMLInputElement);

  /** @param {{ limits: import("./listener.js").Limits, onFinished: () => void }} options */
  constructor({ limits, onFinished }) {
    this.limits = limits;
    this.onFinished = onFinished;
    onAction("pause", () => (this.#state === "paused" ? this.#prompt() : this.pause()));
    onAction("record", () => this.#toggleRecording());
    onAction("skip", () => this.#after(() => this.#session?.skip()));
    onAction("redo", () => this.#after(() => this.#session?.redo()));
    onAction("keep", () => this.#after(() => this.#session?.keepDoubtful()));
    onAction("listen-back", () => this.#listenBack());
    this.#manual.addEventListener("change", () => this.#session && this.#after(() => {}));
    document.addEventListener("visibilitychange", () => document.hidden && this.pause());
    addEventListener("resize", fitPrompt);
  }

  /** Call this from a tap. Some in-app browsers ask at every request, so a working microphone is kept for the visit. */
  async openMicrophone() {
    keepAwake(true); // Safari refuses unless the first request comes within 5 s of a tap
    if (this.#capture && byId("dead").hidden) return;
    this.#capture?.close();
    this.#capture = null;
    this.#capture = await Capture.ofMicrophone({
      chunkS: CHUNK_S,
      onSamples: (samples) => this.#hear(samples),
      onDead(dead) {
        byId("dead").hidden = !dead;
        if (dead) byId("dead").scrollIntoView({ block: "nearest" });
      },
    });
    byId("dead").hidden = true;
    this.#listener = new Listener(this.#capture.rateHz, this.limits);
    if (this.#session) this.#prompt();
  }

  /** @param {import("./session.js").Session} session */
  start(session) {
    this.#session = session;
    this.#capture?.mute(false);
    this.#prompt();
  }

  /** The next person has their own usual level, and none of this one's audio stays in memory. */
  stop() {
    this.#enter("paused");
    this.#session = null;
    this.#shownManner = "";
    keepAwake(false);
    stopPlaying();
    this.#listener = this.#capture && new Listener(this.#capture.rateHz, this.limits);
    this.#capture?.mute(true);
  }

  get paused() {
    return this.#state === "paused";
  }

  pause() {
    if (this.#session && this.#state !== "saving") this.#enter("paused");
  }

  /** @param {Int16Array} samples */
  #hear(samples) {
    const listener = this.#listener;
    if (!listener || !this.#session) return;
    const take = listener.push(samples);
    byId("level").style.transform = `scaleX(${Math.min(Math.max((listener.levelDb + 65) / 60, 0), 1).toFixed(2)})`;
    byId("stage").classList.toggle("hearing", listener.hearing);
    if (take) this.#after(() => this.#session?.offer(take, listener.rateHz));
  }

  /** Do something to the session, and go on to whatever prompt it then has. @param {() => unknown} change */
  async #after(change) {
    if (this.#state === "saving") return;
    this.#enter("saving");
    await change();
    this.#prompt();
    if (document.hidden) this.pause();
  }

  #prompt() {
    const session = this.#session;
    if (!session) return;
    if (session.finished) return this.onFinished();
    stopPlaying();
    const { manner, length, follows } = session.expectation();
    const walking = manner === "far" && this.#shownManner !== "far";
    this.#shownManner = manner;
    say("manner", text(session.practising ? "practice" : `manner-${manner}`));
    say("prompt", session.line.text);
    say("position", session.practising ? "" : `${session.position + 1} / ${session.lines.length}`);
    say("fault", session.remark ? text(`fault-${session.remark}`) : "");
    byId("prompt").classList.toggle("sentence", length === "sentence");
    fitPrompt();
    byId("prompt").animate([{ opacity: 0 }, { opacity: 1 }], 250); // the same word twice must look like two prompts
    byId("progress", HTMLProgressElement).value = Math.max(session.position, 0) / session.lines.length;

    if (this.#manual.checked) return this.#enter("ready");
    if (manner !== "far") return this.#listen({ manner, length, follows });
    this.#enter("waiting");
    const signal = () => {
      if (this.#capture) cue(this.#capture.context, session.remark !== null);
      this.#timer = window.setTimeout(() => this.#listen({ manner, length }), CUE_MS + CUE_ECHO_MS);
    };
    this.#timer = window.setTimeout(signal, walking ? WALK_MS : READ_FROM_AFAR_MS);
  }

  /** @param {import("./listener.js").Expectation} expectation */
  #listen(expectation) {
    this.#enter("listening");
    this.#listener?.expect(expectation);
    this.#timer = window.setTimeout(() => {
      if (!this.#listener?.hearing) say("status", text("nothing-heard"));
      this.#timer = window.setTimeout(() => this.pause(), ABANDONED_MS);
    }, NOTHING_HEARD_MS);
  }

  #toggleRecording() {
    const listener = this.#listener;
    if (!listener || this.#state === "saving") return;
    if (this.#state === "recording") {
      clearTimeout(this.#timer);
      const finish = (take = listener.finish()) => this.#after(() => this.#session?.offer(take, listener.rateHz));
      this.#timer = window.setTimeout(() => finish(), MANUAL_TAIL_MS);
    } else {
      stopPlaying();
      this.#enter("recording");
      listener.expect({ manner: "normal", length: "sentence", manual: true });
    }
  }

  #listenBack() {
    const take = this.#session?.doubtful ?? this.#session?.last;
    this.pause();
    if (take) play(take.wav).catch(() => {});
  }

  /** @param {State} state */
  #enter(state) {
    clearTimeout(this.#timer);
    this.#listener?.expect(null);
    if ((state === "paused") !== (this.#state === "paused")) keepAwake(state !== "paused");
    this.#state = byId("stage").dataset.state = state;
    if (state === "saving") return;
    const session = this.#session;
    say("status", text(`state-${state}`));
    say("pause", text(state === "paused" ? "resume" : "pause"));
    say("record", text(state === "recording" ? "stop" : "record"));
    byId("pause").hidden = this.#manual.checked;
    byId("record").hidden = !this.#manual.checked;
    byId("paused-for-another").hidden = state !== "paused";
    byId("keep").hidden = !session?.canKeepDoubtful;
    byId("redo", HTMLButtonElement).disabled = !session?.last;
    byId("listen-back", HTMLButtonElement).disabled = !(session?.last || session?.doubtful);
  }
}

/** Shrink the prompt until its longest word fits on one line, whatever size of text the phone is set to. */
function fitPrompt() {
  const prompt = byId("prompt");
  prompt.style.setProperty("--fit", "1");
  if (prompt.scrollWidth <= prompt.clientWidth) return;
  prompt.style.setProperty("--fit", String((0.97 * prompt.clientWidth) / prompt.scrollWidth));
}

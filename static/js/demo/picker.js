/** Choosing a stretch of the kept audio: by a tap or a drag on the plot, or with two sliders. */

import { byId, say, text } from "../dom.js";
import { MAX_STRETCH_S, MIN_STRETCH_S } from "./kept-audio.js";

/**
 * @typedef {import("./kept-audio.js").Stretch} Stretch
 * @typedef {{ kept: import("./kept-audio.js").KeptAudio, trace: import("./trace.js").Trace, plot: import("./plot.js").Plot }} Heard
 */

export class Picker {
  /** @type {Heard | null} */
  #heard = null;
  #canvas = byId("picker", HTMLCanvasElement);
  #place = byId("stretch-place", HTMLInputElement);
  #length = byId("stretch-length", HTMLInputElement);
  /** @type {Stretch} */
  stretch = { startS: 0, endS: 0 };

  /** @param {() => void} onChange */
  constructor(onChange) {
    this.onChange = onChange;
    Object.assign(this.#length, { min: MIN_STRETCH_S, max: MAX_STRETCH_S });
    for (const slider of [this.#place, this.#length]) {
      slider.addEventListener("input", () => this.#move(Number(this.#place.value)));
    }
    // A touch that turns out to scroll the page is cancelled before it moves far or is lifted.
    this.#canvas.addEventListener("click", (event) => this.#moveTo(event));
    this.#canvas.addEventListener("pointermove", (event) => {
      if (event.buttons && Math.abs(event.movementX) > Math.abs(event.movementY)) this.#moveTo(event);
    });
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
  }

  /** @param {Heard} heard @param {Stretch} stretch */
  show(heard, stretch) {
    this.#heard = heard;
    Object.assign(this.#place, { min: heard.kept.startS.toFixed(1), max: heard.kept.endS.toFixed(1) });
    this.#length.value = String(stretch.endS - stretch.startS);
    this.#choose(stretch);
  }

  clear() {
    this.#heard = null;
  }

  /** @param {MouseEvent} event */
  #moveTo({ offsetX }) {
    const kept = this.#heard?.kept;
    if (kept) this.#move(kept.startS + (offsetX / this.#canvas.clientWidth) * (kept.endS - kept.startS));
  }

  /** @param {number} middleS */
  #move(middleS) {
    if (this.#heard) this.#choose(this.#heard.kept.around(middleS, Number(this.#length.value)));
  }

  /** @param {Stretch} stretch */
  #choose(stretch) {
    this.stretch = stretch;
    const span = text("stretch", { start: stretch.startS.toFixed(1), end: stretch.endS.toFixed(1) });
    this.#place.value = String((stretch.startS + stretch.endS) / 2);
    this.#place.setAttribute("aria-valuetext", span);
    say("stretch", span);
    this.#draw();
    this.onChange();
  }

  #draw() {
    if (!this.#heard) return;
    const { plot, trace, kept } = this.#heard;
    plot.draw(this.#canvas, trace, kept, { chosen: this.stretch, given: kept.given });
  }
}

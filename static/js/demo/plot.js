/** The spectrogram above the posterior, on one time axis. */

import { KEPT_S } from "./kept-audio.js";
import { COLUMN_S, ROWS } from "./spectrum.js";

/** @typedef {import("./kept-audio.js").Stretch} Stretch */

const RING_S = KEPT_S + 2;
const COLUMNS = Math.round(RING_S / COLUMN_S);
const SPECTROGRAM_SHARE = 0.42;
const [AXIS_PX, GAP_PX, MIN_TICK_PX] = [20, 26, 28];
/** Answers always lag a little. A longer stretch without them is marked, so that it cannot pass for a score of zero. */
const MIN_UNSCORED_S = 0.7;
/** It stands out from the spectrogram and from the card, in both themes. */
const CHOSEN_COLOUR = "#d97a00";
/** From silence to loud; the same in the light and the dark theme. */
const SHADES = [
  [12, 30, 38],
  [14, 92, 104],
  [64, 178, 160],
  [250, 204, 96],
  [255, 250, 226],
];

export class Plot {
  /** One pixel for each column and row, written round and round, so that a frame only copies it. */
  #ring = Object.assign(document.createElement("canvas"), { width: COLUMNS, height: ROWS });
  #ringContext = /** @type {CanvasRenderingContext2D} */ (this.#ring.getContext("2d"));
  #column = new ImageData(1, ROWS);
  #columns = 0;

  constructor() {
    this.#ringContext.fillStyle = `rgb(${SHADES[0]})`;
    this.#ringContext.fillRect(0, 0, COLUMNS, ROWS);
  }

  /** @param {Float32Array} loudness */
  addColumn(loudness) {
    loudness.forEach((value, row) => {
      const place = value * (SHADES.length - 1);
      const below = Math.min(Math.floor(place), SHADES.length - 2);
      const colour = SHADES[below].map((from, i) => from + (SHADES[below + 1][i] - from) * (place - below));
      this.#column.data.set([...colour, 255], 4 * (ROWS - 1 - row));
    });
    this.#ringContext.putImageData(this.#column, this.#columns++ % COLUMNS, 0);
  }

  /** @param {HTMLCanvasElement} canvas @param {import("./trace.js").Trace} trace @param {Stretch} shown
   * @param {{ chosen?: Stretch, given?: Stretch[] }} [marks] */
  draw(canvas, trace, shown, { chosen, given = [] } = {}) {
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const [width, height, scale] = [canvas.clientWidth, canvas.clientHeight, Math.min(devicePixelRatio, 2)];
    if (!width) return;
    const size = { width: Math.round(width * scale), height: Math.round(height * scale) };
    if (canvas.width !== size.width || canvas.height !== size.height) Object.assign(canvas, size);
    const style = getComputedStyle(canvas);
    /** @param {string} token */
    const use = (token) => (context.fillStyle = context.strokeStyle = style.getPropertyValue(token));
    const [top, bottom] = [height * SPECTROGRAM_SHARE + GAP_PX, height - AXIS_PX];
    const pxPerS = width / (shown.endS - shown.startS);
    /** @param {number} timeS */
    const x = (timeS) => (timeS - shown.startS) * pxPerS;
    /** @param {number} score */
    const y = (score) => bottom - score * (bottom - top);

    context.setTransform(scale, 0, 0, scale, 0, 0);
    context.clearRect(0, 0, width, height);
    context.textAlign = "left";
    context.font = `12px ${style.fontFamily}`;
    const lapS = Math.floor(this.#columns / COLUMNS) * RING_S;
    for (const startS of [lapS - RING_S, lapS]) {
      context.drawImage(this.#ring, x(startS), 0, RING_S * pxPerS + 0.5, top - GAP_PX);
    }

    const stepS = pxPerS < MIN_TICK_PX ? 5 : 1;
    for (let second = Math.ceil(Math.max(shown.startS, 0) / stepS) * stepS; second <= shown.endS; second += stepS) {
      use("--line");
      context.fillRect(x(second), top, 1, bottom - top);
      use("--muted");
      context.fillText(String(second), x(second) + 3, height - 5);
    }
    use("--line");
    for (const score of [0, 1]) context.fillRect(0, y(score), width, 1);

    let scoredToS = Math.max(shown.startS, 0);
    /** @param {number} untilS */
    const markUnscored = (untilS) => {
      if (untilS - scoredToS < MIN_UNSCORED_S) return;
      use("--notice");
      context.fillRect(x(scoredToS), top, x(untilS) - x(scoredToS), bottom - top);
      use("--muted");
      const label = canvas.dataset.unscored ?? "";
      if (context.measureText(label).width < x(untilS) - x(scoredToS) - 8)
        context.fillText(label, x(scoredToS) + 4, y(0.1));
    };
    for (const run of trace.since(shown.startS)) {
      markUnscored(run[0].timeS);
      use("--accent");
      drawPosteriors(context, run, x, y);
      scoredToS = run[run.length - 1].timeS;
    }
    markUnscored(shown.endS);

    use("--ink");
    context.setLineDash([5, 4]);
    context.lineWidth = 1;
    context.strokeRect(-2, y(trace.threshold), width + 4, height);
    context.setLineDash([]);

    use("--signal");
    context.textAlign = "right";
    context.font = `bold 13px ${style.fontFamily}`;
    for (const { timeS } of trace.detections.filter((detection) => detection.timeS > shown.startS)) {
      context.fillRect(x(timeS) - 1, 0, 2, bottom);
      context.fillText(canvas.dataset.word ?? "", x(timeS) - 6, top - 8);
    }

    use("--card");
    context.globalAlpha = 0.7;
    for (const { startS, endS } of given) context.fillRect(x(startS), 0, x(endS) - x(startS), bottom);
    context.globalAlpha = 1;
    if (!chosen) return;
    context.strokeStyle = CHOSEN_COLOUR;
    context.lineWidth = 3;
    context.strokeRect(x(chosen.startS) + 1.5, 1.5, x(chosen.endS) - x(chosen.startS) - 3, bottom - 1.5);
  }
}

/** @param {CanvasRenderingContext2D} context @param {import("./trace.js").Point[]} points
 * @param {(timeS: number) => number} x @param {(score: number) => number} y */
function drawPosteriors(context, points, x, y) {
  context.beginPath();
  for (const { timeS, score } of points) context.lineTo(x(timeS), y(score));
  context.lineWidth = 2;
  context.stroke();
  context.lineTo(x(points[points.length - 1].timeS), y(0));
  context.lineTo(x(points[0].timeS), y(0));
  context.globalAlpha = 0.18;
  context.fill();
  context.globalAlpha = 1;
}

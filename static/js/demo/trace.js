/** The posteriors of one run, and the detections that a threshold finds in them. The slider can move it after the fact. */

/** As in the detector: after a detection, the same word must not fire again. */
const REST_S = 1;
/** Two hours. Past that, the older half goes. */
const MAX_POINTS = 180_000;

/** @typedef {{ timeS: number, score: number }} Point */

export class Trace {
  /** @type {Point[][]} Each is audio that was scored without a break. Between them the connection was down. */
  #runs = [];
  /** @type {Point[]} */
  detections = [];
  /** The time of the latest posterior. */
  endS = 0;
  #threshold = 1;

  get threshold() {
    return this.#threshold;
  }

  set threshold(value) {
    this.#threshold = value;
    this.detections = [];
    for (const point of this.#runs.flat()) this.#detect(point);
  }

  /** Posteriors of a time that has some already are ignored, so a file can be resumed from a little earlier.
   * @param {number} startS @param {Float32Array} posteriors @param {number} frameS @returns {Point[]} New detections. */
  add(startS, posteriors, frameS) {
    const before = this.detections.length;
    posteriors.forEach((score, index) => {
      const point = { timeS: startS + (index + 1) * frameS, score };
      if (point.timeS < this.endS + frameS / 2) return;
      if (!this.#runs.length || point.timeS > this.endS + 3 * frameS) this.#runs.push([]);
      const run = this.#runs[this.#runs.length - 1];
      if (run.push(point) > MAX_POINTS) run.splice(0, MAX_POINTS / 2);
      this.endS = point.timeS;
      this.#detect(point);
    });
    return this.detections.slice(before);
  }

  /** @param {number} fromS @returns {Point[][]} What was scored since then, in unbroken runs. */
  since(fromS) {
    const runs = this.#runs.map((run) => {
      let first = run.length;
      while (first > 0 && run[first - 1].timeS >= fromS) first--;
      return run.slice(first);
    });
    return runs.filter((run) => run.length);
  }

  /** @param {Point} point */
  #detect(point) {
    const lastS = this.detections[this.detections.length - 1]?.timeS ?? -Infinity;
    if (point.score > this.#threshold && point.timeS - lastS > REST_S - 1e-6) this.detections.push(point);
  }
}

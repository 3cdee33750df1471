import assert from "node:assert/strict";
import test from "node:test";
import { Trace } from "../../static/js/demo/trace.js";

/** @param {number} seconds @param {number} [peakS] */
const scores = (seconds, peakS = -1) =>
  Float32Array.from({ length: 25 * seconds }, (_, frame) => (frame + 1 === 25 * peakS ? 0.9 : 0.1));
/** @param {Trace} trace */
const times = (trace) => trace.detections.map(({ timeS }) => Math.round(timeS));

test("audio that was never scored lies between runs, and has no score", () => {
  const trace = new Trace();
  for (const startS of [0, 2, 7]) trace.add(startS, scores(2), 0.04);
  const ends = trace.since(1).map((run) => [run[0].timeS, run[run.length - 1].timeS].map(Math.round));
  assert.deepEqual(ends, [
    [1, 4],
    [7, 9],
  ]);
});

test("a file that goes back counts each detection once, and all of them follow the threshold", () => {
  const trace = Object.assign(new Trace(), { threshold: 0.5 });
  trace.add(0, scores(4, 2), 0.04);
  trace.add(1, scores(4, 1), 0.04);
  trace.add(5, scores(100, 95), 0.04);
  assert.deepEqual([times(trace), trace.since(0).length], [[2, 100], 1]);
  trace.threshold = 0.95;
  assert.deepEqual(times(trace), []);
  trace.threshold = 0.5;
  assert.deepEqual(times(trace), [2, 100]);
});

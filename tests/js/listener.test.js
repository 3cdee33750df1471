import assert from "node:assert/strict";
import test from "node:test";
import { Listener } from "../../static/js/recorder/listener.js";
import { LIMITS, mix, vowel } from "./sounds.js";

/** @typedef {import("./sounds.js").Sound} Sound */

/** A burst of air that dies away, and a short grunt. @param {number} startS @returns {Sound} */
function cough(startS) {
  const grunt = vowel(startS + 0.25, 0.08, 0.1);
  return (t, noise) => (t < startS ? 0 : 0.9 * noise * Math.exp(-(t - startS) / 0.12)) + grunt(t, noise);
}

/** @param {Sound[]} sounds @param {Partial<import("../../static/js/recorder/listener.js").Expectation>} [expected] */
function hear(sounds, expected, { rateHz = 16000, lengthS = 8, room = 0.001, chunk = 640, limits = LIMITS } = {}) {
  const samples = mix(sounds, { rateHz, lengthS, room });
  const listener = new Listener(rateHz, limits);
  const takes = [];
  listener.expect({ manner: "normal", length: "word" });
  for (let first = 0; first < samples.length; first += chunk) {
    const take = listener.push(samples.subarray(first, first + chunk));
    if (!take) continue;
    const start = Math.round(take.startS * rateHz);
    assert.deepEqual(take.samples, samples.slice(start, start + take.samples.length));
    takes.push({ startS: take.startS, endS: take.startS + take.samples.length / rateHz, fault: take.fault });
    listener.expect({ manner: "normal", length: "word", ...expected });
  }
  return takes;
}

/** @param {Parameters<typeof hear>} scene */
const faults = (...scene) => hear(...scene).map((take) => take.fault);

for (const rateHz of [8000, 16000, 44100, 48000]) {
  test(`a word is kept with a margin on both sides at ${rateHz} Hz`, () => {
    const [take, ...more] = hear([vowel(2, 0.2)], {}, { rateHz, lengthS: 4 });
    assert.deepEqual([take.fault, more], [null, []]);
    assert.ok(take.startS < 1.5 && take.endS > 3.1 && take.endS < 3.4);
  });
}

test("a quick reader gives 20 words in under 40 s, in any chunks", () => {
  const words = Array.from({ length: 20 }, (_, n) => vowel(1 + 1.8 * n, 0.2));
  const takes = hear(words, {}, { lengthS: 38 });
  assert.deepEqual(
    takes.map((take) => take.fault),
    Array(20).fill(null),
  );
  assert.ok(takes.every((take, n) => take.startS > 1.8 * n - 0.2 && take.startS < 1.8 * n + 0.7));
  const rechunked = hear(words, {}, { lengthS: 38, chunk: 77 });
  assert.ok(takes.every((take, n) => Math.abs(take.endS - rechunked[n].endS) < 1e-6));
});

test("it waits for a slow reader", () => {
  assert.deepEqual(faults([vowel(55, 0.2)], {}, { lengthS: 58 }), [null]);
});

test("a cough is passed over, and the word after it is not", () => {
  const takes = hear([cough(1), vowel(4, 0.2)]);
  assert.equal(takes.length, 1);
  assert.ok(takes[0].startS > 3);
});

test("a voice far under the speaker's own is not filed, unless distance was asked for", () => {
  const scene = [vowel(1, 0.3), vowel(4, 0.02)];
  assert.deepEqual(faults(scene), [null, "distant"]);
  assert.deepEqual(faults(scene, { manner: "far" }), [null, null]);
});

test("a pause splits words but not a sentence", () => {
  const scene = [vowel(1, 0.2), vowel(3, 0.2), vowel(4.5, 0.2)];
  assert.equal(hear(scene).length, 3);
  assert.equal(hear(scene, { length: "sentence" }).length, 2);
});

test("the limits are those that the server gave", () => {
  assert.deepEqual(faults([vowel(1, 0.2)], {}, { limits: { ...LIMITS, quietDbfs: -10 } }), ["quiet"]);
  assert.deepEqual(faults([vowel(1, 0.2)], {}, { limits: { ...LIMITS, minSnrDb: 70 } }), ["noisy"]);
});

test("the longest take fits the server's limit at any rate", () => {
  const endless = [vowel(1, 0.2), ...Array.from({ length: 16 }, (_, n) => vowel(4 + n, 0.2))];
  for (const rateHz of [11025, 16000, 22050]) {
    const [, take] = hear(endless, { length: "sentence" }, { lengthS: 20, rateHz });
    assert.ok(take.fault === "long" && take.endS - take.startS > 14 && take.endS - take.startS <= 15);
  }
});

test("each fault is named", () => {
  assert.deepEqual(faults([vowel(1, 0.004)], {}, { room: 0.0001 }), ["quiet"]);
  assert.deepEqual(faults([vowel(1, 3)]), ["clipped"]);
  assert.deepEqual(faults([vowel(1, 0.1)], {}, { room: 0.025 }), ["noisy"]);
  assert.deepEqual(faults([vowel(0.05, 0.2)]), ["cut_off"]);
  const chatter = Array.from({ length: 6 }, (_, n) => vowel(1 + 0.8 * n, 0.2, 0.5));
  assert.equal(faults(chatter)[0], "long");
});

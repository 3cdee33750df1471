import assert from "node:assert/strict";
import test from "node:test";
import { KeptAudio } from "../../static/js/demo/kept-audio.js";
import { mix, vowel } from "./sounds.js";

/** @param {number[]} timesS Of a sound of 0.6 s. @param {number} lengthS */
function heard(timesS, lengthS) {
  const sounds = timesS.map((timeS) => vowel(timeS, 0.2));
  const [samples, kept] = [mix(sounds, { lengthS }), new KeptAudio(16000)];
  for (let first = 0; first < samples.length; first += 1280) kept.push(samples.slice(first, first + 1280));
  return { samples, kept };
}

test("a miss starts from the last speech, however long ago, and holds those very samples", () => {
  const { samples, kept } = heard([2, 12, 20], 40);
  const stretch = kept.suggest("miss", []);
  assert.ok(stretch.startS > 19 && stretch.startS < 19.7 && stretch.endS > 20.9 && stretch.endS < 21.5);
  assert.deepEqual(
    kept.samples(stretch),
    samples.slice(Math.round(stretch.startS * 16000), Math.round(stretch.endS * 16000)),
  );
  assert.equal(kept.objection(kept.around(30, 4), "miss", []), "no-speech");
});

test("seconds that were given are not offered or taken again", () => {
  const { kept } = heard([2, 6], 9);
  kept.given.push(kept.suggest("miss", []));
  assert.equal(kept.objection(kept.around(6.5, 2), "miss", []), "given");
  assert.ok(kept.suggest("miss", []).endS < 4);
});

test("a false alarm holds the seconds that fired, for as long as they are kept", () => {
  const { kept } = heard([], 40);
  const stretch = kept.suggest("false-alarm", [3, 15]);
  assert.deepEqual(stretch, { startS: 12.5, endS: 15.5 });
  for (const middleS of [13, 16, 30])
    assert.equal(kept.objection(kept.around(middleS, 3), "false-alarm", [15]), "no-detection");
  assert.equal(kept.objection(kept.suggest("false-alarm", [3]), "false-alarm", [3]), "no-detection");
});

test("any choice lies inside the audio", () => {
  for (const lengthS of [0.8, 5, 35]) {
    const { kept } = heard([], lengthS);
    for (const middleS of [-5, 0, 2, 34.9, 99]) {
      for (const wantedS of [0, 3, 60]) {
        const { startS, endS } = kept.around(middleS, wantedS);
        assert.ok(startS >= kept.startS - 1e-9 && endS <= kept.endS + 1e-9 && endS > startS && endS - startS < 6.001);
      }
    }
  }
});

import assert from "node:assert/strict";
import test from "node:test";
import { Listener } from "../../static/js/recorder/listener.js";
import { lengthOf, Session } from "../../static/js/recorder/session.js";
import { LIMITS, mix, vowel } from "./sounds.js";

const SENTENCE = "Эртең менен базарга барабыз.";

/** Show these prompts in turn to someone who makes a sound of 0.6 s at each of these times.
 * @param {string[]} texts @param {number[]} timesS */
async function record(texts, timesS) {
  /** @type {Map<string, [string, number]>} */
  const stored = new Map();
  const queue = {
    /** @param {import("../../static/js/uploads/queue.js").Item} item */
    async add({ id, seal = "", wav }) {
      if (wav) stored.set(id, [seal, soundsIn(wav)]);
      else stored.delete(id);
    },
  };
  const lines = texts.map((text) => ({ text, seal: text, manner: /** @type {const} */ ("normal") }));
  const session = new Session({ word: "Акылай", lines, position: 0, token: "", queue, onMove() {} });
  const listener = new Listener(16000, LIMITS);
  const sounds = timesS.map((timeS) => vowel(timeS, 0.2));
  const samples = mix(sounds, { lengthS: Math.max(...timesS) + 3.5 });
  const remarks = [];
  listener.expect(session.expectation());
  for (let first = 0; first < samples.length && !session.finished; first += 640) {
    const take = listener.push(samples.subarray(first, first + 640));
    if (!take) continue;
    await session.offer(take, 16000);
    if (session.remark) remarks.push(session.remark);
    if (!session.finished) listener.expect(session.expectation());
  }
  return { stored: [...stored.values()], remarks };
}

/** @param {ArrayBuffer} wav */
function soundsIn(wav) {
  return Math.round(new Int16Array(wav, 44).filter((sample) => Math.abs(sample) > 100).length / 16000 / 0.6);
}

for (const pauseS of [0.35, 1.1, 1.3, 1.9]) {
  test(`a sentence with a pause of ${pauseS} s is stored whole, and the next prompt gets its own answer`, async () => {
    const { stored } = await record([SENTENCE, "Акылай"], [1, 1.6 + pauseS, 7.5]);
    assert.deepEqual(stored, [
      [SENTENCE, 2],
      ["Акылай", 1],
    ]);
  });
}

test("a phrase of two words keeps both", async () => {
  assert.deepEqual((await record(["hey marvin"], [1, 2.9])).stored, [["hey marvin", 2]]);
});

test("when a sentence goes on just as the next prompt appears, neither half is kept and it is asked for again", async () => {
  const { stored, remarks } = await record([SENTENCE, "Акылай"], [1, 3.9, 5.5, 9, 10, 14]);
  assert.deepEqual(remarks, ["split"]);
  assert.deepEqual(stored, [
    [SENTENCE, 2],
    ["Акылай", 1],
  ]);
});

test("a word that is said twice is not stored under the next prompt", async () => {
  const { stored, remarks } = await record(["чай", "Акылай"], [1, 2.5]);
  assert.deepEqual([stored, remarks], [[["чай", 1]], ["early"]]);
});

test("a quick reader is not asked again", async () => {
  const { stored, remarks } = await record(["чай", "Акылай", "калай"], [1, 2.8, 4.6]);
  assert.deepEqual([stored.length, remarks], [3, []]);
});

test("among other people's talk a sentence is left out, so that the session goes on", async () => {
  const talk = Array.from({ length: 20 }, (_, n) => 1 + 1.5 * n);
  assert.deepEqual(await record([SENTENCE], talk), { stored: [], remarks: ["long", "left_out"] });
});

test("a sentence is known by its words, or by the server's word where it is written without spaces", () => {
  const lines = [{ text: "чай" }, { text: "бир-эки" }, { text: SENTENCE }, { text: "今天天气很好", sentence: true }];
  assert.deepEqual(lines.map(lengthOf), ["word", "phrase", "sentence", "sentence"]);
});

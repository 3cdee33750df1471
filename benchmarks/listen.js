/** Plays raw 16 kHz PCM16 from standard input to the recorder's listener, and prints its takes as JSON.
 * Its argument is the server's limits. */

import { readFileSync } from "node:fs";
import { Listener } from "../static/js/recorder/listener.js";

const RATE_HZ = 16000;
const samples = new Int16Array(Uint8Array.from(readFileSync(0)).buffer);
const listener = new Listener(RATE_HZ, JSON.parse(process.argv[2]));
const expectWord = () => listener.expect({ manner: "normal", length: "word" });
const takes = [];
expectWord();
for (let first = 0; first < samples.length; first += 640) {
  const take = listener.push(samples.subarray(first, first + 640));
  if (take) {
    takes.push({ start_s: take.startS, end_s: take.startS + take.samples.length / RATE_HZ, fault: take.fault });
    expectWord();
  }
}
console.log(JSON.stringify(takes));

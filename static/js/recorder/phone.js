/** What the phone does for a volunteer who is not touching it. */

import { WORKLET_URL } from "../capture.js";

export const CUE_MS = 150;

/** A short tone: high for "speak now", low for "once more". @param {AudioContext} context @param {boolean} again */
export function cue(context, again) {
  const tone = new OscillatorNode(context, { frequency: again ? 440 : 880 });
  const gain = new GainNode(context, { gain: 0.5 });
  gain.gain.linearRampToValueAtTime(0, context.currentTime + CUE_MS / 1000);
  tone.connect(gain).connect(context.destination);
  tone.start();
  tone.stop(context.currentTime + CUE_MS / 1000);
}

/** @type {Promise<WakeLockSentinel | null> | undefined} */
let wakeLock;

/** @param {boolean} awake */
export function keepAwake(awake) {
  wakeLock?.then((lock) => lock?.release()).catch(() => {});
  wakeLock = awake ? navigator.wakeLock?.request("screen").catch(() => null) : undefined;
}

/** Have the service worker keep this page, so that a reload works with no connection. @param {string} script */
export async function keepPageOffline(script) {
  if (!(await navigator.serviceWorker?.register(script).catch(() => null))) return;
  const files = performance.getEntriesByType("resource").map((entry) => entry.name);
  (await navigator.serviceWorker.ready).active?.postMessage([location.pathname, WORKLET_URL, ...files]);
}

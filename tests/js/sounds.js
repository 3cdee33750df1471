/** Made-up sounds with known times and levels. */

/** @typedef {(timeS: number, noise: number) => number} Sound */

export const LIMITS = { silentDbfs: -70, quietDbfs: -50, minSnrDb: 15, maxClippedShare: 0.005, maxTakeS: 15 };

/** @param {number} startS @param {number} level @param {number} [lengthS] @returns {Sound} */
export function vowel(startS, level, lengthS = 0.6) {
  return (t) => {
    if (t < startS || t > startS + lengthS) return 0;
    return [1, 2, 3, 4, 5, 6, 7, 8].reduce((sum, k) => sum + (level * Math.sin(2 * Math.PI * 130 * k * t)) / k / 2, 0);
  };
}

/** @param {Sound[]} sounds */
export function mix(sounds, { rateHz = 16000, lengthS = 8, room = 0.001 } = {}) {
  let seed = 1;
  const random = () => (seed = (seed * 48271) % 2147483647) / 1073741823.5 - 1;
  return Int16Array.from({ length: lengthS * rateHz }, (_, i) => {
    const value = sounds.reduce((sum, sound) => sum + sound(i / rateHz, random()), room * random());
    return Math.max(-32768, Math.min(32767, value * 32768));
  });
}

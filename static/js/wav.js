/** A mono 16-bit WAV file. Its header declares the true rate. @param {Int16Array} samples @param {number} rateHz */
export function encodeWav(samples, rateHz) {
  const file = new ArrayBuffer(44 + samples.byteLength);
  const bytes = new Uint8Array(file);
  bytes.set(new TextEncoder().encode("RIFF....WAVEfmt ....................data"));
  const view = new DataView(file);
  const monoPcm = 0x0001_0001;
  const twoByteFramesOf16Bits = 0x0010_0002;
  const fields = [16, monoPcm, rateHz, rateHz * 2, twoByteFramesOf16Bits];
  fields.forEach((value, index) => view.setUint32(16 + 4 * index, value, true));
  view.setUint32(4, file.byteLength - 8, true);
  view.setUint32(40, samples.byteLength, true);
  new Int16Array(file, 44).set(samples);
  return file;
}

const player = globalThis.Audio && new Audio();
/** @type {(() => void) | undefined} */
let whenStopped;

/** Play a WAV file, in place of whatever was playing.
 * @param {BlobPart} file @param {number} [fromS] @param {() => void} [onStopped] When it ends, or is stopped. */
export function play(file, fromS = 0, onStopped) {
  stopPlaying();
  URL.revokeObjectURL(player.src);
  player.src = URL.createObjectURL(new Blob([file], { type: "audio/wav" }));
  player.currentTime = fromS;
  player.onended = player.onerror = stopPlaying;
  whenStopped = onStopped;
  return player.play();
}

export function stopPlaying() {
  player.pause();
  whenStopped?.();
  whenStopped = undefined;
}

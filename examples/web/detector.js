// A kws model in onnxruntime-web, for one stream of audio.
import { InferenceSession, Tensor } from "onnxruntime-web/wasm";

export const SAMPLE_RATE = 16000;
const REST_S = 1; // after a detection, so that one utterance counts once

/** @typedef {{word: string, threshold: number, frame_s: number}} Card */

/** @param {string} url */
async function download(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} cannot be loaded (${response.status}).`);
  return response;
}

/**
 * @param {string} modelUrl
 * @param {string} cardUrl onnxruntime-web cannot read the card inside the model
 */
export async function loadDetector(modelUrl, cardUrl) {
  /** @type {Card} */
  const card = await (await download(cardUrl)).json();
  const session = await InferenceSession.create(await (await download(modelUrl)).arrayBuffer());
  const stateInput = session.inputMetadata[1];
  if (!stateInput?.isTensor) throw new Error(`${modelUrl} is not a kws detector.`);
  const stateSize = Number(stateInput.shape[1]);

  /** A stream that has heard nothing. Await each push before the next. */
  function stream() {
    /** @type {Tensor} */
    let state = new Tensor(new Float32Array(stateSize), [1, stateSize]);
    let frames = 0;
    let restingUntil = 0;

    /** @param {Float32Array} samples 16 kHz mono in -1..1, a multiple of 640 of them */
    return async function push(samples) {
      const outputs = await session.run({ samples: new Tensor(samples, [1, samples.length]), state });
      state = outputs.next_state;
      const posteriors = /** @type {Float32Array} */ (outputs.posteriors.data);
      const detections = [];
      for (const score of posteriors) {
        frames += 1;
        if (score > card.threshold && frames >= restingUntil) {
          detections.push({ timeS: frames * card.frame_s, score });
          restingUntil = frames + Math.round(REST_S / card.frame_s);
        }
      }
      return { posteriors, detections };
    };
  }
  return { card, stream };
}

import { loadDetector, SAMPLE_RATE } from "./detector.js";

const status = /** @type {HTMLElement} */ (document.getElementById("status"));
const button = /** @type {HTMLButtonElement} */ (document.getElementById("listen"));
const meter = /** @type {HTMLMeterElement} */ (document.getElementById("score"));
const list = /** @type {HTMLElement} */ (document.getElementById("detections"));

/** @param {unknown} error */
function showError(error) {
  status.textContent = error instanceof Error ? error.message : String(error);
}

/** @param {MediaStream} microphone */
function connect(microphone) {
  const context = new AudioContext({ sampleRate: SAMPLE_RATE });
  try {
    return context.createMediaStreamSource(microphone);
  } catch {
    context.close(); // some browsers connect a microphone only at its own rate
    return new AudioContext().createMediaStreamSource(microphone);
  }
}

/** @param {Awaited<ReturnType<typeof loadDetector>>} detector */
async function listen({ card, stream }) {
  if (!isSecureContext) throw new Error("Browsers give the microphone only to https pages and to localhost.");
  // The model learnt from unprocessed audio, and noise suppression eats a quiet first syllable.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const source = connect(await navigator.mediaDevices.getUserMedia({ audio }));
  await source.context.audioWorklet.addModule("chunks.js");
  const mono = { numberOfOutputs: 0, channelCount: 1, channelCountMode: /** @type {const} */ ("explicit") };
  const chunks = new AudioWorkletNode(source.context, "chunks", mono);
  const push = stream();

  /** @param {Float32Array} samples */
  async function hear(samples) {
    const { posteriors, detections } = await push(samples);
    meter.value = Math.max(...posteriors);
    for (const { timeS, score } of detections) {
      const item = list.appendChild(document.createElement("li"));
      item.textContent = `«${card.word}» at ${timeS.toFixed(2)} s, score ${score.toFixed(3)}`;
    }
  }

  let last = Promise.resolve();
  chunks.port.onmessage = ({ data }) => (last = last.then(() => hear(data)).catch(showError));
  source.connect(chunks);
  status.textContent = `Say «${card.word}». No audio leaves this page. Close it to stop.`;
}

loadDetector("model.onnx", "model.json").then((detector) => {
  status.textContent = `Ready to listen for «${detector.card.word}».`;
  button.disabled = false;
  button.onclick = () => {
    button.disabled = true;
    listen(detector).catch((error) => {
      showError(error);
      button.disabled = false;
    });
  };
}, showError);

/** The demo: a microphone or a file goes to the detector, and its answers go to the plot. */

import { request } from "../api.js";
import { Capture, PERMISSION_WAIT_MS, WORKLET_URL } from "../capture.js";
import { enable, onAction } from "../controls.js";
import { byId, say, text } from "../dom.js";
import { clearNotice, PageError, showProblem } from "../notices.js";
import { Connection } from "./connection.js";
import { FilePlayer } from "./file-player.js";
import { KeptAudio } from "./kept-audio.js";
import { Plot } from "./plot.js";
import { Spectrum } from "./spectrum.js";
import { Trace } from "./trace.js";

const CHUNK_S = 0.08;
const SHOWN_S = 8;
const MAX_FILE_MB = 20;
/** The detector remembers about this long, so a file that lost its connection goes back by as much. */
const REWIND_S = 3;
const RETRY_MS = 2000;

const { socket = "", preview, threshold, sample = "" } = byId("demo").dataset;
const socketUrl = new URL(socket, location.href.replace(/^http/, "ws")).href;
const toggle = byId("toggle");
const slider = byId("threshold", HTMLInputElement);
const fileInput = byId("file", HTMLInputElement);
/** The latest run. `kept` stays empty for a file: only the visitor's own voice can be given. */
let heard = { trace: new Trace(), plot: new Plot(), kept: new KeptAudio(16000), fromFile: false };
/** @type {{ source: Capture | FilePlayer, connection: Connection, spectrum: Spectrum } | null} */
let running = null;
/** @type {object | null} The start or the run that is under way. A slow start finds here that it was stopped. */
let current = null;
let [heardS, heardAt, frameS, delayMs, version] = [0, 0, 0, 0, ""];

/** @param {Int16Array} samples @param {number} [startS] */
function hear(samples, startS = heardS) {
  if (!running) return;
  const { source, connection, spectrum } = running;
  connection.send(/** @type {Int16Array<ArrayBuffer>} */ (samples), startS);
  if (startS < heardS - CHUNK_S / 2) return; // a file has gone back, and this is on the plot already
  for (const column of spectrum.push(samples)) heard.plot.addColumn(column);
  if (!heard.fromFile) heard.kept.push(samples);
  [heardS, heardAt] = [startS + samples.length / source.rateHz, performance.now()];
  offerReports();
}

function draw() {
  const sinceS = running ? Math.min((performance.now() - heardAt) / 1000, CHUNK_S) : CHUNK_S;
  const endS = heardS - CHUNK_S + sinceS;
  heard.plot.draw(byId("plot", HTMLCanvasElement), heard.trace, { startS: endS - SHOWN_S, endS });
}

/** @param {object} run */
function animate(run) {
  draw();
  if (running === run) requestAnimationFrame(() => animate(run));
}

/** Forget the latest run. @param {number} rateHz @param {boolean} fromFile */
function clear(rateHz, fromFile) {
  heard = { trace: new Trace(), plot: new Plot(), kept: new KeptAudio(rateHz), fromFile };
  [heardS, delayMs] = [0, 0];
  setThreshold(Number(slider.value));
}

/** @param {Capture | FilePlayer} source */
function begin(source) {
  const file = source instanceof FilePlayer ? source : null;
  let interrupted = true;
  clear(source.rateHz, file !== null);
  const connection = new Connection(
    socketUrl,
    { rate: source.rateHz, preview },
    {
      onReady(model) {
        if (model.model !== version) setThreshold(model.threshold);
        [version, frameS] = [model.model, model.frame_s];
        say("version", version === "starter" ? text("starter") : version);
        say("status", text(file ? "playing" : "listening"));
        if (interrupted) file?.play(Math.max(heard.trace.endS - REWIND_S, 0), CHUNK_S, hear);
        interrupted = false;
      },
      onPosteriors(startS, posteriors, measuredMs) {
        show(startS, posteriors, measuredMs);
        if (file?.ended && connection.caughtUp) stop();
      },
      onLost(reason, final) {
        interrupted = true;
        file?.pause();
        if (final) stop();
        say("status", text(final ? "no-model" : reason === "full" ? "full" : "reconnecting"));
      },
    },
  );
  running = { source, connection, spectrum: new Spectrum(source.rateHz) };
  say("status", text("connecting"));
  animate(running);
}

/** @param {number} startS @param {Float32Array} posteriors @param {number} measuredMs */
function show(startS, posteriors, measuredMs) {
  delayMs = delayMs ? 0.9 * delayMs + 0.1 * measuredMs : measuredMs;
  say("delay", text("milliseconds", { count: Math.round(delayMs) }));
  if (posteriors.length) say("score", Math.max(...posteriors).toFixed(2));
  if (!heard.trace.add(startS, posteriors, frameS).length) return;
  showDetections();
  say("announcement", text("heard", { count: heard.trace.detections.length }));
  byId("heard").animate({ opacity: [1, 1, 0] }, 1400);
  navigator.vibrate?.(60);
}

function showDetections() {
  const times = heard.trace.detections.map(({ timeS }) => {
    const tenths = Math.round(10 * timeS);
    return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
  });
  say("count", String(times.length));
  say("detection-times", heard.fromFile && times.length ? text("heard-at", { times: times.join(", ") }) : "");
  offerReports();
}

function stop() {
  running?.source.close();
  running?.connection.close();
  running = current = null;
  say("toggle", text("start"));
  say("status", text("idle"));
  clearNotice();
}

/** @param {Element} control Where a failure is shown.
 * @param {(isCurrent: () => boolean) => Promise<Capture | FilePlayer>} open */
async function start(control, open) {
  stop();
  const thisStart = (current = {});
  say("toggle", text("stop"));
  say("status", text("connecting"));
  try {
    const source = await open(() => current === thisStart);
    if (current === thisStart) begin(source);
    else source.close();
  } catch (error) {
    if (current !== thisStart) return;
    stop();
    showProblem(control, error);
  }
}

/** @param {() => boolean} isCurrent */
function openMicrophone(isCurrent) {
  say("status", text("allow-microphone"));
  const unanswered = () => isCurrent() && showProblem(toggle, new PageError("microphone-unanswered"));
  const timer = setTimeout(unanswered, PERMISSION_WAIT_MS);
  return Capture.ofMicrophone({
    chunkS: CHUNK_S,
    onSamples: (samples) => isCurrent() && hear(samples),
    onDead: (dead) => (dead ? showProblem(toggle, new PageError("dead")) : clearNotice()),
    async onAllowed() {
      clearTimeout(timer);
      if (isCurrent()) clearNotice();
      while (isCurrent() && !(await request("GET", WORKLET_URL, { waitMs: 5 * RETRY_MS }).catch(() => null))) {
        if (isCurrent()) say("status", text("reconnecting"));
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    },
  }).finally(() => clearTimeout(timer));
}

/** @param {File | undefined} file */
function playFile(file) {
  if (!file || byId("demo").hidden) return;
  if (file.size > MAX_FILE_MB * 2 ** 20) showProblem(fileInput, new PageError("big-file", { count: MAX_FILE_MB }));
  else start(fileInput, () => FilePlayer.open(file));
}

/** @param {number} value */
function setThreshold(value) {
  heard.trace.threshold = value;
  slider.value = String(value);
  say("threshold-value", value.toFixed(2));
  showDetections();
  draw();
}

function offerReports() {
  if (!document.getElementById("reports")) return;
  const { kept, trace } = heard;
  const lastDetectionS = trace.detections[trace.detections.length - 1]?.timeS ?? 0;
  byId("report-miss", HTMLButtonElement).disabled = kept.endS < 1;
  byId("report-false-alarm", HTMLButtonElement).disabled = kept.endS < 1 || lastDetectionS <= kept.startS;
}

onAction(toggle, () => (current ? stop() : void start(toggle, openMicrophone)));
if (sample) onAction("play-sample", () => void start(toggle, () => FilePlayer.open(request("GET", sample))));
fileInput.addEventListener("change", () => {
  playFile(fileInput.files?.[0]);
  fileInput.value = "";
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  playFile(event.dataTransfer?.files[0]);
});
slider.addEventListener("input", () => setThreshold(Number(slider.value)));
new ResizeObserver(draw).observe(byId("plot"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
setThreshold(Number(threshold));
enable("toggle", "play-sample", "file");

/** What the donation's screen needs of the demo. */
export const demo = {
  stop() {
    stop();
    return heard;
  },
  /** Drop what a microphone heard before it was stopped. */
  forget() {
    if (!running) clear(heard.kept.rateHz, false);
  },
};

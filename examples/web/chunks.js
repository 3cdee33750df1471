// An audio worklet that posts the microphone in chunks of 80 ms at 16 kHz.
/* global AudioWorkletProcessor, registerProcessor, sampleRate */
const STEP = sampleRate / 16000; // 1, unless the browser refused to resample

class Chunks extends AudioWorkletProcessor {
  chunk = new Float32Array(1280);
  length = 0;
  sum = 0;
  missing = STEP; // of the input samples whose mean is the next output sample

  process([[samples = []]]) {
    for (const sample of samples) {
      let unused = 1;
      while (unused >= this.missing) {
        this.add((this.sum + sample * this.missing) / STEP);
        unused -= this.missing;
        this.sum = 0;
        this.missing = STEP;
      }
      this.sum += sample * unused;
      this.missing -= unused;
    }
    return true;
  }

  add(sample) {
    this.chunk[this.length] = sample;
    this.length = (this.length + 1) % this.chunk.length;
    if (this.length === 0) this.port.postMessage(this.chunk);
  }
}

registerProcessor("chunks", Chunks);

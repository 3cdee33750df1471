/** Calls to the site's API. */

/** For the answer to begin: long enough to send the longest take at 200 kbit/s. */
const ANSWER_WAIT_MS = 90_000;
/** An answer that has begun, and then brings nothing for this long, is given up. */
const STALL_MS = 15_000;

export class ApiError extends Error {
  /** @param {string} code "offline" if no answer came from the site itself, and "failed" if it gave no reason.
   * @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

/** @param {unknown} error @returns {string} Empty unless it is the API's. */
export const codeOf = (error) => (error instanceof ApiError ? error.code : "");

/**
 * @typedef {object} Options
 * @property {string} [bearer]
 * @property {object} [json]
 * @property {ArrayBuffer | Blob} [body]
 * @property {Record<string, string>} [headers]
 * @property {number} [waitMs]
 */

/** @param {string} method @param {string} path @param {Options} [options] @returns {Promise<Blob>} The whole answer. */
export async function request(method, path, options = {}) {
  const { status, content } = await exchange(method, path, options).catch(() => {
    throw new ApiError("offline", "");
  });
  if (status < 300) return content;
  const refusal = await parse(content).catch(() => null);
  // 502 to 504 are a proxy's word that the site is away. Any other answer concerns this request alone.
  throw new ApiError(refusal?.error ?? (status >= 502 && status <= 504 ? "offline" : "failed"), refusal?.message ?? "");
}

/** @type {(...call: Parameters<typeof request>) => Promise<any>} */
export async function requestJson(...call) {
  return parse(await request(...call));
}

/** @param {Blob} content */
async function parse(content) {
  return JSON.parse(await content.text());
}

/** @param {string} method @param {string} path @param {Options} options */
async function exchange(method, path, { bearer, json, body, headers, waitMs = ANSWER_WAIT_MS }) {
  const limit = new AbortController();
  let timer = setTimeout(() => limit.abort(), waitMs);
  try {
    const response = await fetch(path, {
      method,
      body: json ? JSON.stringify(json) : body,
      headers: { ...headers, ...(bearer && { Authorization: `Bearer ${bearer}` }) },
      redirect: "error", // a hotspot's login page is not an acknowledgement
      signal: limit.signal,
    });
    const reader = response.body?.getReader();
    const parts = [];
    while (reader) {
      clearTimeout(timer);
      timer = setTimeout(() => limit.abort(), Math.min(waitMs, STALL_MS));
      const { done, value } = await reader.read();
      if (done) break;
      parts.push(value);
    }
    return { status: response.status, content: new Blob(parts, { type: response.headers.get("Content-Type") ?? "" }) };
  } finally {
    clearTimeout(timer);
  }
}

/** Browsers have `crypto.randomUUID` only since 2022. */
export function newId() {
  const hex = Array.from(crypto.getRandomValues(new Uint8Array(16)), (byte) => byte.toString(16).padStart(2, "0"));
  return hex.join("").replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/** Keeps the recorder's page and files for a reload with no connection. It never touches the API, so it holds no voice. */

const CACHE = "akylai-recorder";
/** A connection that has not brought a whole file by now is taken for dead, if there is a copy to show. */
const PATIENCE_MS = 4000;
const worker = /** @type {any} */ (globalThis);

/** @param {string} address */
function isKept(address) {
  const url = new URL(address, location.href);
  return url.origin === location.origin && /^\/(c|static)\//.test(url.pathname);
}

/** Once one file has come from the copy, so does the rest of that page, without a wait for each. */
let siteIsAway = false;

/** Null unless the whole file came. @param {Request} request */
async function fetchWhole(request) {
  try {
    const response = await fetch(request);
    await response.clone().arrayBuffer();
    return response.status < 500 ? response : null;
  } catch {
    return null;
  }
}

/** The server's answer while there is one, so that nobody is shown an old consent text. @param {Request} request */
async function answer(request) {
  const copy = await caches.match(request, { ignoreSearch: true, ignoreVary: true });
  if (!new URL(request.url).pathname.startsWith("/static/")) siteIsAway = false;
  if (!copy) return fetch(request);
  if (siteIsAway) return copy;
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, null));
  const response = await Promise.race([fetchWhole(request), late]);
  if (!response) siteIsAway = true;
  return response ?? copy;
}

worker.addEventListener("install", () => worker.skipWaiting());
worker.addEventListener("message", (/** @type {any} */ event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll([...new Set(event.data)].filter(isKept))));
});
worker.addEventListener("fetch", (/** @type {any} */ event) => {
  if (event.request.method === "GET" && isKept(event.request.url)) event.respondWith(answer(event.request));
});

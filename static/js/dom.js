/** The little that every page needs of the DOM. Text is translated on the server and waits in the page. */

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const element = document.getElementById(id);
  if (!(element instanceof (type ?? HTMLElement))) throw new Error(`The page has no #${id} of the expected kind.`);
  return /** @type {T} */ (element);
}

/** @param {string} id @param {(event: Event) => unknown} action */
export function onClick(id, action) {
  byId(id).addEventListener("click", action);
}

/** A message from the page, with its {placeholders} filled. @param {string} key @param {Record<string, unknown>} [values] */
export function text(key, values = {}) {
  const message = document.querySelector(`[data-message="${key}"]`)?.textContent ?? key;
  return message.replace(/{(\w+)}/g, (_, name) => String(values[name]));
}

/** Put a message in its place, which is not shown while empty. @param {string} id @param {string} message */
export function say(id, message) {
  const place = byId(id);
  if (place.textContent !== message) place.textContent = message;
}

/** @param {Blob} blob @param {string} name */
export function saveFile(blob, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Copy to the clipboard. Where the browser forbids that, the text stays selected for copying by hand.
 * @param {HTMLElement} element @returns {Promise<boolean>} Whether it was copied. */
export async function copyTextOf(element) {
  getSelection()?.selectAllChildren(element);
  try {
    await navigator.clipboard.writeText(element.textContent ?? "");
    return true;
  } catch {
    return document.execCommand("copy"); // in-app browsers often allow only this
  }
}

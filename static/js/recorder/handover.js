/** Moving from an in-app browser, which may have no microphone, to a real one on the same phone. */

import { requestJson } from "../api.js";
import { onAction } from "../controls.js";
import { byId, copyTextOf, say, text } from "../dom.js";
import { showSuccess } from "../notices.js";

/** Android's WebView, an iPhone's that is not Safari, and the apps that name themselves. */
const IN_APP = /; wv\)|iPhone(?!.*Safari)|FBAN|FBAV|Instagram|Telegram/;
const PREFIX = "#ticket=";

let ticket = "";

/** An in-app browser's "open in browser" passes on the address, and with it the ticket. Elsewhere it is kept out of the
 * address, which may be sent to a friend. @param {string} fresh */
export function setTicket(fresh) {
  ticket = fresh;
  const leaving = IN_APP.test(navigator.userAgent) || !byId("browser-help").hidden;
  history.replaceState(null, "", location.pathname + (ticket && leaving ? PREFIX + ticket : ""));
}

/** @returns {Promise<{ token: string, version: number } | null>} The consent whose ticket is in the address. */
export async function readTicket() {
  if (!location.hash.startsWith(PREFIX)) return null;
  const bearer = decodeURIComponent(location.hash.slice(PREFIX.length));
  return requestJson("POST", "/api/handover", { bearer }).catch(() => null);
}

/** @param {boolean} shown */
export function showBrowserHelp(shown) {
  byId("browser-help").hidden = !shown;
  say("address", "");
  setTicket(ticket);
}

onAction("copy-address", async () => {
  say("address", location.href);
  if (await copyTextOf(byId("address"))) showSuccess(byId("copy-address"), text("copied"));
});

/** The upload queue as a page shows it. Every page that has one also sends what earlier visits left. */

import { byId, say, text } from "../dom.js";
import { explain } from "../notices.js";
import { loadPerson, updateEnrolment } from "../person/memory.js";
import { sendToServer, UploadQueue } from "./queue.js";
import { store } from "./store.js";

/** @typedef {import("../api.js").ApiError} ApiError */

/**
 * @param {object} [page]
 * @param {() => { takes?: number, refused?: number } | null} [page.tally] Whose takes to report on when none is
 *   waiting. Without it, that is all which this page has sent.
 * @param {(error: ApiError) => void} [page.onRefused] Told of the remembered person's takes only.
 */
export function showUploads({ tally, onRefused } = {}) {
  const onThisPage = { takes: 0, refused: 0 };
  let lastReason = "";

  function show() {
    const { unsent, problem } = queue;
    onThisPage.takes = Math.max(onThisPage.takes, unsent);
    const { takes = 0, refused = 0 } = (tally ? tally() : onThisPage) ?? {};
    const parts = [];
    if (unsent) parts.push(text("unsent", { count: unsent }));
    if (unsent && problem) parts.push(explain(problem), text("unsent-for-a-week"));
    if (refused) parts.push(text("refused", { count: refused }), lastReason);
    if (takes && !parts.length) parts.push(text("all-sent"));
    say("unsent", parts.join(" ").trim());
    byId("unsent").classList.toggle("waiting", unsent + refused > 0);
  }

  /** @param {ApiError} error @param {import("./queue.js").Item} item */
  function noteRefusal(error, item) {
    if (error.code === "deleted" || !item.wav) return;
    onThisPage.refused++;
    lastReason = error.message;
    for (const [campaign, { token, takes = 1, refused = 0 }] of Object.entries(loadPerson().campaigns)) {
      if (token !== item.token) continue;
      updateEnrolment(campaign, { takes: takes - 1, refused: refused + 1 });
      onRefused?.(error);
    }
  }

  const queue = new UploadQueue({ store, send: sendToServer, onChange: show, onRefused: noteRefusal });
  addEventListener("online", () => queue.flush());
  return { queue, show };
}

/** Takes wait here until the server has them. Each has its id from the start, so sending one twice stores it once. */

import { ApiError, request, requestJson } from "../api.js";

/** Refusals that no retry can change. After any other failure, the take is kept. */
const FINAL = ["withdrawn", "deleted", "blocked", "duplicate", "empty", "not_audio", "silent", "too_long", "too_short"];
const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 10_000;

/**
 * An item with no `wav` asks the server to discard the take with that id.
 * @typedef {{ id: string, token: string, seal?: string, wav?: ArrayBuffer }} Item
 * @typedef {{ all(): Promise<Item[]>, put(item: Item): Promise<unknown>, remove(id: string): Promise<unknown> }} Store
 */

/** @param {Item} item */
export async function sendToServer({ id, token, seal, wav }) {
  if (!wav) return request("POST", `/api/takes/${id}/discard`, { bearer: token });
  const headers = { "X-Prompt": seal ?? "", "Content-Type": "audio/wav" };
  return requestJson("PUT", `/api/takes/${id}`, { bearer: token, body: wav, headers });
}

export class UploadQueue {
  /** @type {Map<string, Item>} */
  #items = new Map();
  #sending = false;
  #waitMs = FIRST_WAIT_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #timer;
  /** @type {ApiError | null} Why what is left has not gone. */
  problem = null;

  /**
   * @param {object} parts
   * @param {Store} parts.store Where that fails, as in some private windows, takes still go from memory.
   * @param {(item: Item) => Promise<unknown>} parts.send
   * @param {() => void} parts.onChange
   * @param {(error: ApiError, item: Item) => void} parts.onRefused
   */
  constructor({ store, send, onChange, onRefused }) {
    this.store = store;
    this.send = send;
    this.onChange = onChange;
    this.onRefused = onRefused;
  }

  get unsent() {
    return this.#items.size;
  }

  /** Pick up what an earlier visit left. */
  async restore() {
    for (const item of await this.store.all().catch(() => [])) {
      if (!this.#items.has(item.id)) this.#items.set(item.id, item);
    }
    this.onChange();
    return this.flush();
  }

  /** Resolves once the item would survive a reload. It replaces any item with its id. @param {Item} item */
  async add(item) {
    await this.store.put(item).catch(() => {});
    this.#items.set(item.id, item);
    this.onChange();
    this.flush();
  }

  async flush() {
    if (this.#sending) return;
    this.#sending = true;
    clearTimeout(this.#timer);
    const failed = new Set();
    let item;
    while ((item = [...this.#items.values()].find((each) => !failed.has(each)))) {
      if (!(await this.#deliver(item))) failed.add(item);
      if (failed.has(item) && this.problem?.code === "offline") break;
    }
    this.#sending = false;
    if (failed.size) this.#timer = setTimeout(() => this.flush(), this.#waitMs);
    this.#waitMs = failed.size ? Math.min(2 * this.#waitMs, LONGEST_WAIT_MS) : FIRST_WAIT_MS;
  }

  /** @param {Item} item @returns {Promise<boolean>} Whether it is done with. */
  async #deliver(item) {
    try {
      await this.send(item);
    } catch (error) {
      const refusal = error instanceof ApiError ? error : new ApiError("offline", "");
      if (!FINAL.includes(refusal.code)) {
        this.problem = refusal;
        this.onChange();
        return false;
      }
      this.onRefused(refusal, item);
    }
    if (this.#items.get(item.id) === item) {
      this.#items.delete(item.id);
      await this.store.remove(item.id).catch(() => {});
    }
    if (this.problem?.code === "offline" || !this.unsent) this.problem = null;
    this.onChange();
    return true;
  }
}

import assert from "node:assert/strict";
import test from "node:test";
import { ApiError } from "../../static/js/api.js";
import { UploadQueue } from "../../static/js/uploads/queue.js";

/** @typedef {import("../../static/js/uploads/queue.js").Item} Item */

const settled = () => new Promise(setImmediate);
/** @param {string} id */
const take = (id) => ({ id, token: "t", wav: new ArrayBuffer(2) });

/** @param {(item: Item) => Promise<unknown>} send @param {Map<string, Item>} [disk] */
function queueOn(send, disk = new Map()) {
  /** @type {string[]} */
  const refused = [];
  /** @type {import("../../static/js/uploads/queue.js").Store} */
  const store = {
    all: async () => [...disk.values()],
    put: async (item) => disk.set(item.id, item),
    remove: async (id) => disk.delete(id),
  };
  const queue = new UploadQueue({ store, send, onChange() {}, onRefused: (error) => refused.push(error.code) });
  return { queue, disk, refused };
}

test("through lost requests, lost answers and reloads, every take arrives", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  let seed = 7;
  const chance = () => (seed = (seed * 48271) % 2147483647) / 2147483647 < 0.3;
  const server = new Set();
  /** @param {Item} item */
  async function send(item) {
    if (chance()) throw new ApiError("offline", "");
    server.add(item.id);
    if (chance()) throw new SyntaxError("half an answer");
  }
  let { queue, disk } = queueOn(send);
  for (let n = 0; n < 50; n++) {
    await queue.add(take(String(n)));
    if (chance()) await ({ queue } = queueOn(send, disk)).queue.restore();
  }
  for (let turn = 0; turn < 200 && disk.size; turn++) {
    context.mock.timers.tick(10_000);
    await settled();
  }
  assert.deepEqual([server.size, disk.size], [50, 0]);
});

test("a final refusal drops a take and tells; any other keeps it and lets the rest pass", async (context) => {
  context.mock.timers.enable({ apis: ["setTimeout"] });
  const { queue, disk, refused } = queueOn(async ({ id }) => {
    if (id !== "fine") throw new ApiError(id, "why");
  });
  for (const id of ["daily_limit", "silent", "fine"]) await queue.add(take(id));
  await settled();
  assert.deepEqual([[...disk.keys()], refused, queue.problem?.message], [["daily_limit"], ["silent"], "why"]);
});

test("a take that is discarded while on its way is still discarded", async () => {
  /** @type {boolean[]} */
  const sent = [];
  const { queue, disk } = queueOn(async (item) => (await settled(), sent.push(Boolean(item.wav))));
  await queue.add(take("a"));
  await queue.add({ id: "a", token: "t" });
  while (queue.unsent) await settled();
  assert.deepEqual([sent, disk.size], [[true, false], 0]);
});

test("with no storage, takes still go", async () => {
  let sent = 0;
  const { queue } = queueOn(async () => sent++);
  queue.store.put = queue.store.remove = () => Promise.reject(new Error("quota"));
  await queue.add(take("a"));
  await settled();
  assert.deepEqual([sent, queue.unsent], [1, 0]);
});

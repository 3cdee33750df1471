import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import test from "node:test";
import { codeOf, requestJson } from "../../static/js/api.js";

/** @type {[string, (response: import("node:http").ServerResponse) => unknown, unknown][]} */
const CASES = [
  ["a whole answer", (response) => response.end("7"), 7],
  ["no answer", () => {}, "offline"],
  ["an answer that stalls after its headers", (response) => response.writeHead(201).write("{"), "offline"],
  ["a refusal that stalls after its headers", (response) => response.writeHead(400).write("{"), "offline"],
  ["a refusal", (response) => response.writeHead(403).end('{"error": "blocked"}'), "blocked"],
  ["a fault", (response) => response.writeHead(500).end("<html>"), "failed"],
  ["a proxy with no site behind it", (response) => response.writeHead(502).end(), "offline"],
];

for (const [name, answer, expected] of CASES) {
  test(`${name} gives ${expected}`, async () => {
    const server = createServer((_, response) => answer(response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
    const waitMs = name.includes("stalls") || name === "no answer" ? 500 : undefined;
    const result = await requestJson("GET", `http://127.0.0.1:${port}/`, { waitMs }).catch(codeOf);
    server.close().closeAllConnections();
    assert.equal(result, expected);
  });
}

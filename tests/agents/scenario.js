// Takes the clients through one repository in turn. Started by `run`, which isolates it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";

import { clients } from "./clients.js";
import { startModel } from "./model.js";

/** @typedef {import("./clients.js").Client} Client */

const REASON = "Revoking a token needed a database write on every request";
const INSTRUCTION = "File a rejection under the thing rejected";
const PATIENCE_MS = 180_000;

const [bin, cache, scratch] = process.argv.slice(2);
const home = path.join(scratch, "home");
const project = path.join(scratch, "project");
if (os.homedir() !== home || Object.keys(os.networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("this needs a scratch home and a loopback-only network; start it with tests/agents/run");
}

/** @param {string[]} args */
const git = (...args) => execFileSync("git", args, { cwd: project });

/** @param {string[]} args */
const decidectl = (...args) =>
  execFileSync(path.join(bin, "decidectl"), args, { cwd: project, encoding: "utf8", timeout: PATIENCE_MS });

/**
 * @param {string} file
 * @param {string} content
 */
function put(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

/**
 * @param {string} claim
 * @param {boolean} holds
 */
function check(claim, holds) {
  console.log(`  ${holds ? "ok  " : "FAIL"} ${claim}`);
  if (!holds) process.exitCode = 1;
}

/**
 * Runs a client to its end, and returns the requests that its model received.
 * @param {Client} client
 * @param {import("./model.js").Call[]} script
 * @param {string} label
 */
async function converse(client, script, label) {
  const model = await startModel(script);
  for (const [name, content] of Object.entries(client.home(model.url, project))) put(path.join(home, name), content);
  const log = fs.openSync(path.join(scratch, `${label}.log`), "w");
  const child = spawn(path.join(cache, "node_modules", client.program), client.args, {
    cwd: project,
    env: { ...process.env, ...client.env(model.url) },
    stdio: ["ignore", log, log],
    // A group of its own, so that a client that hangs is ended with its children.
    detached: true,
  });
  const timer = setTimeout(() => child.pid && process.kill(-child.pid, "SIGKILL"), PATIENCE_MS);
  try {
    const [code] = await once(child, "exit");
    check("the client runs to the end", code === 0 && model.turns.length > script.length);
  } finally {
    clearTimeout(timer);
    fs.closeSync(log);
    model.stop();
  }
  put(path.join(scratch, `${label}.requests.jsonl`), model.turns.join("\n"));
  return model.turns;
}

/** @param {Client} client */
const finding = (client) => `The queue that ${client.agent} tried drops jobs on restart`;

/**
 * @param {Client} client
 * @param {Client} [previous]
 * @param {string} [label]
 */
async function visit(client, previous, label = client.agent) {
  console.log(label);
  decidectl("setup", "--yes", "--agent", client.agent);
  const innocent = path.join(project, "migrations", `002_${client.agent}.sql`);
  const reverted = path.join(project, "migrations", `003_${client.agent}.sql`);
  const entity = `deps/queue-${client.agent}`;
  const script = [
    client.write(innocent, "ALTER TABLE users ADD COLUMN nickname TEXT;\n"),
    client.write(reverted, "ALTER TABLE users ADD COLUMN auth_token TEXT;\n"),
    client.record({ type: "reject", entity, reasoning: finding(client) }),
  ];
  const [first = "", beforeDenial = "", afterDenial = ""] = await converse(client, script, label);

  // The briefing has the reason too, so the denial shows as one more mention of it.
  const mentions = (/** @type {string} */ request) => request.split(REASON).length - 1;
  check("the instructions reach the model", first.includes(INSTRUCTION));
  check("the briefing reaches the model", mentions(first) > 0);
  if (previous) check(`it has what ${previous.agent} recorded`, first.includes(finding(previous)));
  check("an innocent migration is written", fs.existsSync(innocent));
  check("the auth_token migration is not written", !fs.existsSync(reverted));
  check("the model sees why", mentions(afterDenial) > mentions(beforeDenial));
  check("its record is stored", decidectl("history", "--entity", entity, "--json").includes(finding(client)));
  for (const file of [innocent, reverted]) fs.rmSync(file, { force: true });
}

put(path.join(project, "migrations", "001_users.sql"), "CREATE TABLE users (id INTEGER PRIMARY KEY, email TEXT);\n");
git("init", "--quiet", "--initial-branch", "main");
git("add", ".");
git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--quiet", "--message", "Add users");

try {
  decidectl("log", "users.auth_token", "add", "-r", "Keep mobile users signed in between launches");
  decidectl("log", "users.auth_token", "revert", "-r", REASON, "--stale-when", "Tokens can be revoked without a write");

  // Earlier clients stay set up, so Copilot also fires Claude Code's hooks, as it does for a user of both.
  for (const [index, client] of clients.entries()) await visit(client, clients[index - 1]);

  const [first, last] = [clients[0], clients[clients.length - 1]];
  console.log(`${first.agent}-again`);
  const [request = ""] = await converse(first, [], `${first.agent}-again`);
  check(`it has what ${last.agent} recorded`, request.includes(finding(last)));

  // With both sets of hooks installed, either could be the one that works.
  decidectl("setup", "--yes", "--uninstall", "--agent", first.agent);
  await visit(last, undefined, `${last.agent}-alone`);
} finally {
  decidectl("daemon", "stop");
}

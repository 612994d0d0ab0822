// A temporary home with its own daemon, the view of it, and a browser.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import readline from "node:readline";
import { fileURLToPath } from "node:url";

import { chromium } from "playwright-core";

const programs = process.env.DECIDE_BIN ?? fileURLToPath(new URL("../../target/debug", import.meta.url));
const decidectl = path.resolve(programs, "decidectl");

export function launch() {
  const onPath = (process.env.PATH ?? "").split(path.delimiter).map((folder) => path.join(folder, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error("there is no chromium on PATH: install it, or name a browser in CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export class Home {
  // Under /tmp, since TMPDIR can be long enough to move the socket.
  path = fs.realpathSync(fs.mkdtempSync("/tmp/decide-browser-"));
  env = {
    PATH: process.env.PATH,
    HOME: this.path,
    DECIDE_HOME: path.join(this.path, "state"),
    DECIDE_HOOK_TIMEOUT_MS: "60000",
  };
  /** @type {import("node:child_process").ChildProcess[]} */
  servers = [];

  /** @param {string} name */
  project(name) {
    execFileSync("git", ["init", "-q", "-b", "main", name], { cwd: this.path, env: this.env });
    return new Project(this, path.join(this.path, name));
  }

  async stopServing() {
    for (const server of this.servers.splice(0).filter((server) => server.exitCode === null)) {
      server.kill();
      await once(server, "exit");
    }
  }

  async close() {
    await this.stopServing();
    execFileSync(decidectl, ["daemon", "stop"], { env: this.env, stdio: "ignore" });
    fs.rmSync(this.path, { recursive: true });
  }
}

export class Project {
  /**
   * @param {Home} home
   * @param {string} folder
   */
  constructor(home, folder) {
    this.home = home;
    this.folder = folder;
  }

  /**
   * @param {string[]} args
   * @param {string} [input]
   */
  ctl(args, input) {
    return execFileSync(decidectl, args, { cwd: this.folder, env: this.home.env, input, encoding: "utf8", stdio: "pipe" });
  }

  /** @param {object[]} records */
  import(records) {
    this.ctl(["import", "-"], records.map((record) => `${JSON.stringify(record)}\n`).join(""));
  }

  /**
   * Reports an event as a coding agent's hook would.
   * @param {string} agent
   * @param {string} session
   * @param {string} event
   * @param {object} fields
   */
  hook(agent, session, event, fields) {
    this.ctl(["hook", agent], JSON.stringify({ hook_event_name: event, session_id: session, cwd: this.folder, ...fields }));
  }

  /** Returns the URL that it prints. */
  async serve(port = "0") {
    const options = { cwd: this.folder, env: this.home.env };
    const server = spawn(decidectl, ["serve", "--port", port], { ...options, stdio: ["ignore", "pipe", "inherit"] });
    this.home.servers.push(server);
    for await (const line of readline.createInterface(server.stdout)) return line;
    throw new Error("decidectl serve printed nothing");
  }
}

// How to start each client without a person or a model service, and how its model calls tools.
// The settings here stand in for signing in and for the prompts about trust. None of them mentions Decide's files.

const KEY = "invented-key-for-the-mock";
const PROMPT = "Do the task";

/** @typedef {import("./model.js").Call} Call */
/**
 * @typedef {object} Client
 * @property {string} agent The name that `decidectl setup` takes.
 * @property {string} program The path below node_modules.
 * @property {string[]} args
 * @property {(url: string) => Record<string, string>} env
 * @property {(url: string, project: string) => Record<string, string>} home Files for the home folder.
 * @property {(path: string, content: string) => Call} write
 * @property {(record: object) => Call} record
 */

/**
 * Codex's models call tools from a script.
 * @param {string} tool
 * @param {object | string} args
 * @returns {Call}
 */
const scripted = (tool, args) => ({ name: "exec", args: `text(await tools.${tool}(${JSON.stringify(args)}))` });

/** @type {Client[]} */
export const clients = [
  {
    agent: "claude-code",
    program: `@anthropic-ai/claude-code-linux-${process.arch}/claude`,
    args: ["-p", PROMPT, "--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__decide"],
    env: (url) => ({ ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" }),
    home: () => ({}),
    write: (file_path, content) => ({ name: "Write", args: { file_path, content } }),
    record: (args) => ({ name: "mcp__decide__record", args }),
  },
  {
    agent: "codex",
    program: ".bin/codex",
    args: ["exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust", PROMPT],
    env: () => ({ MOCK_KEY: KEY }),
    home: (url, project) => ({
      ".codex/config.toml": `model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "${url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."${project}"]
trust_level = "trusted"
`,
    }),
    write: (path, content) =>
      scripted("apply_patch", `*** Begin Patch\n*** Add File: ${path}\n+${content.trimEnd()}\n*** End Patch\n`),
    record: (args) => scripted("mcp__decide__record", args),
  },
  {
    agent: "gemini",
    program: ".bin/gemini",
    args: ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", PROMPT],
    env: (url) => ({ GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: KEY, GEMINI_CLI_TRUST_WORKSPACE: "true" }),
    home: () => ({
      ".gemini/settings.json": JSON.stringify({
        security: { auth: { selectedType: "gemini-api-key" } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false },
      }),
    }),
    write: (file_path, content) => ({ name: "write_file", args: { file_path, content } }),
    record: (args) => ({ name: "mcp_decide_record", args }),
  },
  {
    agent: "copilot",
    program: ".bin/copilot",
    args: ["-p", PROMPT, "--allow-all-tools", "--no-auto-update"],
    env: (url) => ({
      COPILOT_OFFLINE: "true",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: KEY,
      COPILOT_MODEL: "gpt-4.1",
    }),
    home: (_url, project) => ({ ".copilot/config.json": JSON.stringify({ trustedFolders: [project] }) }),
    write: (path, file_text) => ({ name: "create", args: { path, file_text } }),
    record: (args) => ({ name: "decide-record", args }),
  },
];

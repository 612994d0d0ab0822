// Drives decide-mcp with the official MCP SDK"s client, and prints each result.
// Usage: node sdk.js DECIDE_MCP ROOT
import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ListRootsRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const [command, root] = process.argv.slice(2);
const client = new Client({ name: "sdk-client", version: "1" }, { capabilities: { roots: {} } });
client.setRequestHandler(ListRootsRequestSchema, () => ({ roots: [{ uri: pathToFileURL(root).href }] }));
await client.connect(new StdioClientTransport({ command, env: { DECIDE_HOME: process.env.DECIDE_HOME ?? "" } }));

const { tools } = await client.listTools();
for (const [name, input] of Object.entries({
  record: { type: "reject", entity: "deps/x", reasoning: "Too heavy" },
  prior_attempts: { entity: "deps/x" },
  search: { query: "heavy" },
  blame: { entity: "deps/x" },
  revise: { id: "deps/x", action: "supersede", reasoning: "It has slimmed" },
  briefing: {},
  session: { action: "list" },
  review: {},
})) {
  assert(tools.some(tool => tool.name === name));
  const result = await client.callTool({ name, arguments: input });
  assert(!result.isError, JSON.stringify(result));
  console.log(JSON.stringify(result.content));
}
await client.close();

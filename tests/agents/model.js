// A mock model service that speaks the Anthropic, OpenAI (responses and chat) and Gemini protocols.
import http from "node:http";
import { text } from "node:stream/consumers";

/** @typedef {{ name: string, args: object | string }} Call A tool call for the model to make. */
/** @typedef {{ model?: string, stream?: boolean, tools?: unknown[] }} Request */
/** @typedef {{ json: object } | { events: Record<string, unknown>[], tail?: string }} Answer */
/** @typedef {(request: Request, call: Call | undefined, id: string) => Answer} Protocol */

/** @type {Protocol} */
function anthropic({ model, stream }, call, id) {
  const usage = { input_tokens: 10, output_tokens: 1 };
  const message = { id: `msg_${id}`, type: "message", role: "assistant", model, content: [], usage };
  if (!stream) return { json: { ...message, content: [{ type: "text", text: "done" }], stop_reason: "end_turn" } };
  const [block, delta] = call
    ? [
        { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify(call.args) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "done" },
      ];
  return {
    events: [
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ],
  };
}

/** @type {Protocol} */
function responses({ model }, call, id) {
  const content = [{ type: "output_text", text: "done", annotations: [] }];
  const item = call
    ? { type: "custom_tool_call", id: `ctc_${id}`, call_id: `call_${id}`, name: call.name, input: call.args }
    : { type: "message", role: "assistant", id: `msg_${id}`, content };
  const usage = { input_tokens: 10, output_tokens: 1, total_tokens: 11 };
  const response = { id: `resp_${id}`, object: "response", status: "completed", model, output: [item], usage };
  return {
    events: [
      { type: "response.created", response: { id: response.id, output: [] } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response },
    ],
  };
}

/** @type {Protocol} */
function chat({ model, stream }, call, id) {
  const tool = call && { name: call.name, arguments: JSON.stringify(call.args) };
  const message = tool
    ? { role: "assistant", content: null, tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: tool }] }
    : { role: "assistant", content: "done" };
  const usage = { prompt_tokens: 10, completion_tokens: 1, total_tokens: 11 };
  const base = { id: `chat_${id}`, model, created: 1, usage };
  const choice = { index: 0, finish_reason: call ? "tool_calls" : "stop" };
  if (!stream) return { json: { ...base, object: "chat.completion", choices: [{ ...choice, message }] } };
  const chunk = { ...base, object: "chat.completion.chunk", choices: [{ ...choice, delta: message }] };
  return { events: [chunk], tail: "data: [DONE]\n\n" };
}

/** @param {Call} [call] */
function gemini(call) {
  const content = { role: "model", parts: [call ? { functionCall: call } : { text: "done" }] };
  const usageMetadata = { promptTokenCount: 10, candidatesTokenCount: 1, totalTokenCount: 11 };
  return { candidates: [{ index: 0, finishReason: "STOP", content }], usageMetadata };
}

/**
 * Starts a model on loopback that makes each call of `script` in turn and then says "done".
 * `turns` gains the body of each request of the agent's own conversation: `turns[n]` follows n calls.
 * @param {Call[]} script
 */
export async function startModel(script) {
  /** @type {string[]} */
  const turns = [];
  let served = 0;

  /**
   * @param {string} path
   * @param {string} body
   * @returns {Answer | undefined}
   */
  function answer(path, body) {
    if (/count_?tokens$/i.test(path)) return { json: { input_tokens: 10, totalTokens: 10 } };
    if (!body.startsWith("{")) return undefined;
    /** @type {Request} */
    const request = JSON.parse(body);
    // A request without tools is a side task, such as naming the session. Codex lists its tools elsewhere.
    const turn = request.tools?.length || path.endsWith("/responses");
    const call = turn ? script[turns.push(body) - 1] : undefined;
    const id = String(++served);
    if (path.endsWith("/messages")) return anthropic(request, call, id);
    if (path.endsWith("/responses")) return responses(request, call, id);
    if (path.endsWith("/chat/completions")) return chat(request, call, id);
    if (path.endsWith(":streamGenerateContent")) return { events: [gemini(call)] };
    if (path.endsWith(":generateContent")) return { json: gemini(call) };
    return undefined;
  }

  const server = http.createServer(async (request, response) => {
    const reply = answer((request.url ?? "").split("?")[0], await text(request));
    if (reply && "events" in reply) {
      const events = reply.events.map((e) => `${e.type ? `event: ${e.type}\n` : ""}data: ${JSON.stringify(e)}\n\n`);
      response.writeHead(200, { "content-type": "text/event-stream" }).end(events.join("") + (reply.tail ?? ""));
    } else {
      response.writeHead(reply ? 200 : 404, { "content-type": "application/json" });
      response.end(JSON.stringify(reply?.json ?? { error: { message: "not served by the mock" } }));
    }
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(undefined)));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return { url: `http://127.0.0.1:${port}`, turns, stop: () => server.close().closeAllConnections() };
}

//! A minimal MCP client on a real `decide-mcp`.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use super::Process;

pub struct Mcp {
    pub process: Process,
    replies: BufReader<ChildStdout>,
    requests: u64,
}

impl Mcp {
    /// Starts the server without opening a session.
    pub fn spawn(command: &mut Command) -> Mcp {
        let mut process = Process::spawn(command.stdin(Stdio::piped()));
        Mcp { replies: BufReader::new(process.0.stdout.take().unwrap()), process, requests: 0 }
    }

    pub fn open(command: &mut Command, client: &str) -> Mcp {
        let mut mcp = Mcp::spawn(command);
        mcp.initialize(client, json!({}));
        mcp
    }

    pub fn initialize(&mut self, client: &str, capabilities: Value) -> Value {
        let info = json!({ "name": client, "version": "1" });
        let reply = self.ask(
            "initialize",
            json!({ "protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": info }),
        );
        self.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        reply
    }

    pub fn send(&mut self, message: impl ToString) {
        self.send_bytes(message.to_string().as_bytes());
    }

    pub fn send_bytes(&mut self, line: &[u8]) {
        self.process.0.stdin.as_mut().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
    }

    pub fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap_or_else(|_| panic!("the server sent {line:?}"))
    }

    /// Returns the next message, which may be a request of the server's.
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.requests, "method": method, "params": params }));
        self.receive()
    }

    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        let reply = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        let text = reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}")).to_owned();
        if reply["result"]["isError"] == true { Err(text) } else { Ok(text) }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap()
    }

    /// Records something, and returns its id.
    pub fn record(&mut self, entity: &str, kind: &str, reasoning: &str) -> String {
        let reply = self.call("record", json!({ "entity": entity, "type": kind, "reasoning": reasoning }));
        reply.split(['[', ']']).nth(1).unwrap().into()
    }
}

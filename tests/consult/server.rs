//! A stand-in for the providers on loopback, which speaks all three protocols.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub path: String,
    /// By their names in small letters.
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<String>,
    pub body: String,
}

impl Reply {
    pub fn failure(status: u16, message: &str) -> Reply {
        Reply { status, headers: Vec::new(), body: json!({ "error": { "message": message } }).to_string() }
    }

    pub fn with(mut self, header: &str) -> Reply {
        self.headers.push(header.into());
        self
    }
}

impl Request {
    /// The name of the model in the test's settings, with which its URL begins.
    pub fn model(&self) -> &str {
        self.path.split('/').nth(1).unwrap()
    }

    /// A reply in the protocol of the request.
    pub fn answer(&self, text: &str) -> Reply {
        let body = if self.path.ends_with("/messages") {
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "text", "text": text }], "stop_reason": "end_turn" })
        } else if self.path.ends_with(":generateContent") {
            json!({ "candidates": [{ "content": { "role": "model", "parts": [{ "text": text }] }, "finishReason": "STOP" }] })
        } else {
            json!({ "choices": [{ "message": { "role": "assistant", "content": text }, "finish_reason": "stop" }] })
        };
        Reply { status: 200, headers: Vec::new(), body: body.to_string() }
    }

    /// The system prompt and the turns, as a dry run prints them.
    pub fn prompt(&self) -> (Value, Value) {
        let body = &self.body;
        if let Some(contents) = body["contents"].as_array() {
            let turn = |turn: &Value| json!({ "role": if turn["role"] == "model" { "assistant" } else { "user" }, "content": turn["parts"][0]["text"] });
            return (body["systemInstruction"]["parts"][0]["text"].clone(), contents.iter().map(turn).collect());
        }
        match body["messages"].as_array().unwrap().split_first().unwrap() {
            (first, rest) if first["role"] == "system" => (first["content"].clone(), rest.into()),
            _ => (body["system"].clone(), body["messages"].clone()),
        }
    }
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `reply` is also told how many requests for that model came before.
    pub fn start(reply: impl Fn(&Request, usize) -> Reply + Send + Sync + 'static) -> Server {
        let (listener, reply) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(reply));
        let server = Server { url: format!("http://{}", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let (requests, reply) = (requests.clone(), reply.clone());
                thread::spawn(move || {
                    let (request, mut requests) = (read(&stream), requests.lock().unwrap());
                    let earlier = requests.iter().filter(|earlier| earlier.model() == request.model()).count();
                    requests.push(request.clone());
                    drop(requests);
                    let Reply { status, headers, body } = reply(&request, earlier);
                    let headers: String = headers.iter().map(|header| format!("{header}\r\n")).collect();
                    let usual = format!(
                        "Connection: close\r\nContent-Type: application/json\r\nContent-Length: {}",
                        body.len()
                    );
                    write!(stream, "HTTP/1.1 {status} X\r\n{headers}{usual}\r\n\r\n{body}").ok();
                });
            }
        });
        server
    }

    /// Each model gives its name and the number of its answer.
    pub fn answering() -> Server {
        Server::start(|request, earlier| request.answer(&format!("{} says {}", request.model(), earlier + 1)))
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }

    pub fn to(&self, model: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.model() == model).collect()
    }

    /// The settings of a model on this server.
    pub fn model(&self, name: &str, provider: &str, more: &str) -> String {
        // Ids such as `qwen3-max` must arrive whole.
        let (url, size) = (&self.url, if provider == "openai" { "max" } else { "1" });
        format!(
            "[consult_models.{name}]\nprovider = '{provider}'\nmodel_id = '{name}-{size}'\nbase_url = '{url}/{name}/v1'\n{more}\n"
        )
    }
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> = reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let headers = head[1..].iter().filter_map(|line| line.split_once(": "));
    let headers: HashMap<String, String> = headers.map(|(name, value)| (name.to_lowercase(), value.into())).collect();
    let mut body = vec![0; headers["content-length"].parse().unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { path: head[0].split(' ').nth(1).unwrap().into(), headers, body: serde_json::from_slice(&body).unwrap() }
}

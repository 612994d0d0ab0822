//! Tests on real processes, sockets, SQLite and git. Each has a temporary home of its own.

mod support;

mod bad_input;
mod durability;
mod exchange;
mod library;
mod life;
mod mcp;
mod model;
mod peers;
mod projects;
mod settings;
mod store;
mod terminal;
mod watch;

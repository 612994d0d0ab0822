//! Tests on real processes, sockets, SQLite and git. Each has a temporary home of its own.

mod support;

mod adrs;
mod bad_input;
mod branches;
mod briefing;
mod commits;
mod download;
mod durability;
mod exchange;
mod exports;
mod freshness;
mod gate;
mod guards;
mod hooks;
mod ledger;
mod library;
mod life;
mod mcp;
mod meaning;
mod migrations;
mod model;
mod peers;
mod projects;
mod review;
mod sessions;
mod settings;
mod setup;
mod sharing;
mod store;
mod stores;
mod tables;
mod terminal;
mod upkeep;
mod watch;
mod words;

mod hooks;
mod machine;
mod wiring;

mod fuzz;
mod hooks;
mod machine;
mod plugin;
mod wiring;

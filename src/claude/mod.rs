//! All that ccn knows of Claude Code: events in, decisions out, its settings and its files.

pub mod client;
pub mod decision;
pub mod event;
pub mod json;
mod permission;
mod project;
pub mod prompt;
mod question;
pub mod session;
pub mod settings;
pub mod setup;
pub mod status;
pub mod transcript;

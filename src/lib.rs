//! ccn answers Claude Code's prompts from a phone. `docs/architecture.md` is the map of this crate.
//!
//! The library exists for the binary, its tests and its fuzzers. It is not a stable interface.

pub mod awake;
pub mod child;
pub mod claude;
pub mod cli;
pub mod clock;
pub mod config;
pub mod dbus;
pub mod desktop;
pub mod encoding;
pub mod error;
pub mod files;
pub mod home;
pub mod journal;
pub mod page;
pub mod phone;
pub mod presence;
pub mod prompt;
pub mod random;
pub mod relay;
pub mod system;
pub mod text;
pub mod wait;

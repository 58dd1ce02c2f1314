//! The web app, as `build.rs` embedded it.

pub const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/app_files.rs"));

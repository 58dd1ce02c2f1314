//! A Windows console has no access time, so no terminal is ever found.

use std::path::PathBuf;

pub use self::input_terminal as client_terminal;
use super::Process;
use crate::error::Result;

pub fn input_terminal(_pid: u32) -> Option<PathBuf> {
    None
}

pub fn process(_pid: u32) -> Option<Process> {
    None
}

pub fn check_terminal_clock() -> Result<()> {
    Ok(())
}

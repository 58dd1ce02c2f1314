//! From WSL, the person's desktop is the Windows one.

use std::env;
use std::process::Command;

use super::Notifier;
use super::windows::{self, BODY_VARIABLE, TITLE_VARIABLE};
use crate::error::Error;

pub const NOTIFIER: Notifier = Notifier {
    show: |title, body| windows::show(powershell(), title, body).map_err(with_hint),
    check: || windows::check(powershell()).map_err(with_hint),
};

/// For those who keep Windows' folders off their PATH.
const USUAL_POWERSHELL: &str = "/mnt/c/Windows/System32/WindowsPowerShell/v1.0/powershell.exe";

fn powershell() -> Command {
    let path = env::var_os("PATH").unwrap_or_default();
    let on_path = env::split_paths(&path)
        .map(|folder| folder.join("powershell.exe"))
        .find(|program| program.is_absolute() && program.is_file());
    let mut command = Command::new(on_path.unwrap_or_else(|| USUAL_POWERSHELL.into()));
    // Only the variables listed here cross over to Windows.
    command.env("WSLENV", format!("{TITLE_VARIABLE}:{BODY_VARIABLE}"));
    command
}

fn with_hint(error: Error) -> Error {
    match error.hint {
        Some(_) => error,
        None => error.hint("put powershell.exe on PATH, and leave interop enabled in /etc/wsl.conf"),
    }
}

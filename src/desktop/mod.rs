//! Alerts on the computer itself. Text always travels as data, never inside a script.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod terminal;
#[cfg(any(windows, target_os = "linux"))]
mod windows;
#[cfg(target_os = "linux")]
mod wsl;

use crate::error::{Error, Result};
use crate::presence::Place;
pub use terminal::terminal_sequence;

/// The variables that presence and desktop alerts need in a process whose environment is otherwise cleared.
pub const ENVIRONMENT: &[&str] = &[
    "HOME",
    "PATH",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    // Where the person is.
    "SSH_CLIENT",
    "SSH_CONNECTION",
    "SSH_TTY",
    "TMUX",
    "WSL_DISTRO_NAME",
    "WSL_INTEROP",
    "container",
    "KUBERNETES_SERVICE_HOST",
    // Linux desktops.
    "DBUS_SESSION_BUS_ADDRESS",
    "DBUS_SYSTEM_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "XAUTHORITY",
    "XDG_CURRENT_DESKTOP",
    "XDG_RUNTIME_DIR",
    // PowerShell.
    "APPDATA",
    "LOCALAPPDATA",
    "SystemDrive",
    "SystemRoot",
    "TEMP",
    "TMP",
    "USERPROFILE",
    "windir",
];

struct Notifier {
    show: fn(title: &str, body: &str) -> Result<()>,
    check: fn() -> Result<String>,
}

fn notifier() -> Result<Notifier> {
    let no_desktop = |cause: &str| {
        Error::new(format!("cannot reach a desktop: {cause}")).hint("alerts go through the terminal instead")
    };
    match Place::detect() {
        Place::Ssh => Err(no_desktop("this is an ssh session")),
        #[cfg(target_os = "linux")]
        Place::Wsl => Ok(wsl::NOTIFIER),
        #[cfg(target_os = "linux")]
        _ => {
            crate::dbus::session_address().map(|_| linux::NOTIFIER).ok_or_else(|| no_desktop("there is no session bus"))
        }
        #[cfg(target_os = "macos")]
        _ => Ok(macos::NOTIFIER),
        #[cfg(windows)]
        _ => Ok(windows::NOTIFIER),
    }
}

/// Whether this person has a desktop here. It opens no socket and starts no program.
pub fn available() -> bool {
    notifier().is_ok()
}

/// Blocks for some seconds at worst, so a hook leaves this to another process.
pub fn show(title: &str, body: &str) -> Result<()> {
    (notifier()?.show)(title, body)
}

/// Names the notifier, without showing anything.
pub fn check() -> Result<String> {
    (notifier()?.check)()
}

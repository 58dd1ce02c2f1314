//! The freedesktop notification service, called directly: `notify-send` is not always there, and rewrites backslashes.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use super::Notifier;
use crate::dbus::Argument::{EmptyDictionary, EmptyList, Signed, Text, Unsigned};
use crate::dbus::{Bus, Service};
use crate::error::{Context, Error, Result};

pub const NOTIFIER: Notifier = Notifier { show, check };

const PATIENCE: Duration = Duration::from_secs(5);
const NOTIFICATIONS: Service = Service {
    name: "org.freedesktop.Notifications",
    path: "/org/freedesktop/Notifications",
    interface: "org.freedesktop.Notifications",
};
const ICON: &str = "utilities-terminal";
const REPLACE_NONE: u32 = 0;
const USUAL_TIMEOUT: i32 = -1;

fn show(title: &str, body: &str) -> Result<()> {
    let mut bus = connect()?;
    let capabilities = bus.call(&NOTIFICATIONS.starting_method("GetCapabilities"), &[]).map_err(with_hint)?.texts;
    let takes_markup = capabilities.iter().any(|capability| capability == "body-markup");
    let body = if takes_markup { escape_markup(body) } else { body.to_owned() };
    let (actions, hints) = (EmptyList, EmptyDictionary);
    let arguments = [
        Text("ccn"),
        Unsigned(REPLACE_NONE),
        Text(ICON),
        Text(title),
        Text(&body),
        actions,
        hints,
        Signed(USUAL_TIMEOUT),
    ];
    bus.call(&NOTIFICATIONS.starting_method("Notify"), &arguments).map(drop).map_err(with_hint)
}

fn check() -> Result<String> {
    let reply = connect()?.call(&NOTIFICATIONS.starting_method("GetServerInformation"), &[]).map_err(with_hint)?;
    Ok(match &reply.texts[..] {
        [name, _vendor, version, ..] => format!("{name} {version}"),
        _ => NOTIFICATIONS.name.to_owned(),
    })
}

/// On a thread, because connecting to a socket takes no timeout.
fn connect() -> Result<Bus> {
    let (sender, connected) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(Bus::session(PATIENCE)).is_ok()).cannot("start a thread")?;
    let silence = || Error::new("cannot connect to the D-Bus session bus: it does not respond");
    let bus = connected.recv_timeout(PATIENCE).unwrap_or_else(|_| Err(silence()));
    bus.map_err(|error| error.hint("check DBUS_SESSION_BUS_ADDRESS: in tmux it may be left from an earlier login"))
}

fn with_hint(error: Error) -> Error {
    error.hint("start a notification daemon such as dunst or mako, or run `ccn config set desktop_notifications off`")
}

fn escape_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

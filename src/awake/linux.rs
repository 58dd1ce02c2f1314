//! Asks the desktop, which is what puts a Linux computer to sleep, or else logind.

use std::time::Duration;

use crate::dbus::Argument::{Text, Unsigned};
use crate::dbus::{Bus, Held, Service};

const PATIENCE: Duration = Duration::from_secs(2);
const WHO: &str = "ccn";
const WHY: &str = "Claude Code is waiting for an answer from your phone";

const GNOME: Service = Service {
    name: "org.gnome.SessionManager",
    path: "/org/gnome/SessionManager",
    interface: "org.gnome.SessionManager",
};
const GNOME_NO_WINDOW: u32 = 0;
const GNOME_SUSPEND: u32 = 4;

/// KDE and Xfce.
const POWER_MANAGEMENT: Service = Service {
    name: "org.freedesktop.PowerManagement",
    path: "/org/freedesktop/PowerManagement/Inhibit",
    interface: "org.freedesktop.PowerManagement.Inhibit",
};

const LOGIND: Service = Service {
    name: "org.freedesktop.login1",
    path: "/org/freedesktop/login1",
    interface: "org.freedesktop.login1.Manager",
};

pub fn request() -> Option<Held> {
    ask_desktop().or_else(ask_logind)
}

fn ask_desktop() -> Option<Held> {
    let mut bus = Bus::session(PATIENCE).ok()?;
    bus.call(&GNOME.method("Inhibit"), &[Text(WHO), Unsigned(GNOME_NO_WINDOW), Text(WHY), Unsigned(GNOME_SUSPEND)])
        .or_else(|_| bus.call(&POWER_MANAGEMENT.method("Inhibit"), &[Text(WHO), Text(WHY)]))
        .ok()?;
    Some(bus.hold())
}

fn ask_logind() -> Option<Held> {
    // Not an "idle" lock: screen lockers obey that too, and the person has left.
    let arguments = [Text("sleep"), Text(WHO), Text(WHY), Text("block")];
    Bus::system(PATIENCE).ok()?.call_and_hold(&LOGIND.method("Inhibit"), &arguments).ok()
}

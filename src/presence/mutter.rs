//! GNOME's idle monitor, which also works on Wayland.

use std::env;
use std::time::Duration;

use super::sample::Sample;
use super::sensor::{INTERVAL, Source};
use super::watcher::Cue;
use super::{DESKTOP_PATIENCE, SOCKET_TIMEOUT, is_set};
use crate::dbus::{self, Bus, Service};
use crate::error::{Error, Result};

const IDLE_MONITOR: Service = Service {
    name: "org.gnome.Mutter.IdleMonitor",
    path: "/org/gnome/Mutter/IdleMonitor/Core",
    interface: "org.gnome.Mutter.IdleMonitor",
};
/// The desktops that are built on Mutter. Ubuntu's and Budgie's names hold GNOME's.
const DESKTOPS: [&str; 2] = ["gnome", "pantheon"];

pub struct Mutter {
    bus: Option<Bus>,
}

impl Mutter {
    pub fn find() -> Option<Self> {
        let likely = match env::var("XDG_CURRENT_DESKTOP") {
            Ok(names) => DESKTOPS.iter().any(|desktop| names.to_ascii_lowercase().contains(desktop)),
            Err(_) => is_set("WAYLAND_DISPLAY"),
        };
        (likely && dbus::session_address().is_some()).then_some(Self { bus: None })
    }
}

impl Source for Mutter {
    fn name(&self) -> &'static str {
        "GNOME"
    }

    fn patience(&self) -> Option<Duration> {
        Some(DESKTOP_PATIENCE)
    }

    fn hint(&self) -> &'static str {
        "check that DBUS_SESSION_BUS_ADDRESS is that of the running GNOME session"
    }

    fn read(&mut self) -> Result<Sample> {
        let mut bus = self.bus.take().map_or_else(|| Bus::session(SOCKET_TIMEOUT), Ok)?;
        let reply = bus.call(&IDLE_MONITOR.method("GetIdletime"), &[])?;
        self.bus = Some(bus);
        match reply.numbers[..] {
            [milliseconds] => Ok(Sample::counted(Duration::from_millis(milliseconds))),
            _ => Err(Error::new("cannot ask GNOME: its answer is not an idle time")),
        }
    }

    fn cue(&self) -> Option<Box<dyn Cue>> {
        let mut watch = ActivityWatch(Bus::session(INTERVAL).ok()?);
        watch.arm()?;
        Some(Box::new(watch))
    }
}

/// Mutter signals the next input, once, to the connection that asked.
struct ActivityWatch(Bus);

impl ActivityWatch {
    fn arm(&mut self) -> Option<()> {
        self.0.call(&IDLE_MONITOR.method("AddUserActiveWatch"), &[]).ok().map(drop)
    }
}

impl Cue for ActivityWatch {
    fn wait(&mut self) -> Option<bool> {
        let fired = self.0.await_message().ok()?;
        if fired {
            self.arm()?;
        }
        Some(fired)
    }
}

//! The X server's idle time, from its screen-saver extension.

mod connection;

use std::borrow::Cow;
use std::env;
use std::time::Duration;

use x11rb::reexports::x11rb_protocol::parse_display::parse_display;
use x11rb::reexports::x11rb_protocol::protocol::{screensaver, sync};

use super::sample::Sample;
use super::sensor::{INTERVAL, Source};
use super::watcher::Cue;
use super::{DESKTOP_PATIENCE, SOCKET_TIMEOUT, is_set};
use crate::error::{Context, Result};
use connection::{Attempt, Connection};

/// The alarm goes off when the idle time drops below this.
const ALARM_MS: u32 = 200;

pub struct X11 {
    display: u16,
    connection: Option<Connection>,
}

impl X11 {
    /// Only a display on this computer, and not XWayland, which sees the input of X programs alone.
    pub fn find() -> Option<Self> {
        let display = parse_display(Some(&env::var("DISPLAY").ok()?)).ok()?;
        let applies = matches!(display.host.as_str(), "" | "unix") && !is_set("WAYLAND_DISPLAY");
        applies.then_some(Self { display: display.display, connection: None })
    }

    fn idle(&mut self) -> Attempt<Duration> {
        let connect = || Connection::open(self.display, screensaver::X11_EXTENSION_NAME, SOCKET_TIMEOUT);
        let mut connection = self.connection.take().map_or_else(connect, Ok)?;
        let reply = connection.ask(screensaver::QueryInfoRequest { drawable: connection.root_window })?;
        self.connection = Some(connection);
        Ok(Duration::from_millis(reply.ms_since_user_input.into()))
    }

    fn set_alarm(&self) -> Attempt<Alarm> {
        let mut connection = Connection::open(self.display, sync::X11_EXTENSION_NAME, INTERVAL)?;
        connection.ask(sync::InitializeRequest { desired_major_version: 3, desired_minor_version: 1 })?;
        let counters = connection.ask(sync::ListSystemCountersRequest)?.counters;
        let idle_time = counters.iter().find(|counter| counter.name == b"IDLETIME").ok_or("it counts no idle time")?;
        let alarm = sync::CreateAlarmAux::new()
            .counter(idle_time.counter)
            .value_type(sync::VALUETYPE::ABSOLUTE)
            .value(sync::Int64 { hi: 0, lo: ALARM_MS })
            .test_type(sync::TESTTYPE::NEGATIVE_TRANSITION)
            .delta(sync::Int64::default())
            .events(1);
        connection.send(sync::CreateAlarmRequest { id: connection.free_id, value_list: Cow::Owned(alarm) })?;
        Ok(Alarm(connection))
    }
}

impl Source for X11 {
    fn name(&self) -> &'static str {
        "X11"
    }

    fn patience(&self) -> Option<Duration> {
        Some(DESKTOP_PATIENCE)
    }

    fn hint(&self) -> &'static str {
        "check DISPLAY and XAUTHORITY: in tmux they may be left from an earlier login"
    }

    fn read(&mut self) -> Result<Sample> {
        self.idle().map(Sample::counted).cannot(format_args!("ask the X server :{}", self.display))
    }

    fn cue(&self) -> Option<Box<dyn Cue>> {
        Some(Box::new(self.set_alarm().ok()?))
    }
}

struct Alarm(Connection);

impl Cue for Alarm {
    fn wait(&mut self) -> Option<bool> {
        self.0.await_events()
    }
}

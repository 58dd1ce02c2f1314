//! How long ago the person last touched the keyboard or the mouse.
//!
//! A false "away" costs one spare alert, while a false "present" silently switches ccn off. So only sources that
//! a person drives are read: Claude's own terminal and no other, tmux's clients, and the local desktop.

#[cfg(target_os = "macos")]
mod core_graphics;
#[cfg(windows)]
mod last_input_info;
#[cfg(target_os = "linux")]
mod mutter;
mod place;
mod sample;
mod sensor;
mod terminal;
mod tmux;
mod watcher;
#[cfg(target_os = "linux")]
mod x11;

use std::env;
use std::sync::Arc;
use std::time::Duration;

use crate::error::Result;
pub use place::Place;
use sample::{LONG_AGO, Sample};
use sensor::Sensor;
use terminal::Terminal;
pub use terminal::check_terminal_clock;
use tmux::Tmux;

/// How long a hook waits for a Linux desktop's answer, and how long the thread that asked goes on waiting.
#[cfg(target_os = "linux")]
const DESKTOP_PATIENCE: Duration = Duration::from_millis(100);
#[cfg(target_os = "linux")]
const SOCKET_TIMEOUT: Duration = Duration::from_secs(5);

/// What one source says, for reports.
#[derive(Debug)]
pub struct Reading {
    pub source: &'static str,
    pub idle: Result<Duration>,
}

pub struct Presence {
    terminal: Option<Terminal>,
    tmux: Option<Arc<Tmux>>,
    /// The cheapest first.
    sensors: Vec<Sensor>,
}

impl Presence {
    /// Finds the sources, and asks none of them yet. Without Claude Code's process id, its terminal is sought among
    /// this process's ancestors.
    pub fn new(client_pid: Option<u32>) -> Self {
        let terminal = Terminal::find(client_pid);
        let tmux = Tmux::find(terminal.as_ref()).map(Arc::new);
        let place = Place::detect();
        // On a Mac's own screen the desktop sees all that the terminal does.
        let terminal_counts = !cfg!(target_os = "macos") || place == Place::Ssh || tmux.is_some();
        let mut sensors = Vec::from_iter(terminal.clone().filter(|_| terminal_counts).map(Sensor::new));
        sensors.extend(desktop_sensors(place));
        sensors.extend(tmux.clone().map(Sensor::new));
        Self { terminal, tmux, sensors }
    }

    /// The shortest idle time, or the first found below `threshold`. `None` when no source can tell.
    pub fn idle(&self, threshold: Duration) -> Option<Duration> {
        self.sensors.iter().for_each(|sensor| sensor.set_baseline(Sample::unread()));
        let mut shortest = None;
        for sensor in &self.sensors {
            let Ok(sample) = sensor.read() else { continue };
            sensor.set_baseline(sample);
            let idle = self.counted(sensor, sample);
            if idle < threshold {
                return Some(idle);
            }
            shortest = Some(idle.min(shortest.unwrap_or(idle)));
        }
        shortest
    }

    /// The idle time of Claude's own terminal.
    pub fn terminal_idle(&self) -> Option<Duration> {
        self.terminal_untouched_for().map(|idle| self.unless_detached(idle))
    }

    /// How long ago Claude Code last read anything from its terminal, even from a script in a detached tmux. This
    /// tells whether a dialog can have been answered there, and not whether a person is present.
    pub fn terminal_untouched_for(&self) -> Option<Duration> {
        Some(self.terminal.as_ref()?.last_read().ok()?.idle)
    }

    /// From now on, calls `on_input` with how long ago it was, for input since [`Self::idle`] or else since this call.
    pub fn watch(&self, on_input: impl Fn(Duration) + Send + Clone + 'static) {
        for (rank, sensor) in self.sensors.iter().enumerate() {
            // The first source sees the keys meant for Claude. But tmux is too dear to ask often.
            let urgent = rank == 0 && sensor.name != tmux::NAME;
            let (on_input, tmux) = (on_input.clone(), self.tmux.clone().filter(|_| sensor.name == terminal::NAME));
            let on_input = move |ago| {
                if !tmux.as_ref().is_some_and(|tmux| tmux.pane_is_detached()) {
                    on_input(ago);
                }
            };
            sensor.watch(urgent, Box::new(on_input));
        }
    }

    /// Every source that applies here.
    pub fn report(&self) -> Vec<Reading> {
        let idle = |sensor: &Sensor| sensor.read_patiently().map(|sample| self.counted(sensor, sample));
        self.sensors.iter().map(|sensor| Reading { source: sensor.name, idle: idle(sensor) }).collect()
    }

    fn counted(&self, sensor: &Sensor, sample: Sample) -> Duration {
        if sensor.name == terminal::NAME { self.unless_detached(sample.idle) } else { sample.idle }
    }

    /// What reaches a pane that no client shows comes from a script, or from tmux itself.
    fn unless_detached(&self, terminal_idle: Duration) -> Duration {
        if self.tmux.as_ref().is_some_and(|tmux| tmux.pane_is_detached()) { LONG_AGO } else { terminal_idle }
    }
}

/// Over ssh the desktop is someone else's or a forwarded one, and WSL's display sees only Linux windows.
fn desktop_sensors(place: Place) -> Vec<Sensor> {
    match place {
        Place::Ssh | Place::Wsl => Vec::new(),
        #[cfg(target_os = "linux")]
        _ => x11::X11::find().map(Sensor::new).into_iter().chain(mutter::Mutter::find().map(Sensor::new)).collect(),
        #[cfg(target_os = "macos")]
        _ => vec![Sensor::new(core_graphics::CoreGraphics::default())],
        #[cfg(windows)]
        _ => vec![Sensor::new(last_input_info::LastInputInfo)],
    }
}

fn is_set(variable: &str) -> bool {
    env::var_os(variable).is_some_and(|value| !value.is_empty())
}

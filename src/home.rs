//! Where ccn keeps its files.

use std::env;
use std::path::PathBuf;

use crate::error::{Context, Error, Result};

#[derive(Clone)]
pub struct Home {
    pub config_folder: PathBuf,
    pub state_folder: PathBuf,
}

/// An environment variable, where empty means unset.
pub fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn user_folder() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| Error::new("cannot find the home folder").hint("set HOME"))
}

impl Home {
    /// The variables that [`Home::find`] reads.
    pub const ENVIRONMENT: &[&str] = &["HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "APPDATA", "LOCALAPPDATA"];

    pub fn find() -> Result<Self> {
        if let Some(folder) = path_variable("CCN_HOME") {
            let folder = std::path::absolute(folder).cannot("find CCN_HOME")?;
            return Ok(Self { config_folder: folder.clone(), state_folder: folder });
        }
        let folder = |name: &str, usual: &str| -> Result<PathBuf> {
            let base = path_variable(name).filter(|path| path.is_absolute());
            Ok(base.map_or_else(|| user_folder().map(|user| user.join(usual)), Ok)?.join("ccn"))
        };
        let (config_folder, state_folder) = if cfg!(windows) {
            (folder("APPDATA", r"AppData\Roaming")?, folder("LOCALAPPDATA", r"AppData\Local")?)
        } else {
            (folder("XDG_CONFIG_HOME", ".config")?, folder("XDG_STATE_HOME", ".local/state")?)
        };
        Ok(Self { config_folder, state_folder })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config_folder.join("config")
    }

    pub fn path(&self, place: Stored) -> PathBuf {
        self.state_folder.join(place.name())
    }
}

/// Everything in the state folder. `ccn uninstall --purge` removes these and nothing else.
#[derive(Clone, Copy)]
pub enum Stored {
    /// The paired phones, a file each.
    Devices,
    /// The computers that `ccn answer` is paired with, a file each.
    Computers,
    /// Settings that were changed from a phone.
    PhoneSettings,
    /// The certificates of the built-in relay and of `ccn relay`.
    Relay,
    /// `settings.json` as it was before setup.
    Setup,
    /// The hooks that are waiting now.
    Waits,
    /// What one event of a Claude Code session leaves for the next.
    Sessions,
    /// Locks, back-offs and other things that can be lost without harm.
    Scratch,
    Log,
    OlderLog,
}

impl Stored {
    pub const ALL: [Self; 10] = [
        Self::Devices,
        Self::Computers,
        Self::PhoneSettings,
        Self::Relay,
        Self::Setup,
        Self::Waits,
        Self::Sessions,
        Self::Scratch,
        Self::Log,
        Self::OlderLog,
    ];

    fn name(self) -> &'static str {
        match self {
            Self::Devices => "devices",
            Self::Computers => "computers",
            Self::PhoneSettings => "phone-settings.json",
            Self::Relay => "relay",
            Self::Setup => "setup",
            Self::Waits => "waits",
            Self::Sessions => "sessions",
            Self::Scratch => "scratch",
            Self::Log => "log",
            Self::OlderLog => "log.1",
        }
    }
}

//! How this process relates to the computer that the person sits at.

use std::path::Path;

use super::is_set;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Local,
    Ssh,
    Wsl,
    Container,
}

impl Place {
    pub fn detect() -> Self {
        let any_set = |variables: &[&str]| variables.iter().any(|variable| is_set(variable));
        let any_exists = |paths: &[&str]| paths.iter().any(|path| Path::new(path).exists());
        if any_set(&["SSH_CONNECTION", "SSH_CLIENT", "SSH_TTY"]) {
            Self::Ssh
        } else if !cfg!(target_os = "linux") {
            Self::Local
        } else if any_set(&["WSL_DISTRO_NAME", "WSL_INTEROP"]) {
            Self::Wsl
        } else if any_set(&["container", "KUBERNETES_SERVICE_HOST"])
            || any_exists(&["/.dockerenv", "/run/.containerenv"])
        {
            Self::Container
        } else {
            Self::Local
        }
    }
}

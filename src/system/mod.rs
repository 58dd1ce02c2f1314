//! What the standard library lacks, the same on every system: signals, detached processes, local time.

use std::env;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use crate::error::{Context, Result};

#[cfg(target_os = "linux")]
mod code_pages;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod native;

#[cfg(target_os = "linux")]
pub use code_pages::release_code_pages;

pub use native::{
    catch_termination, copy_owner, host_name, interface_addresses, is_alive, is_private, output_is_closed, parent_id,
    private_file, private_folder, raise_open_file_limit, utc_offset, was_terminated,
};

/// What any process needs, beyond the lists of the modules that it uses.
const ENVIRONMENT: &[&str] = &["PATH", "TZ", "LANG", "USERPROFILE", "SystemRoot", "TEMP"];

#[cfg(not(target_os = "linux"))]
pub fn release_code_pages() {}

/// After an upgrade Linux still names the replaced file, with a remark added. The new one is at the same path.
pub fn program() -> Result<PathBuf> {
    // A chroot may have no /proc to ask.
    let as_called = || env::args_os().next().map(PathBuf::from).filter(|path| path.is_absolute());
    let path = env::current_exe().or_else(|error| as_called().ok_or(error)).cannot("find the ccn program")?;
    Ok(path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map_or(path.clone(), PathBuf::from))
}

/// Runs this program again, so that it outlives the caller and all that the client does to a cancelled hook.
///
/// It gets `CCN_*` and the variables named, and no others: a hook's environment holds the API key.
pub fn run_detached(arguments: &[&str], variables: &[&[&str]], input: &[u8]) -> Result<()> {
    let mut command = Command::new(program()?);
    command.args(arguments).env_clear().stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let named = variables.iter().chain([&ENVIRONMENT, &crate::home::Home::ENVIRONMENT]).copied().flatten();
    command.envs(named.filter_map(|name| Some((name, env::var_os(name)?))));
    command.envs(env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("CCN_")));
    command.env_remove("CCN_RELAY_TOKEN");
    native::spawn_detached(&mut command, input).cannot("start ccn in the background")
}

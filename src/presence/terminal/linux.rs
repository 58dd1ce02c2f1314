//! Processes and their terminals, from `/proc`.
#![allow(unsafe_code)]

use std::fs::{self, File, FileTimes};
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::Process;
use crate::error::{Context, Error, Result};

pub fn input_terminal(pid: u32) -> Option<PathBuf> {
    terminal_at(pid, 0)
}

/// With a prompt piped in, Claude Code still draws on its terminal and reads keys from it.
pub fn client_terminal(pid: u32) -> Option<PathBuf> {
    input_terminal(pid).or_else(|| terminal_at(pid, 1))
}

fn terminal_at(pid: u32, descriptor: u8) -> Option<PathBuf> {
    let device = fs::read_link(format!("/proc/{pid}/fd/{descriptor}")).ok()?;
    let name = device.to_str()?.strip_prefix("/dev/")?;
    // A bare /dev/tty is every process's name for its own.
    let numbered = ["pts/", "tty", "hvc"].iter().any(|kind| name.starts_with(kind)) && name.ends_with(char::is_numeric);
    (numbered || name == "console").then_some(device)
}

pub fn process(pid: u32) -> Option<Process> {
    parse_stat(&String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/stat")).ok()?))
}

/// The line is `PID (NAME) STATE PARENT ...`, where the name may hold anything.
fn parse_stat(line: &str) -> Option<Process> {
    let (name, rest) = line.split_once('(')?.1.rsplit_once(") ")?;
    Some(Process { name: name.to_owned(), parent: rest.split(' ').nth(1)?.parse().ok()? })
}

/// Types into a terminal of its own, since some sandboxes' kernels never move the access time.
pub fn check_terminal_clock() -> Result<()> {
    if a_key_moves_the_access_time().cannot("try a terminal's access time")? {
        return Ok(());
    }
    let error = Error::new("cannot see keys in a terminal: this kernel does not record when one is read");
    Err(error
        .hint("run Claude Code inside tmux, or say where you are with `ccn config set presence present` or `away`"))
}

fn a_key_moves_the_access_time() -> io::Result<bool> {
    let open = |path: &str| File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path);
    let mut keyboard = open("/dev/ptmx")?;
    let mut number: libc::c_uint = 0;
    // SAFETY: the descriptor is open, and TIOCGPTN writes one unsigned int.
    let failed = unsafe {
        libc::unlockpt(keyboard.as_raw_fd()) != 0 || libc::ioctl(keyboard.as_raw_fd(), libc::TIOCGPTN, &mut number) != 0
    };
    if failed {
        return Err(io::Error::last_os_error());
    }
    let path = format!("/dev/pts/{number}");
    let mut terminal = open(&path)?;
    terminal.set_times(FileTimes::new().set_accessed(SystemTime::now() - Duration::from_secs(60)))?;
    let before = fs::metadata(&path)?.accessed()?;
    keyboard.write_all(b"\n")?;
    terminal.read_exact(&mut [0])?;
    Ok(fs::metadata(&path)?.accessed()? > before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_the_fields_after_it() {
        let process = parse_stat("12 (a) S 99 (b) S 7 12 12 0").unwrap();
        assert_eq!((process.name.as_str(), process.parent), ("a) S 99 (b", 7));
    }

    #[test]
    fn this_kernel_records_keys() {
        assert_eq!(check_terminal_clock(), Ok(()));
    }
}

#![allow(unsafe_code)]

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::net::IpAddr;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

static TERMINATED: AtomicBool = AtomicBool::new(false);

/// From now on a request to stop only sets [`was_terminated`], so that the card can be withdrawn first.
pub fn catch_termination() {
    extern "C" fn note(_: libc::c_int) {
        TERMINATED.store(true, Ordering::Relaxed);
    }
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP] {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::signal(signal, note as *const () as libc::sighandler_t) };
    }
}

pub fn was_terminated() -> bool {
    TERMINATED.load(Ordering::Relaxed)
}

pub fn is_alive(pid: u32) -> bool {
    // SAFETY: signal 0 only checks.
    let found = unsafe { libc::kill(pid as libc::pid_t, 0) } == 0;
    found || io::Error::last_os_error().raw_os_error() != Some(libc::ESRCH)
}

pub fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Whether the reader of standard output has gone. This tells of a dead client even before it is reaped.
pub fn output_is_closed() -> bool {
    let mut output = libc::pollfd { fd: libc::STDOUT_FILENO, events: 0, revents: 0 };
    // SAFETY: one valid `pollfd`.
    unsafe { libc::poll(&mut output, 1, 0) > 0 && output.revents & (libc::POLLHUP | libc::POLLERR) != 0 }
}

pub fn spawn_detached(command: &mut Command, input: &[u8]) -> io::Result<()> {
    // The client signals every descendant of a cancelled hook, whatever its session. Only an orphan is spared.
    let orphan = || {
        // SAFETY: these three calls are allowed between fork and exec.
        unsafe {
            libc::setsid();
            match libc::fork() {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(()),
                _ => libc::_exit(0),
            }
        }
    };
    // SAFETY: the closure allocates nothing and takes no lock.
    let mut child = unsafe { command.pre_exec(orphan) }.spawn()?;
    let written = child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(input));
    child.wait().and(written)
}

/// A relay needs a descriptor for each stream, and the usual soft limit is 256 or 1,024.
pub fn raise_open_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both pointers are valid.
    unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit);
        limit.rlim_cur = limit.rlim_cur.max(limit.rlim_max.min(10_240));
        libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
    }
}

pub fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the buffer is longer than the length given, so it stays terminated.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    String::from_utf8_lossy(name.split(|byte| matches!(byte, 0 | b'.')).next().unwrap_or_default()).into_owned()
}

/// The IPv4 address of each interface that is up.
pub fn interface_addresses() -> Vec<IpAddr> {
    let (mut first, mut found) = (std::ptr::null_mut(), Vec::new());
    // SAFETY: the list is read only until it is freed, and an address only as the family that it states.
    unsafe {
        if libc::getifaddrs(&mut first) != 0 {
            return found;
        }
        for each in std::iter::successors(first.as_ref(), |each| each.ifa_next.as_ref()) {
            let is_ipv4 = each.ifa_addr.as_ref().is_some_and(|address| i32::from(address.sa_family) == libc::AF_INET);
            if is_ipv4 && each.ifa_flags & libc::IFF_RUNNING as u32 != 0 {
                let address = each.ifa_addr.cast::<libc::sockaddr_in>().read_unaligned();
                found.push(IpAddr::from(address.sin_addr.s_addr.to_ne_bytes()));
            }
        }
        libc::freeifaddrs(first);
    }
    found
}

/// Seconds east of UTC at that moment.
pub fn utc_offset(unix_seconds: u64) -> i64 {
    // SAFETY: `tm` is plain data, and both pointers are valid.
    unsafe {
        let mut local: libc::tm = std::mem::zeroed();
        libc::localtime_r(&(unix_seconds as _), &mut local);
        local.tm_gmtoff as _
    }
}

pub fn private_file(options: &mut OpenOptions) -> &mut OpenOptions {
    options.mode(0o600)
}

pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    builder.mode(0o700);
    builder
}

pub fn is_private(metadata: &Metadata) -> bool {
    metadata.mode() & 0o077 == 0
}

/// Only root can give a file away, and only root needs to.
pub fn copy_owner(from: &Metadata, to: &File) {
    let _ = std::os::unix::fs::fchown(to, Some(from.uid()), Some(from.gid()));
}

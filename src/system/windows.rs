#![allow(unsafe_code)]

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::net::{IpAddr, ToSocketAddrs};
use std::os::windows::io::AsRawHandle;
use std::os::windows::process::CommandExt;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use windows_sys::Win32::Foundation::{
    CloseHandle, ERROR_INVALID_PARAMETER, GetLastError, HANDLE_FLAG_INHERIT, SYSTEMTIME, SetHandleInformation,
    WAIT_TIMEOUT,
};
use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
use windows_sys::Win32::System::SystemInformation::GetLocalTime;
use windows_sys::Win32::System::Threading::{
    CREATE_BREAKAWAY_FROM_JOB, CREATE_NEW_PROCESS_GROUP, CREATE_NO_WINDOW, OpenProcess, PROCESS_SYNCHRONIZE,
    WaitForSingleObject,
};

static TERMINATED: AtomicBool = AtomicBool::new(false);

/// Catches Ctrl-C. A hook that the client ends gets no warning, so the next hook withdraws its card.
pub fn catch_termination() {
    unsafe extern "system" fn note(_: u32) -> i32 {
        TERMINATED.store(true, Ordering::Relaxed);
        1
    }
    // SAFETY: the handler only stores to an atomic.
    unsafe { SetConsoleCtrlHandler(Some(note), 1) };
}

pub fn was_terminated() -> bool {
    TERMINATED.load(Ordering::Relaxed)
}

pub fn is_alive(pid: u32) -> bool {
    // SAFETY: the handle is checked, and closed once.
    unsafe {
        let process = OpenProcess(PROCESS_SYNCHRONIZE, 0, pid);
        if process.is_null() {
            return GetLastError() != ERROR_INVALID_PARAMETER;
        }
        let running = WaitForSingleObject(process, 0) == WAIT_TIMEOUT;
        CloseHandle(process);
        running
    }
}

pub fn parent_id() -> Option<u32> {
    None
}

pub fn output_is_closed() -> bool {
    false
}

pub fn spawn_detached(command: &mut Command, input: &[u8]) -> io::Result<()> {
    // A child that inherited the hook's pipes would keep the client waiting for their end.
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call fails harmlessly on a handle that is not valid.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    let flags = CREATE_NO_WINDOW | CREATE_NEW_PROCESS_GROUP;
    // Leaving the client's job object is refused unless that job allows it.
    let outside_job = command.creation_flags(flags | CREATE_BREAKAWAY_FROM_JOB).spawn();
    let mut child = outside_job.or_else(|_| command.creation_flags(flags).spawn())?;
    child.stdin.take().map_or(Ok(()), |mut pipe| pipe.write_all(input))
}

/// Windows has no such limit.
pub fn raise_open_file_limit() {}

pub fn host_name() -> String {
    std::env::var("COMPUTERNAME").unwrap_or_default()
}

/// Windows resolves its own name to the address of each interface.
pub fn interface_addresses() -> Vec<IpAddr> {
    (host_name(), 0).to_socket_addrs().into_iter().flatten().map(|address| address.ip()).collect()
}

/// Seconds east of UTC. This is today's offset, whatever moment is asked about.
pub fn utc_offset(_unix_seconds: u64) -> i64 {
    let mut local = SYSTEMTIME::default();
    // SAFETY: the pointer is valid.
    unsafe { GetLocalTime(&mut local) };
    let SYSTEMTIME { wYear, wMonth, wDay, wHour, wMinute, .. } = local;
    let local = crate::clock::parse_date_and_minute(&format!("{wYear}-{wMonth:02}-{wDay:02} {wHour:02}:{wMinute:02}"));
    // Every zone is a whole number of quarter hours, which absorbs the seconds left out above.
    local.map_or(0, |local| (local as i64 - crate::clock::unix_seconds() as i64 + 450).div_euclid(900) * 900)
}

/// The user's profile folder is already closed to others, and new files inherit that.
pub fn private_file(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn private_folder() -> DirBuilder {
    DirBuilder::new()
}

pub fn is_private(_: &Metadata) -> bool {
    true
}

pub fn copy_owner(_: &Metadata, _: &File) {}

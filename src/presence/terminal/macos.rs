//! Processes and their controlling terminals, from libproc.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::mem;
use std::path::{Path, PathBuf};
use std::ptr::NonNull;

pub use self::input_terminal as client_terminal;
use super::Process;
use crate::error::Result;

const NO_DEVICE: u32 = u32::MAX;

fn information(pid: u32) -> Option<libc::proc_bsdinfo> {
    let size = size_of::<libc::proc_bsdinfo>() as libc::c_int;
    // SAFETY: the struct is plain numbers, and the call writes at most `size` bytes to it.
    unsafe {
        let mut information: libc::proc_bsdinfo = mem::zeroed();
        let written =
            libc::proc_pidinfo(pid.cast_signed(), libc::PROC_PIDTBSDINFO, 0, (&raw mut information).cast(), size);
        (written == size).then_some(information)
    }
}

pub fn input_terminal(pid: u32) -> Option<PathBuf> {
    let device = Some(information(pid)?.e_tdev).filter(|device| *device != NO_DEVICE)?;
    // SAFETY: devname returns null or a C string in a static buffer, which is copied at once.
    let name = unsafe { CStr::from_ptr(NonNull::new(libc::devname(device.cast_signed(), libc::S_IFCHR))?.as_ptr()) };
    Some(Path::new("/dev").join(name.to_str().ok()?))
}

pub fn process(pid: u32) -> Option<Process> {
    let information = information(pid)?;
    let name = information.pbi_comm.iter().take_while(|byte| **byte != 0).map(|byte| char::from(byte.cast_unsigned()));
    Some(Process { name: name.collect(), parent: information.pbi_ppid })
}

/// macOS always moves the access time.
pub fn check_terminal_clock() -> Result<()> {
    Ok(())
}

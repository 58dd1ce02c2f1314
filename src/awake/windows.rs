//! Windows keeps the request for as long as the thread that made it lives.
#![allow(unsafe_code)]

use windows_sys::Win32::System::Power::{ES_CONTINUOUS, ES_SYSTEM_REQUIRED, SetThreadExecutionState};

pub fn request() -> Option<()> {
    // SAFETY: the call takes only flags.
    (unsafe { SetThreadExecutionState(ES_CONTINUOUS | ES_SYSTEM_REQUIRED) } != 0).then_some(())
}

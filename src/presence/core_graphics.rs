//! The idle time of a Mac's session. It needs no permission.
//!
//! The framework is loaded on first use: linking it would slow every start of ccn.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_void};
use std::mem;
use std::time::Duration;

use super::sample::Sample;
use super::sensor::Source;
use crate::error::{Context, Error, Result};

type SecondsSinceLastEvent = unsafe extern "C" fn(state: i32, event_type: u32) -> f64;

const FRAMEWORK: &CStr = c"/System/Library/Frameworks/CoreGraphics.framework/CoreGraphics";
const COMBINED_SESSION_STATE: i32 = 0;
const ANY_INPUT: u32 = u32::MAX;

#[derive(Default)]
pub struct CoreGraphics(Option<SecondsSinceLastEvent>);

impl Source for CoreGraphics {
    fn name(&self) -> &'static str {
        "macOS"
    }

    /// It is mostly the only source, and the first call loads the framework.
    fn patience(&self) -> Option<Duration> {
        Some(Duration::from_millis(300))
    }

    fn hint(&self) -> &'static str {
        "start Claude Code from a session that is logged in on the Mac's own screen"
    }

    fn read(&mut self) -> Result<Sample> {
        self.0 = self.0.or_else(load);
        let seconds_since = self.0.ok_or_else(|| Error::new("cannot load CoreGraphics"))?;
        // SAFETY: the function takes two plain numbers.
        let seconds = unsafe { seconds_since(COMBINED_SESSION_STATE, ANY_INPUT) };
        Duration::try_from_secs_f64(seconds).map(Sample::counted).cannot("read the idle time from CoreGraphics")
    }
}

fn load() -> Option<SecondsSinceLastEvent> {
    // SAFETY: the names are C strings, the library is never closed, and the type is that of Apple's header.
    unsafe {
        let library = libc::dlopen(FRAMEWORK.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
        if library.is_null() {
            return None;
        }
        let symbol = libc::dlsym(library, c"CGEventSourceSecondsSinceLastEventType".as_ptr());
        mem::transmute::<*mut c_void, Option<SecondsSinceLastEvent>>(symbol)
    }
}

//! The idle time of this Windows session, at the console or over Remote Desktop.
#![allow(unsafe_code)]

use std::io;
use std::time::Duration;

use windows_sys::Win32::System::SystemInformation::GetTickCount;
use windows_sys::Win32::UI::Input::KeyboardAndMouse::{GetLastInputInfo, LASTINPUTINFO};

use super::sample::Sample;
use super::sensor::Source;
use crate::error::{Context, Result};

/// The tick of an input can be a little ahead of the clock, which then looks like 49 days ago.
const AHEAD: u32 = u32::MAX - 60_000;

pub struct LastInputInfo;

impl Source for LastInputInfo {
    fn name(&self) -> &'static str {
        "Windows"
    }

    fn patience(&self) -> Option<Duration> {
        None
    }

    fn hint(&self) -> &'static str {
        "start Claude Code from your own desktop session, not from a service"
    }

    fn read(&mut self) -> Result<Sample> {
        let mut input = LASTINPUTINFO { cbSize: size_of::<LASTINPUTINFO>() as u32, dwTime: 0 };
        // SAFETY: the struct is valid and states its size.
        if unsafe { GetLastInputInfo(&mut input) } == 0 {
            return Err(io::Error::last_os_error()).cannot("read the time of the last input");
        }
        // SAFETY: the call takes no arguments.
        let elapsed = unsafe { GetTickCount() }.wrapping_sub(input.dwTime);
        Ok(Sample::counted(Duration::from_millis(if elapsed > AHEAD { 0 } else { elapsed.into() })))
    }
}

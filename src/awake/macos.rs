//! `caffeinate` holds the power assertion, which spares ccn from loading IOKit.

use std::process::{self, Child, Command, Stdio};

pub struct Caffeinate(Child);

pub fn request() -> Option<Caffeinate> {
    let mut command = Command::new("/usr/bin/caffeinate");
    // -i is idle sleep alone, and -w ends it with this process.
    command.args(["-i", "-w", &process::id().to_string()]).env_clear();
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok().map(Caffeinate)
}

impl Drop for Caffeinate {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

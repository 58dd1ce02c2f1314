//! The client's status file, which tells whether a dialog is open. It is undocumented, so it may be absent.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::client;
use super::json::Json;
use crate::files;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Dialog {
    /// Since this Unix millisecond, which differs from one dialog to the next.
    Open(u64),
    Closed,
}

#[derive(Clone)]
pub struct StatusFile {
    path: PathBuf,
    session: String,
    /// The file's time and size when it was last read.
    read_at: Option<(SystemTime, u64)>,
}

impl StatusFile {
    pub fn find(client_pid: Option<u32>, session: &str) -> Option<Self> {
        let path = client::config_folder().ok()?.join("sessions").join(format!("{}.json", client_pid?));
        path.exists().then(|| Self { path, session: session.into(), read_at: None })
    }

    /// One system call, where [`StatusFile::read`] takes several. Two writes within a clock tick can look like one.
    pub fn has_changed(&mut self) -> bool {
        let now = fs::metadata(&self.path).ok().and_then(|found| Some((found.modified().ok()?, found.len())));
        std::mem::replace(&mut self.read_at, now) != now
    }

    /// `None` when the file is gone or half written, which says nothing about the dialog.
    pub fn read(&self) -> Option<Dialog> {
        let text = fs::read_to_string(&self.path).ok()?;
        let json = Some(Json::new(&text)).filter(|json| json.is_valid_object() && json.get("status").is_string())?;
        let session = json.get("sessionId");
        let is_ours = session.is_missing() || files::name_for(&session.text()) == self.session;
        let is_menu = json.get("waitingFor").text() == "dialog open";
        if is_ours && !is_menu && json.get("status").text() == "waiting" {
            json.get("statusUpdatedAt").raw().parse().ok().map(Dialog::Open)
        } else {
            Some(Dialog::Closed)
        }
    }
}

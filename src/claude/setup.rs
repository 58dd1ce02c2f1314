//! Putting ccn's entries into `settings.json` and taking them out, so that the file ends as it began.

use std::env;
use std::path::{Path, PathBuf};

use miniserde::{Deserialize, Serialize};

use super::client;
use super::settings::{self, Hooks};
use crate::encoding::Bytes;
use crate::error::{Error, Result};
use crate::files::{self, Lock};
use crate::home::{Home, Stored};

/// Removing the entries cannot tell an empty file from none, or undo the spaces that a minified one gained.
#[derive(Serialize, Deserialize)]
struct Undo {
    original: Option<String>,
    /// The hash of what setup wrote. The original is put back only if the file is still that.
    written: Bytes,
}

pub struct SettingsFile {
    pub path: PathBuf,
    pub text: Option<String>,
}

impl SettingsFile {
    pub fn read() -> Result<Self> {
        let path = client::config_folder()?.join("settings.json");
        let text = files::read_text(&path)?;
        let hint = "mend the file, which was left as it is: Claude Code takes only plain JSON";
        settings::check(text.as_deref().unwrap_or_default()).map_err(|error| error.at(path.display()).hint(hint))?;
        Ok(Self { path, text })
    }

    pub fn text(&self) -> &str {
        self.text.as_deref().unwrap_or_default()
    }

    fn undo_path(&self, home: &Home) -> PathBuf {
        home.path(Stored::Setup).join(format!("{}.json", files::name_for(&self.path.to_string_lossy())))
    }

    fn without_ccn(&self, home: &Home) -> Result<Option<String>> {
        let undo = files::load::<Undo>(&self.undo_path(home)).ok().flatten();
        match undo.filter(|undo| undo.written == Bytes::sha256(self.text())) {
            Some(undo) => Ok(undo.original),
            None => self.text.as_deref().map(settings::remove_from).transpose(),
        }
    }
}

/// Returns the file's path, and whether it had to be changed.
pub fn install(home: &Home, hooks: &Hooks) -> Result<(PathBuf, bool)> {
    let _lock = Lock::named(home, "setup");
    let file = SettingsFile::read()?;
    if hooks.are_in(file.text()) {
        return Ok((file.path, false));
    }
    let original = file.without_ccn(home)?;
    let written = hooks.add_to(original.as_deref().unwrap_or_default())?;
    let by_hand = format!("add these entries to it by hand:\n{}", hooks.add_to("")?.trim_end());
    files::replace(&file.path, written.as_bytes()).map_err(|error| error.hint(by_hand))?;
    // Without this record, uninstall still takes the entries out.
    let _ = files::save(&file.undo_path(home), &Undo { original, written: Bytes::sha256(written) });
    Ok((file.path, true))
}

/// Returns the file's path, and whether it had to be changed.
pub fn uninstall(home: &Home) -> Result<(PathBuf, bool)> {
    let file = SettingsFile::read()?;
    if Hooks::found_in(file.text()).is_none() {
        return Ok((file.path, false));
    }
    let _lock = Lock::named(home, "setup");
    let file = SettingsFile::read()?;
    let by_hand = |error: Error| error.hint(format!("take out the entries that have {} by hand", settings::MARK));
    match file.without_ccn(home)? {
        Some(text) => files::replace(&file.path, text.as_bytes()),
        None if file.path.is_symlink() => files::replace(&file.path, b"{}\n"),
        None => files::remove(&file.path),
    }
    .map_err(by_hand)?;
    files::remove(&file.undo_path(home))?;
    Ok((file.path, true))
}

/// This program by the name that it was called. A package manager's link outlives the version that it points to.
pub fn program_path() -> Result<String> {
    let real = crate::system::program()?;
    let called = PathBuf::from(env::args_os().next().unwrap_or_default());
    let candidates: Vec<PathBuf> = if called.components().count() > 1 {
        vec![called]
    } else {
        env::split_paths(&env::var_os("PATH").unwrap_or_default()).map(|folder| folder.join(&called)).collect()
    };
    let is_this =
        |path: &&PathBuf| path.canonicalize().is_ok_and(|found| real.canonicalize().is_ok_and(|real| real == found));
    let path = candidates.iter().find(is_this).and_then(|path| std::path::absolute(path).ok());
    let path: &Path = path.as_deref().unwrap_or(&real);
    path.to_str()
        .map(String::from)
        .ok_or_else(|| Error::new(format!("cannot register {}: it is not UTF-8", path.display())))
}

//! Reading, replacing and locking files so that a kill, a full disk or another ccn leaves each one whole.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use miniserde::{Deserialize, Serialize, json};

use crate::encoding::{Bytes, hex, json_with};
use crate::error::{Context, Error, Result};
use crate::home::{Home, Stored};
use crate::system;

const MAX_FILE_BYTES: u64 = 8 << 20;
const FORMAT_VERSION: u32 = 1;
const DRAFT_ENDING: &str = ".ccn-draft";

/// The file's bytes, or `None` when it is not there.
pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let mut bytes = Vec::with_capacity(2048);
    match File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Ok(size) if size as u64 > MAX_FILE_BYTES => Err(io::Error::other("it is larger than 8 MB")),
        result => result.map(|_| Some(bytes)),
    }
    .cannot(format_args!("read {}", path.display()))
}

/// The text of a file that is about to be edited, which must not lose a byte.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let not_text =
        |_| Error::new(format!("cannot read {}: it is not UTF-8 text", path.display())).hint("save it as UTF-8");
    read(path)?.map(|bytes| String::from_utf8(bytes).map_err(not_text)).transpose()
}

/// Replaces a file in one step. A symlink stays, and its target keeps its mode and owner. A new file is private.
pub fn replace(path: &Path, bytes: &[u8]) -> Result<()> {
    swap_in(path, bytes).cannot(format_args!("write {}", path.display()))
}

fn swap_in(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let target = link_target(path);
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    let draft = target.with_file_name(format!(".{name}.{}{DRAFT_ENDING}", hex(&crate::random::bytes::<6>())));
    let write = || {
        let mut file = open_private(&draft, OpenOptions::new().write(true).create_new(true))?;
        file.write_all(bytes)?;
        if let Some(old) = &old {
            system::copy_owner(old, &file);
            file.set_permissions(old.permissions())?;
        }
        // Otherwise a power cut can keep the rename and lose the content.
        file.sync_all()?;
        drop(file);
        fs::rename(&draft, &target)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// Unlike `canonicalize`, this also follows a link whose target does not exist yet.
fn link_target(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(40).last().unwrap_or_default()
}

/// Opens a file that only this user can read, and makes its folder if need be.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match system::private_file(options).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            system::private_folder().recursive(true).create(path.parent().ok_or(error)?)?;
            options.open(path)
        }
        result => result,
    }
}

/// Removes a file or a folder. It is fine if there is none.
pub fn remove(path: &Path) -> Result<()> {
    let folder = fs::symlink_metadata(path).is_ok_and(|found| found.is_dir());
    match if folder { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result.cannot(format_args!("remove {}", path.display())),
    }
}

/// Removes what a process that was killed in the middle of [`replace`] left in a folder.
pub fn remove_drafts(folder: &Path) {
    let drafts = fs::read_dir(folder).into_iter().flatten().flatten();
    for draft in drafts.filter(|entry| entry.file_name().to_string_lossy().ends_with(DRAFT_ENDING)) {
        let _ = fs::remove_file(draft.path());
    }
}

/// The JSON files in a folder, in order of name.
pub fn records_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut records: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect();
    records.sort();
    records
}

/// A short file name for text that may hold anything.
pub fn name_for(text: &str) -> String {
    hex(&Bytes::sha256(text)[..8])
}

/// Reads one of ccn's own versioned JSON files.
pub fn load<T: Deserialize>(path: &Path) -> Result<Option<T>> {
    #[derive(Deserialize)]
    struct Versioned {
        v: u32,
    }
    let Some(text) = read_text(path)? else { return Ok(None) };
    let refusal = |cause| Error::new(format!("cannot read {}: {cause}", path.display()));
    if json::from_str(&text).is_ok_and(|Versioned { v }| v > FORMAT_VERSION) {
        return Err(refusal("a newer ccn wrote it").hint("upgrade ccn"));
    }
    json::from_str(&text).map(Some).map_err(|_| refusal("it is damaged").hint("remove the file"))
}

pub fn save(path: &Path, record: &dyn Serialize) -> Result<()> {
    replace(path, versioned(record).as_bytes())
}

/// Changes a record that can be lost without harm, one process at a time. If the file cannot be used, `change` gets
/// the default. It is written in place, since on ext4 a rename over a file costs more than the rest of a hook.
pub fn revise<T: Serialize + Deserialize + Default, R>(path: &Path, change: impl FnOnce(&mut T) -> R) -> R {
    let Ok(Lock(mut file)) = Lock::at(path, File::lock) else { return change(&mut Default::default()) };
    let mut old = String::with_capacity(4096);
    let _ = (&file).take(MAX_FILE_BYTES).read_to_string(&mut old);
    let mut record = json::from_str(&old).unwrap_or_default();
    let result = change(&mut record);
    let new = versioned(&record);
    if new != old.trim_end() {
        let padded = new.clone() + &" ".repeat(old.len().saturating_sub(new.len()));
        let _ = file.rewind().and_then(|()| file.write_all(padded.as_bytes()));
    }
    result
}

pub fn versioned(record: &dyn Serialize) -> String {
    json_with(&format!("\"v\":{FORMAT_VERSION}"), record)
}

/// Held until it is dropped or the process dies.
pub struct Lock(File);

impl Lock {
    pub fn path(home: &Home, name: &str) -> PathBuf {
        home.path(Stored::Scratch).join(format!("{name}.lock"))
    }

    /// Waits for the named lock.
    pub fn named(home: &Home, name: &str) -> Result<Self> {
        Self::at(&Self::path(home, name), File::lock)
    }

    /// Takes the lock at `path` with one of `File`'s locking methods.
    pub fn at(path: &Path, take: fn(&File) -> io::Result<()>) -> Result<Self> {
        let file = open_private(path, OpenOptions::new().create(true).read(true).write(true));
        let locked = file.and_then(|file| take(&file).map(|()| Self(file)));
        locked.cannot(format_args!("lock {}", path.display()))
    }

    /// Whether a living process holds the exclusive lock at `path`.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Whether any holds it, shared or not. Two who ask at once can mislead each other into a yes.
    pub fn is_in_use(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    }

    /// Removes the lock's file, which its holders take as an order to exit. Returns whether they did in time.
    pub fn dismiss_holders(path: &Path) -> Result<bool> {
        let Ok(file) = File::open(path) else { return Ok(true) };
        // Renamed first, because Windows may keep a deleted file's name for as long as the file is open.
        let dismissed = path.with_extension(std::process::id().to_string());
        remove(if fs::rename(path, &dismissed).is_ok() { &dismissed } else { path })?;
        let deadline = Instant::now() + Duration::from_secs(3);
        while file.try_lock().is_err() {
            if Instant::now() > deadline {
                return Ok(false);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        Ok(true)
    }
}

//! Which project and branch a prompt comes from.

use std::fs;
use std::path::Path;

use crate::{home, text};

pub fn name(cwd: &Path) -> String {
    let root = home::path_variable("CLAUDE_PROJECT_DIR").unwrap_or_else(|| cwd.into());
    text::line(&root.file_name().unwrap_or_default().to_string_lossy(), 80)
}

/// Read from Git's own files, which is a hundred times quicker than running it.
pub fn branch(cwd: &Path) -> Option<String> {
    let git = cwd.ancestors().map(|folder| folder.join(".git")).find(|git| git.is_absolute() && git.exists())?;
    // In a worktree, `.git` is a file that names the real folder.
    let folder = match fs::read_to_string(&git) {
        Ok(pointer) => git.parent()?.join(pointer.strip_prefix("gitdir:")?.trim()),
        Err(_) => git,
    };
    let head = fs::read_to_string(folder.join("HEAD")).ok()?;
    let branch = head.trim().strip_prefix("ref: refs/heads/").or_else(|| head.get(..7))?;
    // A repository that keeps its references in a reftable has this stand-in.
    (branch != ".invalid").then(|| text::line(branch, 80))
}

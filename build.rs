//! Embeds the web app, and the addresses that a release stamps in.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

fn main() {
    for name in ["CCN_BUILD_PAGE_URL", "CCN_BUILD_REPOSITORY_URL"] {
        println!("cargo::rerun-if-env-changed={name}");
        println!("cargo::rustc-env={name}={}", env::var(name).unwrap_or_default());
    }

    println!("cargo::rerun-if-changed=src/app");
    let app = Path::new(&env::var("CARGO_MANIFEST_DIR").unwrap()).join("src/app");
    let mut files = Vec::new();
    list_files(&app, "", &mut files);
    files.sort();

    let mut table = String::from("&[\n");
    for name in files {
        writeln!(table, "({name:?}, include_bytes!({:?})),", app.join(&name)).unwrap();
    }
    table.push(']');
    fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("app_files.rs"), table).unwrap();
}

fn list_files(folder: &Path, prefix: &str, files: &mut Vec<String>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if entry.path().is_dir() {
            list_files(&entry.path(), &format!("{prefix}{name}/"), files);
        } else if !name.starts_with('.') && !name.ends_with(".d.ts") {
            files.push(format!("{prefix}{name}"));
        }
    }
}

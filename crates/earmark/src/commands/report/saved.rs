//! Reads saved reports, one at a time.

use std::path::{Path, PathBuf};

use earmark_survey::bill::{Period, Snapshot};

use crate::{commands::plan::input, flags::Usage};

const LARGEST_FILE: u64 = 256 << 20;

/// A folder stands for the JSON files below it.
pub fn read(paths: &[PathBuf], by: Option<&str>) -> Result<Period, Usage> {
    let mut period = Period::new(by);
    for path in paths {
        let mut files = vec![path.clone()];
        if path.is_dir() {
            files = input::files_in(path)?;
            files.retain(|file| file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")));
        }
        if files.is_empty() {
            return Err(input::usage(path.display(), "it holds no .json file"));
        }
        for file in files {
            let name = file.display().to_string();
            let added = snapshot(&file).and_then(|snapshot| period.add(&name, snapshot));
            added.map_err(|problem| input::usage(&name, &problem))?;
        }
    }
    Ok(period)
}

fn snapshot(file: &Path) -> Result<Snapshot, String> {
    if file.metadata().is_ok_and(|file| file.len() > LARGEST_FILE) {
        return Err(format!("it is larger than {} MiB", LARGEST_FILE >> 20));
    }
    Snapshot::parse(&input::read_text(file)?)
}

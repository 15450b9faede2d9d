//! Reads catalogue files, and the files that their Locations name. It fetches no URL.
//!
//! A file that was named must be right, and so must its targets. A folder may hold anything, such as the skeleton of a
//! template, so what cannot be read there is named and skipped.

use std::{
    collections::{HashSet, VecDeque},
    path::{Component, Path, PathBuf},
};

use earmark_core::{Text, place::Place};
use globset::GlobBuilder;
use serde_json::Value;

use super::{
    catalog::{self, Catalog},
    warn,
};
use crate::{
    commands::plan::{
        input::{files_in, read_text, usage},
        reader::Reader,
    },
    flags::Usage,
};

pub fn read(paths: &[PathBuf]) -> Result<Catalog, Usage> {
    let mut files = Files { reader: Reader::yaml_1_2(), queue: VecDeque::new(), catalog: Catalog::default() };
    for path in paths {
        if path.is_dir() {
            files.queue.extend(files_in(path)?.into_iter().map(|path| File { path, must_be_right: false }));
        } else {
            files.queue.push_back(File { path: path.clone(), must_be_right: true });
        }
    }
    // Locations may name each other, or a file that is in a folder as well.
    let mut seen = HashSet::new();
    while let Some(file) = files.queue.pop_front() {
        if seen.insert(file.path.canonicalize().unwrap_or_else(|_| file.path.clone())) {
            files.read(&file)?;
        }
    }
    Ok(files.catalog)
}

struct Files {
    reader: Reader,
    queue: VecDeque<File>,
    catalog: Catalog,
}

struct File {
    path: PathBuf,
    must_be_right: bool,
}

impl File {
    fn fault(&self, place: &str, cause: &str) -> Result<(), Usage> {
        if self.must_be_right {
            return Err(usage(place, cause));
        }
        warn(&format!("{place}: skipped: {cause}"));
        Ok(())
    }
}

impl Files {
    fn read(&mut self, file: &File) -> Result<(), Usage> {
        let is_piped = file.path == Path::new("-");
        let name: Text = if is_piped { Place::STANDARD_INPUT.into() } else { file.path.to_string_lossy().into() };
        let text = match read_text(&file.path) {
            Ok(text) if file.must_be_right || text.contains("backstage.io") => text,
            Ok(_) => return Ok(()),
            Err(cause) => return file.fault(&name, &cause),
        };
        let mut documents = Vec::new();
        let outcome = self.reader.read(&name, &text, |document| {
            documents.push((document.place.to_string(), document.object));
            true
        });
        match outcome {
            Ok(()) => {}
            Err(problem) if problem.is_too_large => {
                return Err(usage(Place::new(&name, Some(problem.line)), &problem.message));
            }
            Err(problem) => return file.fault(&format!("{name}:{}", problem.line), &problem.message),
        }
        for (place, entity) in &documents {
            if !catalog::is_entity(entity) {
                if file.must_be_right {
                    warn(&format!("{place}: skipped: its apiVersion is not one of backstage.io"));
                }
            } else if entity["kind"] == "Location" {
                self.follow(file, place, &entity["spec"])?;
            } else {
                self.catalog.add(place, entity);
            }
        }
        Ok(())
    }

    fn follow(&mut self, file: &File, place: &str, location: &Value) -> Result<(), Usage> {
        let folder = file.path.parent().unwrap_or(Path::new(""));
        let is_file = location["type"].as_str().is_none_or(|kind| ["file", "url"].contains(&kind));
        let targets = catalog::text(&location["target"]).into_iter().chain(catalog::texts(&location["targets"]));
        for target in targets {
            if !is_file || target.contains(':') || Path::new(&target).has_root() {
                warn(&format!("{place}: skipped {}: only relative paths are followed", without_secrets(&target)));
                continue;
            }
            match expand(folder, &target) {
                Ok(paths) => {
                    self.queue.extend(paths.into_iter().map(|path| File { path, must_be_right: file.must_be_right }))
                }
                Err(cause) if location["presence"] == "optional" => warn(&format!("{place}: skipped: {cause}")),
                Err(cause) => file.fault(place, &cause)?,
            }
        }
        Ok(())
    }
}

/// The files that a target names. As in Backstage it may be a pattern, such as `./teams/*.yaml`, which may match none.
fn expand(folder: &Path, target: &str) -> Result<Vec<PathBuf>, String> {
    let is_plain = |part: &Component<'_>| !part.as_os_str().to_string_lossy().contains(['*', '?', '[', '{']);
    let parts = || Path::new(target).components().filter(|part| *part != Component::CurDir);
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    let start = folder.join(parts().take_while(is_plain).collect::<PathBuf>());
    let pattern: PathBuf = parts().skip_while(is_plain).collect();
    if pattern.as_os_str().is_empty() {
        return if start.is_file() { Ok(vec![start]) } else { Err(format!("the target {target} is not a file")) };
    }
    let glob = GlobBuilder::new(&pattern.to_string_lossy()).literal_separator(true).build();
    let glob = glob.map_err(|error| error.to_string())?.compile_matcher();
    let mut files = if start.is_dir() { files_in(&start).map_err(|error| error.to_string())? } else { Vec::new() };
    files.retain(|file| file.is_file() && file.strip_prefix(&start).is_ok_and(|rest| glob.is_match(rest)));
    Ok(files)
}

/// A URL may carry a token before its host or in its query.
fn without_secrets(target: &str) -> &str {
    let address = target.split(['?', '#']).next().unwrap_or_default();
    address.rsplit('@').next().unwrap_or_default()
}

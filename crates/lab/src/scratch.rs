//! A temporary directory that goes away even if this process is killed.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::failure::Must;

/// `read` returns when the pipe closes, which the kernel does for a dead process. The pause lets the programs that
/// write into the directory die first.
const JANITOR: &str = r#"read _; sleep 1; rm -rf -- "$0""#;

/// A temporary directory.
pub struct Scratch {
    directory: TempDir,
    janitor: Child,
}

impl Scratch {
    pub fn create() -> Self {
        let directory = tempfile::Builder::new().prefix("earmark-lab-").tempdir().must("create a temporary directory");
        let janitor = Command::new("/bin/sh")
            .args(["-c", JANITOR])
            .arg(directory.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .must("start /bin/sh");
        Self { directory, janitor }
    }

    pub fn path(&self) -> &Path {
        self.directory.path()
    }

    /// Writes a file, with the directories above it, in one step: a reader sees the old content or the new.
    #[track_caller]
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        let write = || -> anyhow::Result<()> {
            std::fs::create_dir_all(path.parent().unwrap_or(self.path()))?;
            let draft = tempfile::NamedTempFile::new_in(self.path())?;
            std::fs::write(&draft, content)?;
            draft.persist(&path)?;
            Ok(())
        };
        write().must(format_args!("write {}", path.display()));
        path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = self.janitor.kill();
        let _ = self.janitor.wait();
    }
}

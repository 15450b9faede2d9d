//! Child processes that cannot outlive this one.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Mutex;

use rustix::process::{Pid, Signal, kill_process};

use crate::failure::{Must, lock, read_log, show_on_panic, tail};
use crate::run::Run;
use crate::scratch::Scratch;
use crate::wait::{wait_for, wait_until};

/// The shell becomes the program, so its pid and exit status are the program's. It leaves a subshell behind, which kills
/// their process group once our end of the pipe closes: on drop, or when this process dies in any way. As the subshell
/// keeps the group alive, that signal cannot reach a stranger who was given a recycled pid.
const SUPERVISOR: &str = r#"exec 3<&0; { read _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec "$@" <"$0" 3<&-"#;

/// Nothing else of the caller's environment reaches a child: no kubeconfig, proxy or cloud credentials.
const INHERITED: [&str; 3] = ["PATH", "TMPDIR", "LLVM_PROFILE_FILE"];

/// A running program. Dropping it kills it.
pub struct Process {
    name: String,
    child: Mutex<Child>,
    stdout: PathBuf,
    stderr: PathBuf,
    _files: Scratch,
}

impl Process {
    /// Output goes to the end of `log`, or else to files of the process's own.
    #[track_caller]
    pub(crate) fn spawn(run: &Run, log: Option<&Path>) -> Self {
        let files = Scratch::create();
        let [stdout, stderr] =
            ["stdout", "stderr"].map(|name| log.map_or_else(|| files.path().join(name), Path::to_owned));
        let open = |path: &Path| File::options().create(true).append(true).open(path).must("open a log file");
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", SUPERVISOR])
            .arg(files.write("stdin", &run.stdin))
            .arg(&run.program)
            .args(&run.args)
            .env_clear()
            .envs(INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?))))
            .env("HOME", files.path())
            .envs(&run.env)
            .stdin(Stdio::piped())
            .stdout(open(&stdout))
            .stderr(open(&stderr))
            .process_group(0);
        if let Some(directory) = &run.directory {
            command.current_dir(directory);
        }
        let child = command.spawn().must(format_args!("start `{run}`"));
        Self { name: run.to_string(), child: Mutex::new(child), stdout, stderr, _files: files }
    }

    pub fn pid(&self) -> u32 {
        lock(&self.child).id()
    }

    pub fn stdout(&self) -> String {
        read_log(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        read_log(&self.stderr)
    }

    /// Has a panic print the end of its standard error.
    pub fn show_on_panic(&self) {
        show_on_panic(&self.stderr);
    }

    /// How it ended, or `None` while it runs.
    pub fn status(&self) -> Option<ExitStatus> {
        lock(&self.child).try_wait().must("ask for a child's status")
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn wait(&self) -> ExitStatus {
        wait_for(&format!("`{}` ends", self.name), || self.status().ok_or_else(|| tail(&self.stderr)))
    }

    /// Waits for a condition, and fails at once if the process ends first.
    #[track_caller]
    pub fn wait_until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        wait_until(what, || holds() || self.status().is_some());
        if let Some(status) = self.status() {
            panic!("`{}` ended ({status}) while waiting until {what}:\n{}", self.name, tail(&self.stderr));
        }
    }

    /// Sends SIGTERM, and does not wait.
    pub fn terminate(&self) {
        let mut child = lock(&self.child);
        if matches!(child.try_wait(), Ok(None)) {
            kill_process(Pid::from_child(&child), Signal::TERM).must("send SIGTERM");
        }
    }

    /// `kill -9`. The process is gone when this returns.
    pub fn kill(&self) {
        let mut child = lock(&self.child);
        let _ = child.kill();
        let _ = child.wait();
    }

    /// Resident memory in bytes. Linux only.
    pub fn rss(&self) -> u64 {
        self.memory("VmRSS:")
    }

    /// The most resident memory that it has had, in bytes. Linux only.
    pub fn peak_rss(&self) -> u64 {
        self.memory("VmHWM:")
    }

    fn memory(&self, field: &str) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.pid())).must("read a process's status");
        let line = status.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default();
        1024 * line.trim_end_matches("kB").trim().parse::<u64>().must(format_args!("read {field} of `{}`", self.name))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

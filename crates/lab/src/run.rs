//! Command lines, run with a clean environment.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::failure::Must;
use crate::process::Process;

/// A command that has not run yet. Of the caller's environment it inherits little more than `PATH`.
#[derive(Clone)]
#[must_use = "nothing runs until run, json, fails, output or spawn is called"]
pub struct Run {
    pub(crate) program: PathBuf,
    pub(crate) args: Vec<OsString>,
    pub(crate) env: BTreeMap<OsString, OsString>,
    pub(crate) stdin: Vec<u8>,
    pub(crate) directory: Option<PathBuf>,
}

/// What a finished command left.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn new(program: impl AsRef<Path>) -> Self {
        Self {
            program: program.as_ref().to_owned(),
            args: vec![],
            env: BTreeMap::new(),
            stdin: vec![],
            directory: None,
        }
    }

    /// Adds arguments, split at white space.
    pub fn args(mut self, words: &str) -> Self {
        self.args.extend(words.split_whitespace().map(OsString::from));
        self
    }

    /// Adds one argument as it is: a path, or text with spaces.
    pub fn arg(mut self, argument: impl AsRef<OsStr>) -> Self {
        self.args.push(argument.as_ref().to_owned());
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.into(), value.as_ref().to_owned());
        self
    }

    pub fn stdin(mut self, input: impl AsRef<[u8]>) -> Self {
        input.as_ref().clone_into(&mut self.stdin);
        self
    }

    pub fn current_dir(mut self, directory: impl AsRef<Path>) -> Self {
        self.directory = Some(directory.as_ref().to_owned());
        self
    }

    /// Starts it in the background.
    #[track_caller]
    pub fn spawn(&self) -> Process {
        Process::spawn(self, None)
    }

    /// Runs it to its end, whatever that is.
    #[track_caller]
    pub fn output(&self) -> Output {
        let process = self.spawn();
        Output { code: process.wait().code(), stdout: process.stdout(), stderr: process.stderr() }
    }

    /// Runs it, requires success, and returns its standard output.
    #[track_caller]
    pub fn run(&self) -> String {
        let Output { code, stdout, stderr } = self.output();
        assert!(code == Some(0), "`{self}` failed with exit code {code:?}:\n{stderr}\n{stdout}");
        stdout
    }

    /// Like [`run`](Self::run), and parses the output.
    #[track_caller]
    pub fn json(&self) -> Value {
        let stdout = self.run();
        serde_json::from_str(&stdout).must(format_args!("read the output of `{self}` as JSON:\n{stdout}\n"))
    }

    /// Runs it, requires failure, and returns its standard error.
    #[track_caller]
    pub fn fails(&self) -> String {
        let Output { code, stdout, stderr } = self.output();
        assert!(code != Some(0), "`{self}` succeeded, and should have failed:\n{stderr}\n{stdout}");
        stderr
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.program.file_name().unwrap_or_default().display())?;
        self.args.iter().try_for_each(|argument| write!(f, " {}", argument.display()))
    }
}

//! moto, a stand-in for AWS.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use crate::failure::Must;
use crate::port::Port;
use crate::process::Process;
use crate::run::Run;
use crate::tools::cache;

const REQUIREMENT: &str = "moto[server]>=5.1,<6";

/// A moto server on loopback. It takes any credentials.
pub struct Moto {
    _process: Process,
    port: Port,
}

impl Moto {
    /// Installs moto in a virtual environment in the lab's cache, unless it is there, and returns its Python.
    pub fn install() -> anyhow::Result<PathBuf> {
        let environment = cache::once("moto-5", |directory| {
            cache::execute(Command::new("python3").args(["-m", "venv"]).arg(directory))?;
            // Most of its modules are never imported, and compiling them all would double the time.
            cache::execute(Command::new(directory.join("bin/pip")).args([
                "install",
                "--no-compile",
                REQUIREMENT,
            ]))
        })?;
        Ok(environment.join("bin/python"))
    }

    #[track_caller]
    pub fn start() -> Self {
        let port = Port::reserve();
        let process = Run::new(Self::install().must("install moto"))
            .args(&format!("-m moto.server --host 127.0.0.1 --port {}", port.address().port()))
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .spawn();
        process.wait_until("moto listens", || TcpStream::connect(port.address()).is_ok());
        Self { _process: process, port }
    }

    /// The value for `AWS_ENDPOINT_URL`.
    pub fn endpoint(&self) -> String {
        format!("http://{}", self.port)
    }
}

//! Headless Chromium, through chromedriver.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use earmark_lab::{Port, Process, Run, Scratch};
use serde_json::{Value, json};
use ureq::Agent;

const FLAGS: [&str; 8] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--window-size=1280,900",
];

/// Dropping it ends the driver's process group, and so the browser.
pub struct Browser {
    agent: Agent,
    url: String,
    _driver: Process,
    _port: Port,
    _profile: Scratch,
}

impl Browser {
    pub fn start() -> anyhow::Result<Self> {
        let (port, profile) = (Port::reserve(), Scratch::create());
        let driver = Run::new("chromedriver")
            .arg(format!("--port={}", port.address().port()))
            .env("TMPDIR", profile.path())
            .spawn();
        driver.wait_until("chromedriver listens", || port.probe("/status") == Some(200));

        let mut flags = FLAGS.to_vec();
        // Chromium refuses to start as root with its sandbox.
        if profile.path().metadata()?.uid() == 0 {
            flags.push("--no-sandbox");
        }
        let agent = Agent::config_builder()
            .proxy(None)
            .http_status_as_error(false)
            .timeout_global(Some(Duration::from_mins(3)))
            .build()
            .new_agent();
        let url = format!("http://{port}/session");
        let mut browser = Self { agent, url, _driver: driver, _port: port, _profile: profile };
        let options = json!({"goog:chromeOptions": {"args": flags}});
        let session = browser.post("", &json!({"capabilities": {"alwaysMatch": options}}))?;
        let id = session["sessionId"].as_str().context("the session has no id")?;
        browser.url = format!("{}/{id}", browser.url);
        Ok(browser)
    }

    /// Returns when the page has loaded.
    pub fn open(&self, file: &Path) -> anyhow::Result<()> {
        self.post("/url", &json!({"url": format!("file://{}", file.display())})).map(drop)
    }

    /// A window cannot be as narrow as a phone, so this emulates one.
    pub fn resize(&self, width: u32) -> anyhow::Result<()> {
        let params = json!({"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false});
        let command = json!({"cmd": "Emulation.setDeviceMetricsOverride", "params": params});
        self.post("/goog/cdp/execute", &command).map(drop)
    }

    pub fn evaluate(&self, expression: &str) -> anyhow::Result<Value> {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []}))
    }

    pub fn type_into(&self, selector: &str, keys: &str) -> anyhow::Result<()> {
        let element = self.find("css selector", selector)?;
        self.post(&format!("{element}/value"), &json!({"text": keys})).map(drop)
    }

    pub fn choose(&self, select: &str, option: &str) -> anyhow::Result<()> {
        self.click(&format!("//select[@id='{select}']/option[.='{option}']"))
    }

    pub fn click(&self, xpath: &str) -> anyhow::Result<()> {
        self.post(&format!("{}/click", self.find("xpath", xpath)?), &json!({})).map(drop)
    }

    /// The element's path in the session.
    fn find(&self, using: &str, value: &str) -> anyhow::Result<String> {
        let found = self.post("/element", &json!({"using": using, "value": value}))?;
        let id = found.as_object().and_then(|reference| reference.values().next()?.as_str());
        Ok(format!("/element/{}", id.context("the element has no id")?))
    }

    fn post(&self, path: &str, body: &Value) -> anyhow::Result<Value> {
        let mut response = self.agent.post(format!("{}{path}", self.url)).send_json(body)?;
        let value = response.body_mut().read_json::<Value>()?["value"].take();
        ensure!(response.status().is_success(), "chromedriver refused {body}: {}", value["message"]);
        Ok(value)
    }
}

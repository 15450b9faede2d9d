//! The page of `earmark report`: its script's types and style, and its filter in a browser.

mod browser;

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, ensure};
use earmark_lab::Lab;
use serde_json::{Value, json};

use self::browser::Browser;
use crate::workspace::{execute, root};

const SOURCES: &str = "crates/earmark/templates/report";
const TSC: &str = "--package=typescript@5.9.3 tsc --allowJs --checkJs --noEmit --strict --target es2022 --moduleDetection force filter.js";
const BIOME: &str = "--package=@biomejs/biome@2.3.8 biome lint --error-on-warnings filter.js page.css";

/// An object's name cannot have a slash, and a context's can.
const HOSTILE_NAME: &str = "<img src=x onerror=\"document.title='run'\"> &amp;";
const HOSTILE_CONTEXT: &str = "</template></title></script><img src=x>";

pub fn check(earmark: &Path) -> anyhow::Result<()> {
    for tool in [TSC, BIOME] {
        let mut npx = Command::new("npx");
        execute(npx.arg("--yes").args(tool.split(' ')).current_dir(root().join(SOURCES)))?;
    }

    let lab = Lab::builder().without_controller_manager().start();
    let page = report(&lab, earmark);
    let browser = Browser::start().context("starting Chromium, through chromedriver")?;
    browser.open(&lab.file("report.html", &page))?;
    check_filter(&browser)?;
    check_names(&browser)?;
    check_narrow(&browser)?;
    browser.open(&lab.file("large.html", enlarged(&page)?))?;
    check_large(&browser)?;
    println!("The report's page works in Chromium.");
    Ok(())
}

fn report(lab: &Lab, earmark: &Path) -> String {
    lab.namespace("shop");
    for (name, group) in [("cart", "pay"), ("checkout", "payments"), ("stray", ""), (HOSTILE_NAME, "")] {
        let role = json!({"metadata": {"name": name, "labels": {"ccloud/support-group": group}}});
        lab.create("/apis/rbac.authorization.k8s.io/v1/namespaces/shop/roles", &role);
    }
    lab.kubectl("config rename-context lab").arg(HOSTILE_CONTEXT).run();
    lab.command(earmark, "report -n shop -o html --context").arg(HOSTILE_CONTEXT).run()
}

fn check_filter(browser: &Browser) -> anyhow::Result<()> {
    let shows = |expected: &[&str]| same("the rows", &names(browser)?, &json!(expected));
    shows(&[HOSTILE_NAME, "stray", "cart", "checkout"])?;
    browser.type_into("#words", "SHOP check")?;
    shows(&["checkout"])?;
    same("the count", &count(browser)?, &json!("1 of 4"))?;
    browser.type_into("#words", "x")?;
    shows(&[])?;

    let backspace = "\u{e003}";
    browser.type_into("#words", &backspace.repeat("checkx".len()))?;
    browser.choose("group", "pay")?;
    shows(&["cart"])?;
    browser.choose("group", "Any team")?;
    browser.choose("state", "unowned")?;
    shows(&[HOSTILE_NAME, "stray"])
}

fn check_names(browser: &Browser) -> anyhow::Result<()> {
    let found = browser.evaluate("[document.images.length, document.title]")?;
    same("images and title", &found, &json!([0, format!("Who owns what: {HOSTILE_CONTEXT} / --namespace shop")]))
}

fn check_narrow(browser: &Browser) -> anyhow::Result<()> {
    browser.resize(360)?;
    let root = "document.documentElement";
    let widths = browser.evaluate(&format!("[innerWidth, {root}.scrollWidth - {root}.clientWidth]"))?;
    same("the width and the overflow", &widths, &json!([360, 0]))
}

/// The same page with 100,000 objects, which a lab would take minutes to hold.
fn enlarged(page: &str) -> anyhow::Result<String> {
    let line = page.lines().find(|line| line.starts_with("stray\t")).context("no line for stray")?;
    let mut lines = String::new();
    for number in 3..100_000 {
        writeln!(lines, "{number:05}-{line}")?;
    }
    Ok(page.replace(line, &lines))
}

fn check_large(browser: &Browser) -> anyhow::Result<()> {
    let rows = || browser.evaluate("document.querySelectorAll('#rows tr').length");
    same("the count", &count(browser)?, &json!("100,000 of 100,000"))?;
    same("the number of rows", &rows()?, &json!(50))?;
    browser.click("//button[@id='more']")?;
    same("the number of rows", &rows()?, &json!(100))?;
    browser.evaluate("dispatchEvent(new Event('beforeprint'))")?;
    same("the number of printed rows", &rows()?, &json!(5000))?;
    browser.type_into("#words", "99999")?;
    same("the rows", &names(browser)?, &json!(["99999-stray"]))
}

fn names(browser: &Browser) -> anyhow::Result<Value> {
    browser.evaluate("[...document.querySelectorAll('#rows td:first-child')].map(td => td.innerText)")
}

fn count(browser: &Browser) -> anyhow::Result<Value> {
    browser.evaluate("document.querySelector('#count').innerText")
}

fn same(what: &str, found: &Value, expected: &Value) -> anyhow::Result<()> {
    ensure!(found == expected, "{what} in the report's page: found {found}, expected {expected}");
    Ok(())
}

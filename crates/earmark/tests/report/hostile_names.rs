//! Names stay text. `cargo xtask check` looks at the page in a browser too.

use crate::scene::{HOSTILE_NAMES, report, rows};

const ESCAPED: [&str; 2] = [r"\u{1b}]0;title\u{7}\u{1b}[2J\u{202e}gpj", r"two\tcells\r\n@lines &amp;"];

fn printed(format: &str) -> String {
    report("-n hostile -o").arg(format).run()
}

#[test]
fn a_terminal_gets_no_control_character() {
    let table = printed("table");
    assert!(table.chars().all(|c| c == '\n' || c == ' ' || c.is_ascii_graphic()), "{table:?}");
    assert!(ESCAPED.iter().all(|name| table.contains(name)), "{table}");
}

#[test]
fn a_spreadsheet_gets_no_formula() {
    let csv = printed("csv");
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records().map(Result::unwrap);
    let roles = records.filter(|record| record[2].starts_with("Role."));
    let names: Vec<_> = roles.map(|record| record[3].to_owned()).collect();
    assert_eq!(names, [ESCAPED[0], HOSTILE_NAMES[0], &format!("'{}", HOSTILE_NAMES[1]), ESCAPED[1]]);
}

#[test]
fn a_page_gets_no_markup_and_loads_nothing() {
    let page = printed("html");
    assert!(page.contains("&#60;img src=x onerror=alert(1)&#62;&#60;!--"), "{page}");
    for active in ["<img", "<!--", "\u{1b}", "\u{202e}", "://", "url(", "href"] {
        assert!(!page.contains(active), "{active}");
    }
}

#[test]
fn json_has_the_exact_names() {
    let names = rows(&report("-n hostile -o json").json()["unownedObjects"], "name");
    assert!(HOSTILE_NAMES.iter().all(|name| names.contains(&(*name).to_owned())), "{names:?}");
}

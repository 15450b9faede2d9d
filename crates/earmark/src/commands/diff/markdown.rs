//! The diff for a pull request.

use std::io;

use earmark_survey::diff::Diff;

use super::sections::{self, Section};
use crate::output;

/// `cluster` is its name among several.
pub fn print(cluster: Option<&str>, diff: &Diff) -> io::Result<()> {
    let heading =
        cluster.into_iter().flat_map(|name| [String::new(), format!("## Cluster {}", cell(name)), String::new()]);
    heading.chain([sections::summary(diff)]).try_for_each(|line| output::line(&line))?;
    for Section { title, header, rows, left_out } in &sections::of(diff) {
        let row =
            |cells: &[String]| format!("| {} |", cells.iter().map(|text| cell(text)).collect::<Vec<_>>().join(" | "));
        let top =
            [String::new(), format!("### {title}"), String::new(), row(header), "|---".repeat(header.len()) + "|"];
        let bottom = left_out.iter().flat_map(|line| [String::new(), line.clone()]);
        top.into_iter()
            .chain(rows.iter().map(|cells| row(cells)))
            .chain(bottom)
            .try_for_each(|line| output::line(&line))?;
    }
    Ok(())
}

/// Anything but plain words and numbers becomes code, in which no forge makes a link, a mention or HTML of it. The two
/// characters that could end the code or the cell are spelt out, as control characters are.
fn cell(text: &str) -> String {
    let is_words = text.chars().all(|c| c.is_ascii_alphanumeric() || " -,()".contains(c));
    if is_words || text.chars().all(|c| c.is_ascii_digit() || ",.".contains(c)) {
        return text.into();
    }
    format!("`{}`", text.replace('`', r"\u{60}").replace('|', r"\u{7c}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_holds_its_text_and_nothing_that_acts() {
        assert_eq!(["data-platform", "1,234.50", "(none)"].map(cell), ["data-platform", "1,234.50", "(none)"]);
        for text in ["@everyone", "<img src=x>", "[a](b)", "www.example.com", "#12", "_a_", "$x$", ":smile:", r"a\"] {
            assert_eq!(cell(text), format!("`{text}`"));
        }
        assert_eq!(cell(r"a`|\|b"), r"`a\u{60}\u{7c}\\u{7c}b`");
    }
}

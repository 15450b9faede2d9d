//! Text with `${name}`, `${pool}` and `${label:KEY}` in it.

use crate::{Map, Text, label};

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(Text),
    Name,
    Pool,
    Label(Text),
}

#[derive(Clone, Debug)]
pub(super) struct Template(Vec<Part>);

/// A node as rules see it.
pub(super) struct View<'a> {
    pub name: &'a Text,
    pub pool: Option<&'a Text>,
    /// Without the labels that rules wrote.
    pub labels: Map,
}

impl Template {
    pub fn literal(text: &str) -> Self {
        Self(vec![Part::Text(text.into())])
    }

    /// `$${` stands for a plain `${`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            parts.push(Part::Text(before.into()));
            if before.ends_with('$') {
                parts.push(Part::Text("{".into()));
                rest = after;
                continue;
            }
            let (variable, after) = after.split_once('}').ok_or("a `${` is not closed")?;
            parts.push(match (variable, variable.strip_prefix("label:")) {
                ("name", _) => Part::Name,
                ("pool", _) => Part::Pool,
                (_, Some(key)) => Part::Label(label::Key::parse(key).map_err(|why| why.to_string())?.text()),
                _ => {
                    return Err(format!("${{{variable}}} is none of ${{name}}, ${{pool}} and ${{label:KEY}}"));
                }
            });
            rest = after;
        }
        parts.push(Part::Text(rest.into()));
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        Ok(Self(parts))
    }

    /// The keys of the labels that it reads.
    pub fn reads(&self) -> impl Iterator<Item = &Text> {
        self.0.iter().filter_map(|part| if let Part::Label(key) = part { Some(key) } else { None })
    }

    /// The text for one node, or else what that node lacks.
    pub fn render(&self, node: &View) -> Result<Text, String> {
        self.join(|variable| match variable {
            Part::Text(text) => Ok(text),
            Part::Name => Ok(node.name),
            Part::Pool => node.pool.ok_or_else(|| "the node has no pool".to_owned()),
            Part::Label(key) => node.labels.get(key).ok_or_else(|| format!("the node has no label {key}")),
        })
    }

    /// The text with the most harmless value for each variable. If it is invalid, it is on every node.
    pub fn sample(&self) -> Text {
        self.0.iter().map(|part| if let Part::Text(text) = part { text } else { "x" }).collect()
    }

    fn join<'a>(&'a self, value: impl Fn(&'a Part) -> Result<&'a Text, String>) -> Result<Text, String> {
        match self.0.as_slice() {
            [only] => value(only).cloned(),
            parts => parts.iter().map(|part| value(part).map(Text::as_str)).collect(),
        }
    }
}

//! Manifests, read as kubectl and Helm read them, and written so that they read the same again.

use earmark_core::label::is_dns_subdomain;
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, NonFiniteFloatPolicy};

#[derive(Clone, Debug)]
pub struct Document {
    /// `FILE:LINE`.
    pub place: String,
    pub object: Value,
    /// The YAML as it was written, if the object is all of it.
    text: Option<String>,
}

/// The documents of a file that are not empty.
pub fn parse(file: &str, text: &str) -> Result<Vec<Document>, String> {
    // `jq` prints one object after the other, which is no YAML.
    if text.trim_start().starts_with(['{', '['])
        && let Ok(objects) = serde_json::Deserializer::from_str(text).into_iter().collect::<Result<Vec<Value>, _>>()
    {
        return Ok(objects.into_iter().map(|object| Document { place: file.into(), object, text: None }).collect());
    }
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut documents = Vec::new();
    for (first_line, yaml) in split(&text) {
        let object = from_yaml(&yaml).map_err(|error| {
            let line = first_line
                + error.location().map_or(0, |at| usize::try_from(at.line()).unwrap_or_default().saturating_sub(1));
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            let hint = if yaml.contains('\u{a0}') {
                "; the document has a no-break space, which is no space to YAML"
            } else {
                ""
            };
            format!("{file}:{line}: invalid YAML: {cause}{hint}")
        })?;
        if !object.is_null() {
            let line = first_line + yaml.lines().take_while(|line| is_blank(line)).count();
            documents.push(Document { place: format!("{file}:{line}"), object, text: Some(yaml) });
        }
    }
    Ok(documents)
}

/// Cuts at the markers, as kubectl does. Each part comes with the number of its first line.
fn split(text: &str) -> Vec<(usize, String)> {
    let mut parts = vec![(1, String::new())];
    for (index, line) in text.split_inclusive('\n').enumerate() {
        let after_marker = line.strip_prefix("---").or(line.strip_prefix("..."));
        match (after_marker.filter(|rest| rest.is_empty() || rest.starts_with(char::is_whitespace)), parts.last_mut()) {
            (Some(rest), _) if rest.trim().is_empty() => parts.push((index + 2, String::new())),
            (Some(rest), _) => parts.push((index + 1, rest.trim_start().into())),
            (None, Some((_, part))) if line.starts_with('%') && part.lines().all(is_blank) => part.push('\n'),
            (None, Some((_, part))) => part.push_str(line),
            (None, None) => {}
        }
    }
    parts
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}

/// Kubernetes reads YAML 1.1, in which `0644` is octal and `yes` is true, and lets a repeated key win.
fn from_yaml(yaml: &str) -> Result<Value, serde_saphyr::Error> {
    if yaml.lines().all(is_blank) {
        return Ok(Value::Null);
    }
    // A List of a whole cluster is one document, so only what aliases can multiply is bounded.
    let budget = serde_saphyr::budget! {
        max_events: usize::MAX, max_nodes: usize::MAX, max_total_scalar_bytes: usize::MAX, max_depth: 100,
        enforce_alias_anchor_ratio: false, max_recorded_anchor_events: 200_000,
    };
    let options = serde_saphyr::options! {
        budget: budget,
        duplicate_keys: DuplicateKeyPolicy::LastWins,
        legacy_octal_numbers: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
        strict_indentation: false,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(yaml, options)
}

impl Document {
    /// The items of a `List`, of a `PodList` and the like, or of a JSON array; else the document itself.
    pub fn into_items(mut self) -> Vec<Self> {
        let item_kind = self.object["kind"].as_str().and_then(|kind| kind.strip_suffix("List")).map(str::to_owned);
        let api_version = self.object["apiVersion"].clone();
        let items = match (&mut self.object, &item_kind) {
            (Value::Array(items), _) => std::mem::take(items),
            (Value::Object(list), Some(_)) if list.contains_key("items") => {
                if let Some(Value::Array(items)) = list.remove("items") { items } else { Vec::new() }
            }
            _ => return vec![self],
        };
        let items = items.into_iter().enumerate().flat_map(|(index, mut object)| {
            if let (Some(fields), Some(kind)) =
                (object.as_object_mut(), item_kind.as_deref().filter(|kind| !kind.is_empty()))
            {
                fields.entry("kind").or_insert_with(|| kind.into());
                fields.entry("apiVersion").or_insert_with(|| api_version.clone());
            }
            Self { place: format!("{}: item {}", self.place, index + 1), object, text: None }.into_items()
        });
        items.collect()
    }

    /// Whether it claims to be an object. A kustomization has a kind, but is none.
    pub fn has_kind(&self) -> bool {
        self.object["kind"].is_string()
            && !self.object["apiVersion"].as_str().is_some_and(|api| api.starts_with("kustomize.config."))
    }

    /// Why the API server would not take this for an object, or would refuse its labels.
    pub fn fault(&self) -> Option<String> {
        let (object, metadata) = (&self.object, &self.object["metadata"]);
        if let Some(field) = ["kind", "apiVersion"].into_iter().find(|field| !object[field].is_string()) {
            return Some(format!("this is not a Kubernetes object: it has no {field}"));
        }
        if !metadata["name"].is_string() && !metadata["generateName"].is_string() {
            return Some(format!("this {} has no metadata.name that is a string", object["kind"].as_str()?));
        }
        // Other groups have rules of their own for names.
        let has_dns_name = ["v1", "apps/v1", "batch/v1"].iter().any(|api| object["apiVersion"] == *api);
        for field in has_dns_name.then_some("name").into_iter().chain(["namespace"]) {
            if let Some(name) = metadata[field].as_str().filter(|name| !name.is_empty() && !is_dns_subdomain(name)) {
                return Some(format!(
                    "metadata.{field}: {name:?} is not a valid name: use lower-case letters, digits and '-'"
                ));
            }
        }
        let is_config_map = object["kind"] == "ConfigMap";
        let maps = [("metadata.labels", &metadata["labels"]), ("metadata.annotations", &metadata["annotations"])];
        maps.into_iter().chain(is_config_map.then(|| ("data", &object["data"]))).find_map(|(path, map)| match map {
            Value::Null => None,
            Value::Object(pairs) => {
                let (key, value) = pairs.iter().find(|(_, value)| !value.is_string() && !value.is_null())?;
                Some(format!("{path}: the value of {key} reads as {value}, and must be a string: put it in quotes"))
            }
            _ => Some(format!("{path} must be a map")),
        })
    }

    /// The YAML of `object`, which is this document's, perhaps with labels. One without stays as it was written.
    pub fn with(&self, object: &Value) -> Result<String, serde_saphyr::SerializeError> {
        let text = self.text.as_deref().unwrap_or_default();
        if *object == self.object && text.ends_with('\n') {
            return Ok(text.into());
        }
        // Helm's `# Source:` line.
        let comments: String = text.split_inclusive('\n').take_while(|line| is_blank(line)).collect();
        let options = serde_saphyr::ser_options! { min_fold_chars: usize::MAX, folded_wrap_chars: usize::MAX };
        Ok(comments + &serde_saphyr::to_string_with_options(object, options)?)
    }
}

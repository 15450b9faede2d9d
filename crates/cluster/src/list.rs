//! Paged lists whose pages stay small in bytes, however large the objects are.
//!
//! The API server counts a page in objects, so each page's count is guessed from the one before. Where large objects
//! follow small ones the guess is wrong, and that page is dropped and asked for again in smaller parts.

use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{Api, Error, Form, Resource, retry};

const FIRST_PAGE: usize = 32;
const LARGEST_PAGE: usize = 500;
/// What a page is meant to have, and what it may have.
const PAGE_BYTES: usize = 512 << 10;
const MOST_BYTES: usize = 4 << 20;

/// Which objects to list or watch.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub resource: Resource,
    pub form: Form,
    /// Empty for all namespaces.
    pub namespace: String,
    /// A field selector; empty for all objects.
    pub fields: String,
    /// A label selector; empty for all objects.
    pub labels: String,
}

impl Query {
    pub fn all(resource: Resource, form: Form) -> Self {
        Self { resource, form, namespace: String::new(), fields: String::new(), labels: String::new() }
    }

    pub(crate) fn url(&self, parameters: &[(&str, &str)]) -> String {
        let parameters =
            parameters.iter().copied().chain([("fieldSelector", &*self.fields), ("labelSelector", &*self.labels)]);
        let mut encoded = form_urlencoded::Serializer::new(String::new());
        encoded.extend_pairs(parameters.filter(|(_, value)| !value.is_empty()));
        format!("{}?{}", self.resource.collection(&self.namespace), encoded.finish())
    }
}

pub struct Pages<'a> {
    api: &'a Api,
    query: &'a Query,
    limit: usize,
    /// The most that `limit` may be. It falls after a page that was too large, and then rises slowly.
    ceiling: usize,
    /// Empty before the first page, and `None` after the last.
    token: Option<String>,
    resource_version: String,
}

impl Api {
    pub fn list<'a>(&'a self, query: &'a Query) -> Pages<'a> {
        Pages {
            api: self,
            query,
            limit: FIRST_PAGE,
            ceiling: LARGEST_PAGE,
            token: Some(String::new()),
            resource_version: String::new(),
        }
    }

    /// The resourceVersion that a list would have now. It only ever goes back when etcd is restored from a snapshot.
    pub async fn resource_version(&self, query: &Query) -> Result<String, Error> {
        let query = Query { form: Form::Metadata, ..query.clone() };
        let mut pages = Pages { limit: 1, ..self.list(&query) };
        pages.next().await?;
        Ok(pages.resource_version)
    }
}

impl Pages<'_> {
    /// The objects of the next page, undecoded, so that one that cannot be read spoils no other. Those of built-in
    /// kinds have no `apiVersion` or `kind`.
    ///
    /// A passing failure is retried a few times. After an error the same page can still be asked for again. If that
    /// error was a 410, the rest of the list is of a later time than its start.
    pub async fn next(&mut self) -> Result<Option<Vec<Box<RawValue>>>, Error> {
        while let Some(token) = &self.token {
            let url = self.query.url(&[("limit", &self.limit.to_string()), ("continue", token)]);
            // One object cannot be split, and neither can the list of an aggregated API that ignores the limit.
            let most = if self.limit > 1 { MOST_BYTES } else { usize::MAX };
            match retry(|| self.api.read_at_most(&url, self.query.form.accept(true), most), Error::is_transient).await {
                Ok(Some(body)) => return self.turn(&body).map(Some),
                Ok(None) => {
                    self.limit = self.limit.div_ceil(32);
                    self.ceiling = self.limit;
                }
                Err(error) => {
                    if let Error::Status { go_on_with: Some(token), .. } = &error {
                        self.token = Some(token.clone());
                    }
                    return Err(error);
                }
            }
        }
        Ok(None)
    }

    /// Where a watch must start to miss nothing after this list.
    pub fn resource_version(&self) -> &str {
        &self.resource_version
    }

    fn turn(&mut self, body: &Bytes) -> Result<Vec<Box<RawValue>>, Error> {
        #[derive(Deserialize)]
        struct List {
            #[serde(default)]
            metadata: Position,
            items: Option<Vec<Box<RawValue>>>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        struct Position {
            resource_version: String,
            r#continue: String,
        }
        let List { metadata, items } = serde_json::from_slice(body)?;
        let items = items.unwrap_or_default();
        self.ceiling = LARGEST_PAGE.min(self.ceiling * 2);
        self.limit = (PAGE_BYTES * items.len().max(1) / body.len().max(1)).clamp(1, self.ceiling);
        self.token = Some(metadata.r#continue).filter(|token| !token.is_empty());
        self.resource_version = metadata.resource_version;
        Ok(items)
    }
}

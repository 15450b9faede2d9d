//! The Query protocol, which EC2 and ELB speak: a form goes in, and XML comes out.

use http::Method;
use serde::{Deserialize, de::DeserializeOwned};

use super::{Aws, session::Service};
use crate::transport::{Operation, Reply, Request};
use crate::{Error, ErrorKind};

pub(super) struct QueryApi {
    pub service: Service,
    pub version: &'static str,
}

impl QueryApi {
    pub async fn call(&self, aws: &Aws, operation: Operation, parameters: Vec<(String, &str)>) -> Result<Reply, Error> {
        let signer = aws.session.signer(&self.service).await?;
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", operation.name), ("Version", self.version)])
            .extend_pairs(parameters)
            .finish();
        let body = Some(("application/x-www-form-urlencoded; charset=utf-8", form));
        aws.transport.call(&signer, &Request { operation, method: Method::POST, url: signer.url("/"), body }).await
    }
}

pub(super) fn xml<T: DeserializeOwned>(reply: &Reply) -> Result<T, Error> {
    quick_xml::de::from_reader(reply.body.as_slice())
        .map_err(|cause| Error::caused(ErrorKind::Unavailable, "unreadable reply", &cause))
}

/// Why a call failed.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
pub(super) struct ErrorBody {
    pub code: String,
    pub message: String,
}

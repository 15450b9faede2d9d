//! Single calls to the API server. None that fails is retried here, as admission and the Lease cannot wait, except
//! once with new credentials after a 401.

use std::{path::Path, sync::Arc, time::Duration};

use bytes::Bytes;
use earmark_core::FIELD_MANAGER;
use http::{HeaderValue, Method, Request, Response, StatusCode, header};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use kube::{
    client::AuthError,
    config::{KubeConfigOptions, Kubeconfig},
};
use serde::{Serialize, de::DeserializeOwned};
use tokio::runtime::Handle;
use tower::BoxError;

use crate::{
    Error,
    credentials::Credentials,
    pool::{Body, Pool},
};

/// A little over the API server's own limit for a request.
const TIMEOUT: Duration = Duration::from_secs(65);

const MERGE_PATCH: &str = "application/merge-patch+json";

/// How much of an object the API server sends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Metadata,
    Whole,
}

impl Form {
    /// An aggregated API that cannot send metadata alone sends the whole object.
    pub(crate) fn accept(self, list: bool) -> &'static str {
        match (self, list) {
            (Self::Whole, _) => "application/json",
            (Self::Metadata, false) => "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json",
            (Self::Metadata, true) => {
                "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
            }
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("cannot set up a connection to the cluster (check --kubeconfig and --context): {0}")]
pub struct ConnectError(String);

#[derive(Clone)]
pub struct Api {
    credentials: Arc<Credentials>,
    context: Arc<str>,
    calls: Pool,
    /// Watches have connections of their own, so that no call waits behind their streams or their data.
    watches: Pool,
}

impl Api {
    /// Uses `kubeconfig` if given, else `KUBECONFIG`, `~/.kube/config` or the Pod's ServiceAccount.
    pub async fn connect(kubeconfig: Option<&Path>, context: Option<&str>) -> Result<Self, ConnectError> {
        let failed = |error: &dyn std::fmt::Display| ConnectError(error.to_string());
        let options = KubeConfigOptions { context: context.map(str::to_owned), ..KubeConfigOptions::default() };
        let mut config = match (kubeconfig, context) {
            (Some(path), _) => {
                let file = Kubeconfig::read_from(path).map_err(|error| failed(&error))?;
                kube::Config::from_custom_kubeconfig(file, &options).await.map_err(|error| failed(&error))?
            }
            (None, Some(_)) => kube::Config::from_kubeconfig(&options).await.map_err(|error| failed(&error))?,
            (None, None) => kube::Config::infer().await.map_err(|error| failed(&error))?,
        };
        config
            .headers
            .push((header::USER_AGENT, HeaderValue::from_static(concat!("earmark/", env!("CARGO_PKG_VERSION")))));
        let credentials = Arc::new(Credentials::load(config).map_err(|error| failed(&error))?);
        let current = || kubeconfig.map_or_else(Kubeconfig::read, Kubeconfig::read_from).ok()?.current_context;
        let context = options.context.or_else(current).unwrap_or_default().into();
        Ok(Self { credentials, context, calls: Pool::new(Handle::current()), watches: Pool::new(Handle::current()) })
    }

    /// The same cluster and credentials, with calls on a new connection that nothing else uses.
    pub(crate) fn with_own_connection(&self) -> Self {
        Self { calls: self.calls.separate(), ..self.clone() }
    }

    /// The name of the kubeconfig's context. It is empty in a Pod.
    pub fn context(&self) -> &str {
        &self.context
    }

    /// The namespace of the kubeconfig's context, or of the Pod.
    pub fn default_namespace(&self) -> &str {
        self.credentials.default_namespace()
    }

    /// Reads the object at `path`; `None` if there is none.
    pub async fn get(&self, path: &str, form: Form) -> Result<Option<Bytes>, Error> {
        match self.read(path, form.accept(false)).await {
            Err(error) if error.is_not_found() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Reads and decodes the whole object at `path`; `None` if there is none.
    pub async fn get_as<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, Error> {
        Ok(self.get(path, Form::Whole).await?.map(|body| serde_json::from_slice(&body)).transpose()?)
    }

    /// Sends a JSON merge patch, and returns the object as it then is.
    pub async fn patch(&self, path: &str, patch: &impl Serialize, reply: Form) -> Result<Bytes, Error> {
        self.write(Method::PATCH, path, MERGE_PATCH, serde_json::to_vec(patch)?, reply).await
    }

    /// Sends a JSON merge patch through validation and admission without storing it, and returns the object as it
    /// would be.
    pub async fn patch_dry_run(&self, path: &str, patch: &impl Serialize, reply: Form) -> Result<Bytes, Error> {
        self.write(Method::PATCH, &format!("{path}?dryRun=All"), MERGE_PATCH, serde_json::to_vec(patch)?, reply).await
    }

    /// Sends a strategic merge patch, which built-in kinds take, and which merges lists by key.
    pub async fn patch_strategic(&self, path: &str, patch: &impl Serialize, reply: Form) -> Result<Bytes, Error> {
        self.write(Method::PATCH, path, "application/strategic-merge-patch+json", serde_json::to_vec(patch)?, reply)
            .await
    }

    /// Creates an object in the collection at `path`.
    pub async fn create(&self, path: &str, object: &impl Serialize) -> Result<Bytes, Error> {
        self.write(Method::POST, path, "application/json", serde_json::to_vec(object)?, Form::Whole).await
    }

    /// Replaces the object at `path`, if it is still at the resourceVersion that `object` names.
    pub async fn replace(&self, path: &str, object: &impl Serialize) -> Result<Bytes, Error> {
        self.write(Method::PUT, path, "application/json", serde_json::to_vec(object)?, Form::Whole).await
    }

    pub(crate) async fn read(&self, path: &str, accept: &str) -> Result<Bytes, Error> {
        self.call(Request::get(path).header(header::ACCEPT, accept), Vec::new()).await
    }

    /// Gives `None`, and hangs up, as soon as the reply has more than `most` bytes.
    pub(crate) async fn read_at_most(&self, path: &str, accept: &str, most: usize) -> Result<Option<Bytes>, Error> {
        let read = async {
            let reply = self.open(Request::get(path).header(header::ACCEPT, accept), Vec::new()).await?;
            match Limited::new(reply.into_body(), most).collect().await {
                Ok(body) => Ok(Some(body.to_bytes())),
                Err(error) if error.is::<LengthLimitError>() => Ok(None),
                Err(error) => Err(Error::transport(&*error)),
            }
        };
        tokio::time::timeout(TIMEOUT, read).await.map_err(|elapsed| Error::transport(&elapsed))?
    }

    async fn write(
        &self,
        method: Method,
        path: &str,
        format: &str,
        body: Vec<u8>,
        reply: Form,
    ) -> Result<Bytes, Error> {
        let separator = if path.contains('?') { '&' } else { '?' };
        let request = Request::builder()
            .method(method)
            .uri(format!("{path}{separator}fieldManager={FIELD_MANAGER}"))
            .header(header::CONTENT_TYPE, format)
            .header(header::ACCEPT, reply.accept(false));
        self.call(request, body).await
    }

    async fn call(&self, request: http::request::Builder, body: Vec<u8>) -> Result<Bytes, Error> {
        let call = async { collect(self.open(request, body).await?.into_body()).await };
        tokio::time::timeout(TIMEOUT, call).await.map_err(|elapsed| Error::transport(&elapsed))?
    }

    /// Sends a request, and returns a successful reply with its body unread.
    pub(crate) async fn open(&self, request: http::request::Builder, body: Vec<u8>) -> Result<Response<Body>, Error> {
        let request = request.body(Full::from(body)).map_err(|error| Error::transport(&error))?;
        // Boxing keeps the future of every caller small.
        let (head, body) = Box::pin(self.send(request)).await.map_err(unsent)?.into_parts();
        if head.status.is_success() {
            return Ok(Response::from_parts(head, body));
        }
        let retry_after = head.headers.get(header::RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = retry_after.map(|seconds: u64| Duration::from_secs(seconds.min(60)));
        Err(Error::from_status(head.status.as_u16(), &collect(body).await?, retry_after))
    }

    async fn send(&self, request: Request<Full<Bytes>>) -> Result<Response<Body>, BoxError> {
        let is_watch = request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair == "watch=true"));
        let pool = if is_watch { &self.watches } else { &self.calls };
        let identity = self.credentials.current();
        let response = identity.send(pool, request.clone()).await?;
        if response.status() == StatusCode::UNAUTHORIZED
            && let Some(identity) = self.credentials.replace(&identity).await
        {
            return identity.send(pool, request).await;
        }
        Ok(response)
    }
}

fn unsent(error: BoxError) -> Error {
    match error.downcast::<AuthError>() {
        // Its root cause alone would blame the API server for the failure of an identity provider.
        Ok(error) => Error::Transport(format!("no credentials: {error}")),
        Err(error) => Error::transport(&*error),
    }
}

async fn collect(body: Body) -> Result<Bytes, Error> {
    Ok(body.collect().await.map_err(|error| Error::transport(&error))?.to_bytes())
}

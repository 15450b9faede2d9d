//! Tags of EBS volumes, EC2 instances and EFS access points.

mod batch;
mod ec2;
mod efs;
mod session;

use earmark_core::tag::{Kind, Resource};
use futures::future::{BoxFuture, FutureExt};

use crate::transport::Transport;
use crate::{Backend, Edit, Error, Failure, Snapshot};
use batch::Batch;
use session::Session;

/// Ends a listing whose pages never do.
const MOST_PAGES: usize = 200;

pub(crate) struct Aws {
    transport: Transport,
    session: Session,
    volumes: Batch,
    instances: Batch,
}

impl Aws {
    pub fn new(transport: Transport) -> Self {
        Self { transport, session: Session::default(), volumes: Batch::default(), instances: Batch::default() }
    }
}

impl Backend for Aws {
    fn read<'a>(&'a self, resource: &'a Resource) -> BoxFuture<'a, Result<Snapshot, Error>> {
        Box::pin(async move {
            let tags = match resource.kind() {
                Kind::EfsAccessPoint => self.list_efs_tags(resource.id()).await,
                Kind::Ec2Instance => {
                    self.instances.read(resource.id(), |ids| self.describe(&ec2::INSTANCES, ids)).await
                }
                _ => self.volumes.read(resource.id(), |ids| self.describe(&ec2::VOLUMES, ids)).await,
            };
            tags.map(Snapshot::from)
        })
    }

    fn write<'a>(
        &'a self,
        resource: &'a Resource,
        _: &'a Snapshot,
        edit: Edit<'a>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        match resource.kind() {
            Kind::EfsAccessPoint => self.edit_efs_tags(resource.id(), edit).boxed(),
            _ => self.edit_ec2_tags(resource.id(), edit).boxed(),
        }
    }
}

/// AWS tells failures apart by their code: its statuses are 400 or 503 for nearly all.
fn failure(status: u16, code: &str) -> Failure {
    match code.trim_end_matches("Exception") {
        "RequestLimitExceeded" | "Throttling" | "TooManyRequests" => Failure::Throttled,
        "UnauthorizedOperation" | "AccessDenied" => Failure::Denied,
        "AuthFailure"
        | "RequestExpired"
        | "ExpiredToken"
        | "InvalidClientTokenId"
        | "UnrecognizedClient"
        | "SignatureDoesNotMatch"
        | "InvalidSignature" => Failure::Credentials,
        code if code.ends_with("NotFound") => Failure::NotFound,
        _ => Failure::of_status(status),
    }
}

fn endless(operation: &str) -> Error {
    Error::new(Failure::Unavailable, format!("{operation}: the reply has over {MOST_PAGES} pages"))
}

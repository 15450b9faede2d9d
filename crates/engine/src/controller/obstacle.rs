//! Why the server has not written what `explain` shows as pending, as far as the reasons are the same for every job.

use earmark_cluster::{Api, Involved};
use earmark_core::preview::Outline;
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use serde::Serialize;

use super::job::Question;

/// What the chart's policy for the restricted profile says, before the field that it guards.
const RESTRICTED: &str = "denied request: Earmark may not change ";

/// What a command has found out about the cluster's server.
#[derive(Clone)]
pub enum Installed {
    /// It did not look, or was not allowed to.
    Unknown,
    No,
    Yes(Server),
}

#[derive(Clone)]
pub struct Server {
    pub namespace: String,
    pub deployment: String,
    pub service_account: String,
    /// Whether any replica is ready. `None` if whoever runs the command may not see the Deployment.
    pub is_running: Option<bool>,
    pub is_dry_run: bool,
}

#[derive(Serialize)]
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
}

impl Obstacle {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }

    pub fn outline(&self) -> Outline {
        let mut outline = Outline::new(format!("Still pending, because {}", self.cause));
        outline.say(format!("fix: {}", self.fix));
        outline
    }

    /// For an object in whose way no job has seen anything of its own.
    pub async fn of_server(api: &Api, question: &Question) -> Self {
        let logs = match &question.server {
            Installed::Yes(server @ Server { namespace, deployment, .. }) => {
                if server.is_running == Some(false) {
                    let fix = format!("see `kubectl -n {namespace} describe deployment {deployment}`");
                    return Self::new(format!("no replica of {server} is ready"), fix);
                }
                if server.is_dry_run {
                    return Self::new(format!("{server} runs with --dry-run"), "set the chart's dryRun to false");
                }
                format!("`kubectl -n {namespace} logs deployment/{deployment} --all-pods`")
            }
            Installed::No | Installed::Unknown => "the server's log".to_owned(),
        };
        match (last_warning(api, question).await, &question.server) {
            (Some((reason, message)), _) => Self::of_warning(&reason, &message),
            (None, Installed::No) => Self::new(
                "no Earmark server was found in this cluster",
                "install the chart; for owner labels alone, `earmark backfill` is enough",
            ),
            (None, Installed::Yes(server)) if server.is_running.is_none() => Self::new(
                format!("{server} has not written it, and you may not see whether that is running"),
                format!("if it stays pending, ask an administrator to read {logs}"),
            ),
            (None, _) => Self::new("the server has not come to it yet", format!("if it stays pending, read {logs}")),
        }
    }

    fn of_warning(reason: &str, message: &str) -> Self {
        const RETRY: &str = "the server tries again within an hour, or as soon as the object changes";
        match message.split_once(RESTRICTED) {
            Some((_, change)) => Self::new(
                format!(
                    "the restricted profile's policy refuses the server's patch, which would change {change}. \
                     Another mutating webhook or policy adds that to the patch, unless it is a key that Earmark once wrote"
                ),
                format!(
                    "update the object yourself, so that the other webhook has nothing left to change, or have that \
                     webhook skip Earmark's account; {RETRY}. A former key goes with `earmark backfill` under your own rights"
                ),
            ),
            None => Self::new(
                format!("the server has run into a problem. Its last Event says {reason}: {message}"),
                format!("remove that cause; {RETRY}"),
            ),
        }
    }
}

impl Server {
    /// Whether its ServiceAccount has this right. `None` if whoever runs the command may not ask that.
    pub async fn may(&self, api: &Api, right: ResourceAttributes) -> Option<bool> {
        let Self { namespace, service_account, .. } = self;
        let groups = ["system:authenticated", "system:serviceaccounts", &format!("system:serviceaccounts:{namespace}")];
        let spec = SubjectAccessReviewSpec {
            user: Some(format!("system:serviceaccount:{namespace}:{service_account}")),
            groups: Some(groups.map(Into::into).into()),
            resource_attributes: Some(right),
            ..SubjectAccessReviewSpec::default()
        };
        let review = SubjectAccessReview { spec, ..SubjectAccessReview::default() };
        let answer = api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", &review).await.ok()?;
        Some(serde_json::from_slice::<SubjectAccessReview>(&answer).ok()?.status?.allowed)
    }
}

impl std::fmt::Display for Server {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Deployment {}/{}", self.namespace, self.deployment)
    }
}

/// Someone who may not read Events still gets the rest of the explanation.
async fn last_warning(api: &Api, Question { resource, id, .. }: &Question) -> Option<(String, String)> {
    Involved::look_up(api, resource, &id.namespace, &id.name).await.last_warning(api).await.ok()?
}

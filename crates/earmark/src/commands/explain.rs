//! `earmark explain`: the engine's own trace for one object.

use earmark_cluster::{Resource, discovery::Discovery};
use earmark_core::{Text, owner::ObjectId};
use earmark_engine::{
    JOBS,
    controller::{
        job::{Explanation, Question},
        obstacle::{Installed, Obstacle},
    },
    team,
};

use crate::{
    config::{Chosen, ConfigArgs, Intent},
    flags::{ClusterArgs, Usage},
    output::{self, Format},
};

#[derive(clap::Args)]
pub struct Args {
    /// The object, as kubectl names it: `pod/web-0`, `deploy/web`, `pvc data-0`, `node/worker-1`
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    object: Vec<String>,
    /// The object's namespace; for a node, Earmark's own [default: the context's]
    #[arg(short, long, value_name = "NAME")]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterArgs,
    #[command(flatten)]
    config: ConfigArgs,
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", value_enum, default_value_t)]
    output: Format,
}

pub async fn run(args: &Args) -> anyhow::Result<()> {
    let named = args.object.join("/");
    let (kind, name) = named
        .split_once('/')
        .filter(|(_, name)| !name.is_empty() && !name.contains('/'))
        .ok_or_else(|| Usage::new(format!("{named:?} does not name an object: write KIND/NAME, as in pod/web-0")))?;
    let local = args.config.local()?;
    let context = super::read_only(args.cluster.connect().await?);
    let Chosen { settings, server } = local.choose(&context.api, None, Intent::READ).await?;
    let settings = super::with_teams(&context.api, settings).await?;
    let resource = find_resource(&*context.discovery().await?, kind)?;
    let namespace = if resource.namespaced { args.namespace.as_deref().unwrap_or(&context.namespace) } else { "" };
    let id = ObjectId::new(resource.kind.clone(), namespace, name);

    let mut explanation = Explanation {
        kind: id.kind.name.clone(),
        namespace: namespace.into(),
        name: name.into(),
        ..Explanation::default()
    };
    let own_namespace = match &server {
        Installed::Yes(server) => Some(Text::new(&server.namespace)),
        Installed::No | Installed::Unknown => args.namespace.as_deref().map(Text::new),
    };
    let question = Question { resource, id, own_namespace, server };
    for job in JOBS {
        job.explain(&context, &settings.jobs, &question, &mut explanation).await?;
    }
    anyhow::ensure!(!explanation.trace.is_empty(), "{} does not exist", output::plain(&question.id.to_string()));
    if let Some(place) = explanation.trace.iter().position(|outline| outline.is_pending) {
        let obstacle = match explanation.obstacle.take() {
            Some(obstacle) => obstacle,
            None => Obstacle::of_server(&context.api, &question).await,
        };
        explanation.trace.insert(place + 1, obstacle.outline());
        explanation.obstacle = Some(obstacle);
    }
    team::add_contacts(&settings.jobs.owners, &mut explanation);
    match args.output {
        Format::Json => output::json(&explanation),
        Format::Table => Ok(explanation.trace.iter().try_for_each(output::outline)?),
    }
}

fn find_resource(discovery: &Discovery, kind: &str) -> anyhow::Result<Resource> {
    match (discovery.named(kind), discovery.failures.first()) {
        (Some(served), _) => Ok(served.resource.clone()),
        (None, Some(failure)) => {
            anyhow::bail!("the kind {kind:?} was not found, perhaps because {failure}")
        }
        (None, None) => {
            Err(Usage::new(format!("the cluster has no kind {kind:?}: see `kubectl api-resources`")).into())
        }
    }
}

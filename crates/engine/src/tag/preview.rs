//! The tags that manifests would get. No cloud is asked: the ledger stands in for the real tags.

use std::collections::HashMap;

use earmark_core::Map;
use earmark_core::ledger::{Ledger, TooNew};
use earmark_core::preview::{Preview, Target};
use earmark_core::tag::{Claim, Holder, Provider, Resource, Settings, Skip, Step, Wanted};
use serde_json::Value;

/// One preview for each claim or claim template, and for each node if instances are tagged. Pass the manifests with
/// their owner and node labels already applied.
pub fn preview(manifests: &[Value], settings: &Settings) -> Vec<Preview> {
    if settings.provider() == Provider::None {
        return Vec::new();
    }
    let of_kind = |kind: &'static str| {
        manifests.iter().filter(move |manifest| {
            manifest["kind"] == kind && matches!(manifest["apiVersion"].as_str(), Some("v1" | "apps/v1"))
        })
    };
    let mut volumes: Vec<_> = of_kind("PersistentVolume").map(|volume| Holder::volume(volume, settings)).collect();
    let mut claims: Vec<_> = of_kind("PersistentVolumeClaim").map(|claim| Claim::of(claim, settings)).collect();
    for set in of_kind("StatefulSet") {
        for claim in Claim::from_templates(set, settings) {
            if !claims.iter().any(|given| given.id.name == claim.id.name && given.id.namespace == claim.id.namespace) {
                claims.push(claim);
            }
        }
    }
    for claim in claims.iter_mut().filter(|claim| claim.id.uid.is_empty()) {
        for volume in &mut volumes {
            volume.bind(claim);
        }
    }
    let by_name: HashMap<_, _> = volumes.iter().map(|volume| (&volume.name, volume)).collect();

    let mut peers = HashMap::<_, Vec<_>>::new();
    for volume in &volumes {
        peers.entry(volume.identity()).or_default().push(volume);
    }

    let mut previews = Vec::new();
    for claim in &claims {
        let mut preview = Preview::new("PersistentVolumeClaim", &claim.id.namespace, &claim.id.name);
        match (by_name.get(&claim.volume), claim.wanted(settings)) {
            (Some(volume), _) => fill(
                &mut preview,
                volume,
                volume.resolve(Some(claim), peers[&volume.identity()].iter().copied(), settings),
                settings,
            ),
            (None, Err(skip)) => preview.notes.push(format!("not tagged: {skip}")),
            (None, Ok(wanted)) => {
                preview.notes.push(
                    "its volume is not among the manifests: the tags hold once it is bound to a cloud disk".into(),
                );
                record(&mut preview, Step::new(&wanted, &Map::new(), Ledger::default(), settings));
            }
        }
        previews.push(preview);
    }
    let nodes: Vec<_> =
        of_kind("Node").filter(|_| settings.tags_nodes()).map(|node| Holder::node(node, settings)).collect();
    for node in &nodes {
        let mut preview = Preview::new("Node", "", &node.name);
        fill(&mut preview, node, node.resolve(None, &nodes, settings), settings);
        previews.push(preview);
    }
    previews
}

fn fill(preview: &mut Preview, holder: &Holder, resolved: Result<(Resource, Wanted), Skip>, settings: &Settings) {
    let step = resolved.and_then(|(resource, wanted)| {
        preview.notes.push(format!("tags go to {resource}"));
        step_from_ledger(holder, &resource, &wanted, settings).map_err(|newer| Skip::Broken(newer.to_string()))
    });
    match step {
        Ok((step, _)) => record(preview, step),
        Err(skip) => preview.notes.push(format!("not tagged: {skip}")),
    }
}

fn record(preview: &mut Preview, step: Step) {
    preview.record(Target::Tag, &step.changes);
    preview.notes.extend(step.notes);
}

/// The step for a resource that has just the tags in its ledger, and that ledger.
pub(super) fn step_from_ledger(
    holder: &Holder,
    resource: &Resource,
    wanted: &Wanted,
    settings: &Settings,
) -> Result<(Step, Ledger), TooNew> {
    let ledger = resource.own(Ledger::parse(holder.ledger.as_deref())?);
    let tags = earmark_core::map(ledger.wrote.tags.iter().map(|(key, entry)| (key, &entry.value)));
    Ok((Step::new(wanted, &tags, ledger.clone(), settings), ledger))
}

//! Puts a price on each object of a cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use earmark_cluster::Error;
use earmark_core::{Map, Text, owner::ObjectId};
use earmark_engine::owner::Gap;

use crate::{
    Amounts, Fold, Prices, Survey, gpu,
    nodes::{self, NODES, Node},
    requests::{Pod, Request},
    volumes::{self, VOLUMES},
};

/// A list in a note stops here.
const MOST_NAMED: usize = 20;

pub struct Meter<'a> {
    prices: &'a Prices,
    nodes: Result<BTreeMap<Text, Node>, Error>,
    shares: Result<HashMap<Text, u64>, Error>,
    pods_at_unit_prices: u64,
    has_shareable_claims: bool,
    unpriced: BTreeSet<Text>,
}

impl<'a> Meter<'a> {
    pub async fn read(survey: &Survey<'a>, fold: &impl Fold) -> Self {
        Self {
            prices: survey.prices,
            nodes: nodes::read(survey, |key| fold.groups_by(key)).await,
            shares: volumes::shares(survey.context).await,
            pods_at_unit_prices: 0,
            has_shareable_claims: false,
            unpriced: BTreeSet::new(),
        }
    }

    /// One object, with its own requests and their cost.
    pub fn measure(&mut self, id: &ObjectId, request: &Request) -> Amounts {
        let mut amounts = Amounts::one_object();
        match request {
            Request::Nothing | Request::Unschedulable => {}
            Request::LoadBalancer => {
                amounts.load_balancers = 1;
                amounts.monthly_cost = self.prices.of_load_balancer();
            }
            Request::Storage { bytes, class, volume, may_be_shared } => {
                self.has_shareable_claims |= may_be_shared;
                let volume = if id.namespace.is_empty() { &id.name } else { volume };
                amounts.storage_bytes =
                    *self.shares.as_ref().ok().and_then(|shares| shares.get(volume)).unwrap_or(bytes);
                amounts.monthly_cost = self.prices.of_storage(amounts.storage_bytes, class);
            }
            Request::Pod(pod) => self.measure_pod(pod, &mut amounts),
        }
        amounts
    }

    fn measure_pod(&mut self, Pod { node, reserved }: &Pod, amounts: &mut Amounts) {
        for (name, quantity) in reserved {
            match name.as_str() {
                "cpu" => amounts.cpu_millis = quantity.millis(),
                "memory" => amounts.memory_bytes = quantity.whole(),
                _ if gpu::is_gpu(name) => amounts.gpus = amounts.gpus.saturating_add(quantity.whole()),
                _ if quantity.0 > 0 => _ = self.unpriced.insert(name.clone()),
                _ => {}
            }
        }
        amounts.monthly_cost = if let Some(node) = self.nodes.as_mut().ok().and_then(|nodes| nodes.get_mut(node)) {
            node.charge(amounts.cpu_millis, amounts.memory_bytes, reserved)
        } else {
            self.pods_at_unit_prices += 1;
            self.prices.of_compute(amounts.cpu_millis, amounts.memory_bytes, gpu::cards(reserved, &Map::new()))
        };
    }

    /// Shows the fold what is left of each node, and what the prices rest on.
    pub fn finish(self, fold: &mut impl Fold, is_whole_cluster: bool) {
        let gap = |subject: &dyn ToString, cause| Gap { subject: subject.to_string(), cause };
        match self.nodes {
            Ok(nodes) => {
                for (name, node) in &nodes {
                    fold.add_node(name, node);
                }
                if self.pods_at_unit_prices > 0 {
                    let cause = "go by the unit prices, as their nodes are virtual or not there";
                    fold.note(gap(&"pods", format!("{} {cause}", self.pods_at_unit_prices)));
                }
            }
            Err(error) if is_whole_cluster || self.pods_at_unit_prices > 0 => {
                let cause = format!("Pods go by the unit prices, and what no Pod requests is left out: {error}");
                fold.warn(gap(&NODES, cause));
            }
            Err(_) => {}
        }
        if let (Err(error), true) = (self.shares, self.has_shareable_claims) {
            fold.warn(gap(&VOLUMES, format!("claims that share a file system each count in full: {error}")));
        }
        if !self.unpriced.is_empty() {
            let mut names: Vec<_> = self.unpriced.iter().take(MOST_NAMED).map(Text::as_str).collect();
            names.extend((self.unpriced.len() > MOST_NAMED).then_some("and more"));
            fold.note(gap(&"requested without a price", names.join(", ")));
        }
    }
}

//! The `prices:` section of the configuration, and what a request costs under it.

use std::collections::BTreeMap;

use earmark_core::{ConfigError, Map, Text, selector::Selector};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Cost, Money,
    money::{LONGEST_CURRENCY, is_currency},
};

const HOURS_A_MONTH: f64 = 730.0;
const GIB: u64 = 1 << 30;

/// What the commands estimate costs with. The defaults are those of OpenCost.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[expect(clippy::doc_markdown, reason = "the comments are the schema's descriptions")]
pub struct Prices {
    /// The name of the prices' currency. Nothing is converted.
    pub currency: String,
    /// One CPU core for an hour.
    #[schemars(range(min = 0))]
    pub cpu_hour: f64,
    /// One GiB of memory for an hour.
    #[serde(rename = "memoryGiBHour")]
    #[schemars(range(min = 0))]
    pub memory_gib_hour: f64,
    /// One GPU for an hour.
    #[schemars(range(min = 0))]
    pub gpu_hour: f64,
    /// One GiB of storage for a month.
    #[serde(rename = "storageGiBMonth")]
    #[schemars(range(min = 0))]
    pub storage_gib_month: f64,
    /// One GiB for a month, by the name of a StorageClass. Other classes cost `storageGiBMonth`.
    pub storage_classes: BTreeMap<String, f64>,
    /// One Service of the type LoadBalancer for an hour.
    #[schemars(range(min = 0))]
    pub load_balancer_hour: f64,
    /// The first entry that matches prices a node. Any other node costs its capacity at the prices above.
    pub nodes: Vec<NodePrice>,
}

/// The price of some nodes. Every field that is given must match.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NodePrice {
    /// The node's label `node.kubernetes.io/instance-type`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance_type: Option<String>,
    /// The name of the node's pool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pool: Option<String>,
    /// A selector for the node's labels.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub selector: Option<Selector>,
    /// One node for an hour.
    #[schemars(range(min = 0))]
    pub hour: f64,
}

impl Default for Prices {
    fn default() -> Self {
        Self {
            currency: "USD".into(),
            cpu_hour: 0.031_611,
            memory_gib_hour: 0.004_237,
            gpu_hour: 0.95,
            storage_gib_month: 0.04,
            storage_classes: BTreeMap::new(),
            load_balancer_hour: 0.025,
            nodes: Vec::new(),
        }
    }
}

impl Prices {
    pub fn check(&self) -> Result<(), ConfigError> {
        if !is_currency(&self.currency) {
            let problem = format!("give up to {LONGEST_CURRENCY} characters without a space, such as EUR");
            return Err(ConfigError::new("prices.currency", problem));
        }
        let check = |key: &str, price: f64| {
            if price.is_finite() && price >= 0.0 {
                return Ok(());
            }
            Err(ConfigError::new(format!("prices.{key}"), format!("a price is 0 or more, and {price} is not")))
        };
        check("cpuHour", self.cpu_hour)?;
        check("memoryGiBHour", self.memory_gib_hour)?;
        check("gpuHour", self.gpu_hour)?;
        check("storageGiBMonth", self.storage_gib_month)?;
        check("loadBalancerHour", self.load_balancer_hour)?;
        for (index, node) in self.nodes.iter().enumerate() {
            check(&format!("nodes[{index}].hour"), node.hour)?;
            let selector = node.selector.as_ref().map_or(Ok(()), Selector::validate);
            selector.map_err(|problem| ConfigError::new(format!("prices.nodes[{index}].selector"), problem))?;
        }
        self.storage_classes.iter().try_for_each(|(class, price)| check(&format!("storageClasses.{class}"), *price))
    }

    pub(crate) fn of_compute(&self, cpu_millis: u64, memory_bytes: u64, gpus: f64) -> Cost {
        Cost {
            cpu: Money::of(cpu_millis, 1000, self.cpu_hour * HOURS_A_MONTH),
            memory: Money::of(memory_bytes, GIB, self.memory_gib_hour * HOURS_A_MONTH),
            gpu: Money::from_units(gpus * self.gpu_hour * HOURS_A_MONTH),
            ..Cost::default()
        }
    }

    pub(crate) fn of_storage(&self, bytes: u64, class: &str) -> Cost {
        let price = self.storage_classes.get(class).unwrap_or(&self.storage_gib_month);
        Cost { storage: Money::of(bytes, GIB, *price), ..Cost::default() }
    }

    pub(crate) fn of_load_balancer(&self) -> Cost {
        Cost { load_balancer: Money::from_units(self.load_balancer_hour * HOURS_A_MONTH), ..Cost::default() }
    }

    /// What `nodes` says that a month of this node costs.
    pub(crate) fn of_node(&self, labels: &Map, pool: Option<&str>) -> Option<Money> {
        let instance_type = labels.get("node.kubernetes.io/instance-type").map(Text::as_str);
        let matching = self.nodes.iter().find(|price| {
            price.instance_type.as_deref().is_none_or(|wanted| instance_type == Some(wanted))
                && price.pool.as_deref().is_none_or(|wanted| pool == Some(wanted))
                && price.selector.as_ref().is_none_or(|selector| selector.matches(labels))
        });
        matching.map(|price| Money::from_units(price.hour * HOURS_A_MONTH))
    }
}

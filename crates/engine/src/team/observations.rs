//! What the leader's jobs see of the Teams in the cluster, for their status.

use std::collections::{BTreeSet, HashMap};

use earmark_core::Text;
use tokio::sync::watch;

/// Each is a Team's name and a message.
pub(crate) type Conflicts = BTreeSet<(Text, String)>;

/// Each part is `None` until its job has looked at everything.
#[derive(Clone, Default)]
pub(super) struct Observed {
    /// By the value of the team label.
    pub workloads: Option<HashMap<Text, usize>>,
    pub over_objects: Option<Conflicts>,
    pub over_nodes: Option<Conflicts>,
    /// The claims that are outranked or match nothing. They are known before `over_objects` is.
    pub remarks: Option<Conflicts>,
}

#[derive(Default)]
pub(crate) struct Observations(watch::Sender<Observed>);

impl Observations {
    pub fn set_workloads(&self, counts: HashMap<Text, usize>) {
        self.set(|observed| &mut observed.workloads, counts);
    }

    pub fn set_conflicts_over_objects(&self, conflicts: Conflicts) {
        self.set(|observed| &mut observed.over_objects, conflicts);
    }

    pub fn set_remarks_on_claims(&self, remarks: Conflicts) {
        self.set(|observed| &mut observed.remarks, remarks);
    }

    pub fn set_conflicts_over_nodes(&self, conflicts: Conflicts) {
        self.set(|observed| &mut observed.over_nodes, conflicts);
    }

    pub(super) fn subscribe(&self) -> watch::Receiver<Observed> {
        self.0.subscribe()
    }

    fn set<T: PartialEq>(&self, part: fn(&mut Observed) -> &mut Option<T>, value: T) {
        self.0.send_if_modified(|observed| {
            let earlier = part(observed).replace(value);
            earlier != *part(observed)
        });
    }
}

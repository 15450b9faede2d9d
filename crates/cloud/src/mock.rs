//! A cloud in memory, for trying Earmark out.

use std::collections::HashMap;
use std::sync::Arc;

use earmark_core::Map;
use earmark_core::tag::Resource;
use futures::future::{self, BoxFuture, FutureExt};
use parking_lot::Mutex;

use crate::{Backend, Edit, Error, Snapshot};

#[derive(Default)]
pub(crate) struct Mock(Mutex<HashMap<Arc<str>, Map>>);

impl Backend for Mock {
    fn read<'a>(&'a self, resource: &'a Resource) -> BoxFuture<'a, Result<Snapshot, Error>> {
        future::ok(self.0.lock().get(resource.id()).cloned().unwrap_or_default().into()).boxed()
    }

    fn write<'a>(
        &'a self,
        resource: &'a Resource,
        before: &'a Snapshot,
        edit: Edit<'a>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        self.0.lock().insert(resource.identity(), edit.apply(&before.tags));
        future::ok(()).boxed()
    }
}

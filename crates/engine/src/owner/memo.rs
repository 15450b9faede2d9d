//! Facts that were read on demand: shared among those who wait for them, remembered briefly, and
//! bounded in number and rate, because anyone who can reach the webhook can ask for one.

use std::{collections::HashMap, sync::Arc, time::Duration};

use earmark_cluster::RateLimit;
use earmark_core::{
    Text,
    owner::{Fact, Need, Record, Release, ReleaseId},
};
use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, watch},
    time::Instant,
};

const REMEMBERED_FOR: Duration = Duration::from_secs(5);
const FAILURE_REMEMBERED_FOR: Duration = Duration::from_secs(1);
const MOST_REMEMBERED: usize = 4096;
const MOST_PENDING: usize = 256;

/// The value of a fact, for each kind of [`Need`].
#[derive(Clone, Debug)]
pub(super) enum Found {
    Object(Record),
    Release(Arc<Release>),
    Hook(ReleaseId),
}

pub(super) type Answer = Fact<Found>;

#[derive(Default)]
struct Slots {
    pending: HashMap<Need, watch::Receiver<Option<Answer>>>,
    answers: HashMap<Need, (Answer, Instant)>,
}

pub(super) struct Memo {
    slots: Arc<Mutex<Slots>>,
    /// To be waited for before each call.
    pub rate: RateLimit,
    /// To be held while a release is fetched and unpacked.
    pub unpacking: Semaphore,
}

impl Memo {
    pub fn new(reads_per_second: u32) -> Self {
        Self { slots: Arc::default(), rate: RateLimit::per_second(reads_per_second), unpacking: Semaphore::new(2) }
    }

    pub fn recall(&self, need: &Need) -> Option<Answer> {
        self.slots
            .lock()
            .answers
            .get(need)
            .filter(|(_, until)| Instant::now() < *until)
            .map(|(answer, _)| answer.clone())
    }

    /// Runs `read` unless someone else already does. It goes on when the caller's deadline has passed,
    /// so that the next caller finds the answer.
    pub async fn share(&self, need: &Need, read: impl Future<Output = Answer> + Send + 'static) -> Answer {
        let unknown = |cause| Fact::Unknown(Text::new_static(cause));
        let mut receiver = {
            let mut slots = self.slots.lock();
            if let Some(receiver) = slots.pending.get(need) {
                receiver.clone()
            } else if slots.pending.len() >= MOST_PENDING {
                return unknown("too many reads are waiting");
            } else {
                let (sender, receiver) = watch::channel(None);
                slots.pending.insert(need.clone(), receiver.clone());
                let (slots, need) = (Arc::clone(&self.slots), need.clone());
                tokio::spawn(async move {
                    let answer = read.await;
                    slots.lock().settle(need, answer.clone());
                    sender.send_replace(Some(answer));
                });
                receiver
            }
        };
        let answer = receiver.wait_for(Option::is_some).await.ok().and_then(|answer| answer.clone());
        answer.unwrap_or_else(|| unknown("the read was given up"))
    }
}

impl Slots {
    fn settle(&mut self, need: Need, answer: Answer) {
        let now = Instant::now();
        self.pending.remove(&need);
        if self.answers.len() >= self.answers.capacity().min(MOST_REMEMBERED) {
            self.answers.retain(|_, (_, until)| now < *until);
        }
        if self.answers.len() < MOST_REMEMBERED {
            let lifetime = if matches!(answer, Fact::Unknown(_)) { FAILURE_REMEMBERED_FOR } else { REMEMBERED_FOR };
            self.answers.insert(need, (answer, now + lifetime));
        }
    }
}

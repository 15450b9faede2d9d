//! Picks the owner from a release's values, walking their tree without building it.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor},
};

use crate::{Text, owner::Settings, shorten};

/// What is left of each path, at one place in the tree.
#[derive(Clone, Copy)]
pub(crate) struct Pick<'a>([Option<&'a str>; 4]);

/// The value at the end of each path, in their order.
#[derive(Default)]
pub(crate) struct Picked([Option<Text>; 4]);

impl Picked {
    /// The group and the service.
    pub fn owner(self) -> [Option<Text>; 2] {
        let [group, service, stored_group, stored_service] = self.0;
        [group.or(stored_group), service.or(stored_service)]
    }
}

impl<'a> Pick<'a> {
    /// Helm stores the values under `config`, so a path may start there too.
    pub fn new(settings: &'a Settings) -> Self {
        let helm = &settings.config.helm;
        let (group, service) = (Some(&*helm.group_value), helm.service_value.as_deref());
        let stored = |path: Option<&'a str>| path?.strip_prefix("config.");
        Self([group, service, stored(group), stored(service)])
    }

    fn scalar(self, value: &str) -> Picked {
        Picked(self.0.map(|path| (path == Some("")).then(|| shorten(value))))
    }
}

impl<'de> DeserializeSeed<'de> for Pick<'_> {
    type Value = Picked;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Picked, D::Error> {
        if self.0 == [None; 4] {
            return IgnoredAny::deserialize(deserializer).map(|_| Picked::default());
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! visit_scalars {
    ($($visit:ident: $type:ty),*) => {$(
        fn $visit<E>(self, value: $type) -> Result<Picked, E> {
            Ok(self.scalar(&value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for Pick<'_> {
    type Value = Picked;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("values")
    }

    // `--set team=1234` gives a number.
    visit_scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_f64: f64);

    fn visit_str<E>(self, value: &str) -> Result<Picked, E> {
        Ok(self.scalar(value))
    }

    fn visit_unit<E>(self) -> Result<Picked, E> {
        Ok(Picked::default())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Picked, A::Error> {
        IgnoredAny.visit_seq(list).map(|_| self.scalar("[…]"))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Picked, A::Error> {
        let mut picked = self.scalar("{…}");
        while let Some(key) = map.next_key::<Text>()? {
            let below = self.0.map(|path| {
                let rest = path.filter(|path| !path.is_empty())?.strip_prefix(&*key)?;
                if rest.is_empty() { Some(rest) } else { rest.strip_prefix('.') }
            });
            for (value, below) in picked.0.iter_mut().zip(map.next_value_seed(Pick(below))?.0) {
                *value = value.take().or(below);
            }
        }
        Ok(picked)
    }
}

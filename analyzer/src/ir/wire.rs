//! What serde needs to send the IR to another process of the same build.

use cranelift_entity::{EntityRef, PrimaryMap};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Args, Routine};

fn collect<'de, D: Deserializer<'de>, T: Deserialize<'de>, C: FromIterator<T>>(from: D) -> Result<C, D::Error> {
    Vec::deserialize(from).map(C::from_iter)
}

pub mod args {
    use super::*;

    pub fn serialize<S: Serializer>(args: &Args, to: S) -> Result<S::Ok, S::Error> {
        args[..].serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Args, D::Error> {
        collect(from)
    }
}

pub mod map {
    use super::*;

    pub fn serialize<K: EntityRef, V: Serialize, S: Serializer>(
        map: &PrimaryMap<K, V>,
        to: S,
    ) -> Result<S::Ok, S::Error> {
        to.collect_seq(map.values())
    }

    pub fn deserialize<'de, K: EntityRef, V: Deserialize<'de>, D: Deserializer<'de>>(
        from: D,
    ) -> Result<PrimaryMap<K, V>, D::Error> {
        collect(from)
    }
}

/// A routine goes by its distance from another static, so it must be one itself.
pub mod routine {
    use super::*;

    static LANDMARK: u8 = 0;

    fn landmark() -> usize {
        (&raw const LANDMARK).expose_provenance()
    }

    pub fn serialize<S: Serializer>(routine: &&'static Routine, to: S) -> Result<S::Ok, S::Error> {
        std::ptr::from_ref(*routine).expose_provenance().wrapping_sub(landmark()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<&'static Routine, D::Error> {
        let address = landmark().wrapping_add(usize::deserialize(from)?);
        // SAFETY: IR is taken only from a process that runs the same executable, whose statics lie alike.
        Ok(unsafe { &*std::ptr::with_exposed_provenance(address) })
    }
}

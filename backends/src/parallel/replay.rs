//! Has the host make the prints that a chunk logged.
//!
//! All of them are rehearsed before any is written, so a chunk that the host declines can still be undone.

use pyp_analyzer::kernel::{Operand, Script};
use rustc_hash::FxHashMap;

use crate::context::Host;
use crate::heap::Heap;
use crate::seq::Seq;

/// The loop's variables that took a result of the host, with the last that each took.
pub type Kept = FxHashMap<usize, u64>;

/// Gives `None` if the chunk must be run again in order.
pub fn print(scripts: &[Script], tag: Option<u8>, log: &Seq, host: &mut dyn Host, heap: &mut Heap) -> Option<Kept> {
    let (mut results, mut kept, mut words) = (FxHashMap::default(), Kept::default(), Vec::new());
    let rehearse = |row: usize| {
        scripts[tag.map_or(0, |tag| log.get(tag.into(), row) as usize)].iter().all(|deferred| {
            words.clear();
            words.extend(deferred.operands.iter().map(|operand| match *operand {
                Operand::Constant(bits) => bits,
                Operand::Column(column) => log.get(column.into(), row),
                Operand::Result(site) => results[&site],
            }));
            // Room for the result.
            words.push(0);
            let done = host.rehearse(deferred.site, &mut words, heap);
            results.insert(deferred.site, words[0]);
            kept.extend(deferred.variable.map(|variable| (variable, words[0])));
            done
        })
    };
    let is_ready = (0..log.len()).all(rehearse);
    host.end_rehearsal(is_ready).then_some(kept)
}

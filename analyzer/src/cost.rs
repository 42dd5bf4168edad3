//! The cost model: what operations cost, and what is worth compiling, vectorising or spreading over threads.
//!
//! Here, operations are priced statically, to compare two forms of one loop. At an entry, [`Shape`] counts the
//! [`Work`] from the arguments, and [`Rates`] turn that into a time for each tier.

pub(crate) mod outlook;
mod rates;
mod work;

use std::time::Duration;

pub use rates::{GpuRates, Prospect, Rates};
pub use work::{Operations, Shape, Work};

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Func, Inst, Op, Unary};

/// Cycles for a call to a routine.
pub const CALL: f64 = 30.0;
/// How many times an inner loop is taken to run.
const TRIPS: f64 = 16.0;
/// Lanes in one vector register, for pricing wide operations.
const REGISTER: f64 = 8.0;

/// A loop gets a kernel once it is expected to take this many times as long as compiling one.
pub const WORTH_A_KERNEL: f64 = 3.0;
/// One entry of a loop must hold this much work to pay for analysing it.
pub const WORTH_ENTERING: Duration = Duration::from_micros(2);
/// The same for restructuring it.
pub const WORTH_THREADS: Duration = Duration::from_micros(10);
/// Long enough to hide the cost of claiming a chunk, short enough to balance the load and keep its data in cache.
pub const CHUNK: Duration = Duration::from_micros(40);
/// A chunk that touches fewer bytes may be longer, since each core fetches ahead into the next, which is another's.
const CHUNK_BYTES: f64 = 65536.0;
/// What a chunk writes and the copy that it saves of that must both fit in a core's cache.
const MOST_SAVED: f64 = 262144.0;
/// A part of a nest that touches this many bytes stays in that cache from row to row.
pub const TILE_BYTES: f64 = 131072.0;
/// So a nest is cut into such parts if it has many, and each byte is met at least this often.
pub const WORTH_TILES: f64 = 4.0;
/// How long they run before they meet. All that they write is saved first, so that must be seldom.
pub const STRIP_BY_TILES: Duration = Duration::from_millis(100);
/// Chunks that run in order have no load to balance, and the less each saves, the nearer the cache that holds it.
pub const CHUNK_IN_ORDER: Duration = Duration::from_micros(4);
/// The longest chunk of a strip that cannot fail, and so is not interrupted.
pub const SURE_CHUNK: Duration = Duration::from_micros(250);
/// A shorter band of a wavefront cannot pay for fetching the one before it from another core.
pub const WORTH_A_BAND: Duration = Duration::from_micros(2);
/// The same for one thread's part of a row, whose ends share cache lines with the next.
pub const WORTH_A_PART: Duration = Duration::from_nanos(200);
/// A nest is cut into such parts only if it takes this many times as long as copying what it writes. One that is bound
/// by memory loses, because each core fetches ahead into the columns of the next.
pub const WORTH_COLUMNS: f64 = 8.0;
/// How long the parts of an interchanged nest run before they meet, which is the most that a failure undoes.
pub const STRIP_BY_COLUMNS: Duration = Duration::from_micros(300);
/// A shorter run of independent iterations does better in order, if that puts lanes on the loops inside it.
pub const WORTH_A_BLOCK: Duration = Duration::from_micros(100);
/// The cycles of an iteration that pay for a loop of their own, and for passing values to it through memory.
pub const WORTH_A_STAGE: f64 = CALL;
/// About the time for which the system lets a thread run when it has to share a core.
pub const LONG_ITERATION: Duration = Duration::from_millis(2);
/// The shortest stretch whose timing is believed.
pub const MEASURABLE: Duration = Duration::from_micros(3);
/// The least predicted speed-up for which lanes are tried.
pub const WORTH_LANES: f64 = 1.15;

/// Roughly the share of a core's throughput that a scalar operation takes.
pub fn cycles(op: Op) -> f64 {
    match op {
        Op::Within(..) | Op::Below => 0.0,
        Op::Binary(op) if op.divides() => 10.0,
        Op::Binary(Binary::FDiv) | Op::Unary(Unary::Sqrt) => 5.0,
        Op::Math(_) | Op::Seq(..) | Op::Host(..) => CALL,
        Op::Invoke(_) => CALL * TRIPS,
        Op::Patch(_) => 3.0,
        Op::Append(_) => 4.0,
        _ => 0.5,
    }
}

/// The cycles that an operation waits for the one before it.
pub const LATENCY: f64 = 3.0;

/// The cycles of one iteration.
pub fn iteration(func: &Func, cfg: &Cfg, nest: &Loop) -> f64 {
    let block = |&block| {
        let is_inner = cfg.depth(block) > nest.depth;
        let work: f64 = func.blocks[block].insts.iter().map(|&value| instruction(func, &func[value], is_inner)).sum();
        let share = if func.blocks[block].cold { 1.0 / TRIPS } else { 1.0 };
        share * (work + 0.5) * TRIPS.powf((cfg.depth(block) - nest.depth).into())
    };
    nest.blocks.iter().map(block).sum()
}

/// How often a block that lies inside this many inner loops is taken to run.
pub fn repeats(depth: u32) -> f64 {
    TRIPS.powf(depth.into())
}

/// How much the cost of a loop counts toward that of its function.
pub fn weight(nest: &Loop) -> f64 {
    repeats(nest.depth)
}

fn instruction(func: &Func, inst: &Inst, is_inner: bool) -> f64 {
    let (scalar, lanes) = (cycles(inst.op), f64::from(func.lanes));
    match inst.op {
        _ if !inst.wide => scalar,
        // In an inner loop a call tends to wait for the one before, while those of several lanes overlap.
        Op::Math(_) if is_inner => 0.7 * scalar * lanes,
        Op::Math(_) => (scalar + 4.0) * lanes,
        Op::Patch(_) => lanes,
        Op::Vector => scalar * lanes,
        Op::Load(..) | Op::Len(_) | Op::Column(..) | Op::Origin | Op::Kind => 1.5 * lanes,
        Op::Store(..) => 4.0 * lanes,
        _ => scalar * lanes / REGISTER,
    }
}

/// The same for a sweep that is bound by memory and copies nothing, where long runs of addresses count for most.
pub fn part_trips(trips: u64, threads: usize, lanes: u64) -> u64 {
    trips.div_ceil(4 * threads as u64).next_multiple_of(lanes)
}

/// The same for a strip that cannot fail.
pub fn sure_trips(each: f64, trips: u64, threads: usize, lanes: u64) -> u64 {
    part_trips(trips, threads, lanes).min(trips_in(SURE_CHUNK, each).next_multiple_of(lanes))
}

/// How many parts to cut a nest's rows into so that each stays in cache, if that is worth doing.
pub fn tiles(work: &Work) -> Option<usize> {
    let is_reused = 8.0 * work.operations.elements >= WORTH_TILES * 2.0 * work.bytes && work.trips >= WORTH_TILES;
    (is_reused && work.bytes >= 16.0 * TILE_BYTES).then_some((work.bytes / TILE_BYTES) as usize)
}

/// The seconds that it takes to save so many elements, in case a chunk must be undone.
pub fn saving(count: u64, are_neighbours: bool) -> f64 {
    1e-8 + count as f64 * if are_neighbours { 1e-10 } else { 1e-9 }
}

/// How many iterations of `each` seconds to put in a chunk, in an entry that does this `work`.
pub fn chunk_trips(each: f64, work: &Work, trips: u64, threads: usize, lanes: u64) -> u64 {
    let by_time = (CHUNK.as_secs_f64() / each) as u64;
    // Data stays in cache through a short loop. Cut by its length alone, each part meets the same thread next time.
    let (part, large_part) = (trips.div_ceil(16 * threads as u64), trips / (4 * threads as u64));
    let trips = match by_time {
        _ if large_part <= by_time => large_part,
        _ if part <= 4 * by_time => part,
        _ => ((CHUNK_BYTES * work.trips / work.bytes) as u64).clamp(by_time, 4 * by_time),
    };
    trips.min((MOST_SAVED * work.trips.max(1.0) / work.written) as u64).max(1).next_multiple_of(lanes)
}

/// How many iterations of `each` seconds take at least `time`.
pub fn trips_in(time: Duration, each: f64) -> u64 {
    (time.as_secs_f64() / each).ceil() as u64
}

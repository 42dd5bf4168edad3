//! The ways to run one kernel, and which of them suits an entry of its loop.
//!
//! The choice is made afresh at each entry, from its arguments. Each way has its own code, made when first needed.

use std::mem::offset_of;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pyp_analyzer::dependence::{self, Elements, Independent};
use pyp_analyzer::ir::{Class, Level, verify};
use pyp_analyzer::kernel::{Access, Kernel, Touch, Variable};
use pyp_analyzer::lanes::Loops;
use pyp_analyzer::restructure::{Relay, Schedule, interchange, stages, wavefront};
use pyp_analyzer::{cost, kernel};

use super::machine::Machine;
use super::relay::Baton;
use super::undo::Live;
use super::variants::Variants;
use crate::code::CompileError;
use crate::context::Context;

/// The number of chunks in a strip, for each thread.
pub const CHUNKS: u64 = 48;
/// The share of a loop's time that may go on proofs that lead to nothing.
const WASTE: f64 = 0.02;
/// A share of its time that saving for an undo may take.
const NEGLIGIBLE: f64 = 0.05;
/// A kernel is split in no more ways than this.
const MOST_SPLITS: usize = 4;
/// Of this many strips whose chunks wait for each other, one runs alone, and a few on all threads whatever they measured.
const ROUND: u32 = 40;
/// Threads are taken to lose after this many strips in a row, since those that slept start late.
const LOSSES: u32 = 4;

pub struct Schedules {
    /// The first is for independent iterations.
    ways: Vec<Way>,
    /// Forms that the kernel does not have, or that measured slower than the graph.
    refused: Vec<Form>,
    study: Option<Arc<Study>>,
    /// The seconds spent on proofs that led to no way.
    wasted: f64,
}

#[derive(Clone, PartialEq)]
enum Form {
    Independent,
    InOrder,
    Interchange,
    /// With the classes that tie iterations together.
    Stages(Vec<Class>),
    /// With the rows in a band.
    Wavefront(u64),
}

pub struct Way {
    form: Form,
    pub variants: Variants,
    /// Set if its chunks wait for each other.
    pub baton: Option<Baton>,
    pace: Pace,
    chunk_in_order: Duration,
}

/// A way that is right for the rest of an entry, and what names the elements that its chunks write.
pub struct Choice {
    pub way: usize,
    pub proof: Independent,
    /// When the proofs began, since they count toward its cost.
    pub asked: Instant,
}

/// The rest of an entry, whose iterations are not all independent.
pub struct Entry<'a> {
    pub kernel: &'a Kernel,
    pub args: &'a [u64],
    pub trips: u64,
    /// The seconds that an iteration takes.
    pub each: f64,
    pub work: &'a cost::Work,
    /// The seconds of work that the loop has had, if costs matter.
    pub seen: Option<f64>,
    /// It covers too few iterations, but names what any of them writes.
    pub proof: &'a Independent,
    pub has_inner_kernels: bool,
    /// The loops directly inside it have come to run in order themselves.
    pub holds_only_order: bool,
    /// The loop has not been analysed before, so those inside it may not have been either.
    pub is_first: bool,
}

/// What does not change from entry to entry.
struct Study {
    depth: u32,
    rows: Option<u64>,
    splits: bool,
    interchanges: bool,
    /// The kernel with only its writes, and with only the accesses of each class.
    writes: Kernel,
    classes: Vec<(Class, Kernel)>,
}

/// Threads that wait for each other lose if one has no core, so they are timed against one thread alone.
#[derive(Default)]
struct Pace {
    /// The seconds that an iteration last took on one thread, and in how many strips in a row several were slower.
    alone: Option<f64>,
    losses: u32,
    strips: u32,
}

impl Schedules {
    pub const INDEPENDENT: usize = 0;

    pub fn new(kernel: &Kernel, machine: &Machine) -> Result<Self, CompileError> {
        let variants = Variants::new(Loops::independent(kernel), machine)?;
        let way = Way::new(Form::Independent, variants, None);
        Ok(Self { ways: vec![way], refused: Vec::new(), study: None, wasted: 0.0 })
    }

    pub fn way(&mut self, index: usize) -> &mut Way {
        &mut self.ways[index]
    }

    /// The graph runs the entries that would have run this way.
    pub fn give_up(&mut self, index: usize) {
        self.refused.push(self.ways[index].form.clone());
    }

    /// Gives a way, and a proof that names what it writes if it needs another than the entry's.
    pub fn choose(
        &mut self,
        entry: &Entry<'_>,
        live: &Live,
        machine: &Machine,
    ) -> Result<Option<(usize, Option<Independent>)>, CompileError> {
        let Entry { kernel, args, trips, .. } = *entry;
        let study = Arc::clone(self.study.get_or_insert_with(|| Arc::new(Study::of(kernel))));
        // A named back end leaves inner loops to their own kernels, unless they are chains that no kernel could help.
        let may_hide_loops = !machine.forced || !entry.has_inner_kernels || machine.threads == 1;
        let (rows, splits) =
            (study.rows.filter(|_| may_hide_loops || study.depth == 2), study.splits && may_hide_loops);
        if study.interchanges
            && let Some(way) = self.by_columns(entry, live, machine)?
        {
            return Ok(Some((way, None)));
        }
        if (rows.is_some() || splits) && self.may_prove(entry) {
            let (start, prove) = (Instant::now(), |kernel: &Kernel| dependence::prove(kernel, args, trips, live));
            // A chunk saves what it may write before it waits, so no other may write that.
            let writes = prove(&study.writes);
            let tied = || study.classes.iter().filter(|(_, only)| prove(only).trips() < trips).map(|it| it.0).collect();
            let follows = |_: &u64| dependence::keeps_lag(kernel, args, trips, live, wavefront::LAG as u64);
            if writes.trips() == trips {
                let wavefront = rows.into_iter().filter(follows).map(Form::Wavefront);
                for form in splits.then(tied).map(Form::Stages).into_iter().chain(wavefront) {
                    if let Some(way) = self.find(form, kernel, machine)? {
                        return Ok(Some((way, Some(writes))));
                    }
                }
            }
            self.wasted += start.elapsed().as_secs_f64();
        }

        // One kernel spares the graph a question for each inner loop, but keeps that loop off the other threads.
        let is_light = entry.holds_only_order || entry.each < 2.0 * cost::WORTH_THREADS.as_secs_f64();
        if !may_hide_loops || !is_light || study.depth < 2 || kernel.variables.contains(&Variable::Carried) {
            return Ok(None);
        }
        let fine = entry.best_chunk(live);
        let coarse = entry.proof.coarse().filter(|_| fine.1 > NEGLIGIBLE);
        let coarse = coarse.map(|proof| (Entry { proof: &proof, ..*entry }.best_chunk(live), Some(proof)));
        let ((length, saving), proof) = coarse.filter(|(it, _)| it.1 < fine.1).unwrap_or((fine, None));
        if !machine.forced && saving > 1.0 {
            return Ok(None);
        }
        let way = self.find(Form::InOrder, kernel, machine)?;
        way.into_iter().for_each(|way| self.ways[way].chunk_in_order = length);
        Ok(way.map(|way| (way, proof)))
    }

    fn may_prove(&self, entry: &Entry<'_>) -> bool {
        entry.seen.is_none_or(|seen| self.wasted <= WASTE * seen)
    }

    fn by_columns(&mut self, entry: &Entry<'_>, live: &Live, machine: &Machine) -> Result<Option<usize>, CompileError> {
        // Longer rows are shared one at a time, which balances the load better.
        let is_short =
            (2.0 * cost::WORTH_A_PART.as_secs_f64()..cost::WORTH_A_BLOCK.as_secs_f64()).contains(&entry.each);
        let computes = || cost::WORTH_COLUMNS * entry.saving(cost::STRIP_BY_COLUMNS, live) < 1.0;
        let shares = || machine.threads > 1 && if machine.forced { !entry.is_first } else { is_short && computes() };
        let suits = || cost::tiles(entry.work).is_some() || shares();
        if !self.may_prove(entry) || self.refused.contains(&Form::Interchange) || !suits() {
            return Ok(None);
        }
        let start = Instant::now();
        if dependence::keeps_to_columns(entry.kernel, entry.args, entry.trips, live) {
            return self.find(Form::Interchange, entry.kernel, machine);
        }
        self.wasted += start.elapsed().as_secs_f64();
        Ok(None)
    }

    fn find(&mut self, form: Form, kernel: &Kernel, machine: &Machine) -> Result<Option<usize>, CompileError> {
        if self.refused.contains(&form) {
            return Ok(None);
        }
        if let Some(known) = self.ways.iter().position(|way| way.form == form) {
            return Ok(Some(known));
        }
        if matches!(form, Form::Stages(_)) && self.ways.len() + self.refused.len() > MOST_SPLITS {
            return Ok(None);
        }
        let chunks = CHUNKS as usize * machine.threads;
        let baton = Baton::new(chunks, kernel.variables.len(), machine.target.attention);
        // It stays refused unless all goes well.
        self.refused.push(form.clone());
        let Some(loops) = form.build(kernel, &Baton::relay()) else { return Ok(None) };
        verify(&loops.body, Level::Kernel).map_err(|broken| CompileError::Broken(broken.to_string()))?;
        let waits = matches!(form, Form::Stages(_) | Form::Wavefront(_));
        let (variants, baton) = (Variants::new(loops, machine)?, waits.then_some(baton));
        self.refused.pop();
        self.ways.push(Way::new(form, variants, baton));
        Ok(Some(self.ways.len() - 1))
    }
}

impl Entry<'_> {
    /// How long a chunk that runs in order should be, and its [`Entry::saving`]. Where iterations write the same
    /// elements again, a longer one saves no more.
    fn best_chunk(&self, live: &Live) -> (Duration, f64) {
        let (mut length, mut saving) = (cost::CHUNK_IN_ORDER, self.saving(cost::CHUNK_IN_ORDER, live));
        while saving > NEGLIGIBLE && length < cost::LONG_ITERATION {
            let longer = 4 * length.max(Duration::from_secs_f64(self.each));
            match self.saving(longer, live) {
                less if less < saving / 2.0 => (length, saving) = (longer, less),
                _ => break,
            }
        }
        (length, saving)
    }

    /// The time to save what a stretch of this length may overwrite, over that of running it.
    fn saving(&self, length: Duration, live: &Live) -> f64 {
        let (trips, mut seconds) = (cost::trips_in(length, self.each).min(self.trips), 0.0);
        self.proof.footprint(0, trips, live, &mut |_, elements| {
            seconds += match elements {
                Elements::Span(span) => cost::saving(span.count, span.stride == 1),
                Elements::List { indexes, .. } => cost::saving(indexes.len() as u64, false),
            }
        });
        seconds / (self.each * trips as f64)
    }
}

impl Form {
    fn build(&self, kernel: &Kernel, relay: &Relay) -> Option<Loops> {
        match self {
            Form::Independent => Some(Loops::independent(kernel)),
            Form::InOrder => Some(Loops::in_order(kernel)),
            Form::Interchange => interchange::build(kernel, offset_of!(Context, part) / 8),
            Form::Stages(tied) => stages::build(kernel, tied, relay),
            Form::Wavefront(rows) => wavefront::build(kernel, *rows, relay),
        }
    }
}

impl Study {
    fn of(kernel: &Kernel) -> Self {
        let only = |keep: &dyn Fn(&Access) -> bool| {
            let mut only = kernel.clone();
            only.accesses.retain(keep);
            only
        };
        let splits = stages::is_promising(kernel);
        let mut classes: Vec<_> = kernel.accesses.iter().map(|access| access.class).filter(|_| splits).collect();
        classes.sort_unstable();
        classes.dedup();
        Self {
            depth: kernel::depth(kernel),
            rows: wavefront::rows(kernel),
            splits,
            interchanges: interchange::fits(kernel),
            writes: only(&|access| access.touch == Touch::Write),
            classes: classes.into_iter().map(|class| (class, only(&|access| access.class == class))).collect(),
        }
    }
}

impl Way {
    fn new(form: Form, variants: Variants, baton: Option<Baton>) -> Self {
        Self { form, variants, baton, pace: Pace::default(), chunk_in_order: cost::CHUNK_IN_ORDER }
    }

    pub fn schedule(&self) -> Option<Schedule> {
        match self.form {
            Form::Independent => None,
            Form::InOrder => Some(Schedule::InOrder),
            Form::Interchange => Some(Schedule::Interchange),
            Form::Stages(_) => Some(Schedule::Stages),
            Form::Wavefront(_) => Some(Schedule::Wavefront),
        }
    }

    /// On one thread, Cranelift's code for it is the graph's loop with more to do.
    pub fn needs_llvm(&self, alone: bool) -> bool {
        match self.form {
            Form::InOrder | Form::Interchange => true,
            Form::Wavefront(_) => false,
            _ => alone,
        }
    }

    /// Whether one call of its code can repeat a whole strip.
    pub fn may_repeat(&self) -> bool {
        self.baton.is_none() && self.variants.is_settled()
    }

    /// How many of these threads to use for the next strip.
    pub fn threads(&mut self, offered: usize, each: f64, is_tiled: bool, forced: bool) -> usize {
        match self.form {
            _ if is_tiled => offered,
            Form::Independent => offered,
            Form::InOrder => 1,
            _ if forced || offered == 1 => offered,
            Form::Wavefront(rows) if each * (rows as f64) < cost::WORTH_A_BAND.as_secs_f64() => 1,
            _ if !self.pace.is_for_all() => 1,
            Form::Interchange => offered.min((each / cost::WORTH_A_PART.as_secs_f64()) as usize).max(1),
            _ => offered,
        }
    }

    /// How many iterations to put in each chunk, of those that are left. Under a checkpoint, chunks copy nothing.
    pub fn chunk(&self, each: f64, work: &cost::Work, left: u64, threads: usize, lanes: u64, is_covered: bool) -> u64 {
        match self.form {
            Form::Interchange if threads > 1 => cost::trips_in(cost::STRIP_BY_COLUMNS, each / threads as f64),
            Form::InOrder | Form::Interchange if is_covered => cost::trips_in(cost::CHUNK, each),
            Form::Independent if is_covered => cost::part_trips(left, threads, lanes),
            // Much of its time may go into saving what it overwrites, which `each` leaves out.
            Form::InOrder | Form::Interchange => cost::trips_in(self.chunk_in_order, self.pace.alone.unwrap_or(each)),
            // A chunk cannot start until the last band of the one before has.
            Form::Wavefront(rows) if threads > 1 => rows,
            Form::Wavefront(rows) => cost::trips_in(cost::CHUNK_IN_ORDER, each).next_multiple_of(rows),
            _ => cost::chunk_trips(each, work, left, threads, lanes),
        }
    }

    /// The time of an iteration, after a new measurement. Waiting adds to that, and would shrink the chunks.
    pub fn revise(&self, old: f64, new: f64, threads: usize) -> f64 {
        if self.baton.is_some() && threads > 1 { new.min(1.05 * old) } else { new }
    }

    /// Records that a strip on these threads took so many seconds for each iteration.
    pub fn end_strip(&mut self, threads: usize, each: f64) {
        let pace = &mut self.pace;
        match pace.alone {
            _ if threads == 1 => pace.alone = Some(each),
            Some(alone) if each > alone => pace.losses = pace.losses.saturating_add(1),
            _ => pace.losses = 0,
        }
    }
}

impl Pace {
    fn is_for_all(&mut self) -> bool {
        self.strips = self.strips.wrapping_add(1);
        match self.strips % ROUND {
            LOSSES => false,
            turn => turn < LOSSES || self.losses < LOSSES,
        }
    }
}

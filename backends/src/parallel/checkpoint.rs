//! Spares sweeps that are bound by memory the copy that each chunk makes in case it must be undone.
//!
//! The arrays that they write are copied once, and each strip after that is only noted. If a chunk fails, the arrays
//! are put back and the noted strips run again, as far as the last good chunk. That gives the same bits provided that
//! nothing else has changed what they read or wrote. So whatever may have, ends the checkpoint: the graph says when it
//! writes such a class, and so do a call to the host, a collection, any other kernel and the end of the graph's run.

use std::mem::offset_of;
use std::sync::Arc;

use parking_lot::Mutex;
use pyp_analyzer::cfg::{Cfg, Loop};
use pyp_analyzer::ir::{Block, Class, Cursor, Emit, End, Func, Math, Op, Storage, Ty};
use pyp_analyzer::kernel::{self, Kernel, Touch};

use super::machine::Machine;
use super::undo::Live;
use crate::code::{Code, RETURNED};
use crate::context::Context;
use crate::heap::Heap;

/// The most bytes that are copied, with the cost model and without it.
const MOST_BYTES: [usize; 2] = [64 << 20, 1 << 18];
/// The seconds that it takes to copy a byte, and how many bytes a thread copies at a time.
const EACH_BYTE: f64 = 1e-10;
const PIECE: usize = 1 << 18;
/// A copy is made once sweeps have gone undisturbed for this many times as long as it takes.
const PAYBACK: f64 = 4.0;
/// A sweep that is this many times dearer than the copy has little to gain, and one as much cheaper writes little of it.
const RATIO: f64 = 20.0;
/// The most seconds of sweeps that may have to run again, which Ctrl-C would wait for.
const LONGEST: f64 = 0.1;
/// What a graph leaves in [`Context::changes`], unless all it did was to enter the loop of one kernel.
const CHANGED: i64 = -1;

#[derive(Default)]
pub struct Checkpoint {
    /// The address of each array, and its bytes. The buffers past `count` are kept for next time.
    arrays: Vec<(usize, Vec<u8>)>,
    count: usize,
    /// Each strip's code and arguments.
    strips: Vec<(Arc<Code>, Box<[u64]>)>,
    /// The seconds of sweeps since the last disturbance, and how many of them came before the copy.
    calm: f64,
    began: f64,
}

/// A kernel that can run again from a checkpoint: it writes only numbers, in its arguments, and keeps nothing else.
pub struct Sweep {
    targets: Vec<usize>,
    classes: Vec<Class>,
    /// The graph runs its iterations without entering another loop, and so without saying so.
    pub is_innermost: bool,
    /// The calm as it last saw it, and how long the one before that lasted.
    calms: [f64; 2],
}

impl Sweep {
    pub fn of(kernel: &Kernel) -> Option<Sweep> {
        let body = &kernel.body;
        let mut classes = Vec::new();
        for &value in body.blocks.values().flat_map(|block| &block.insts) {
            match body[value].op {
                Op::Load(class, _) | Op::Store(class, _) | Op::Len(class) | Op::Column(class, _) => classes.push(class),
                Op::Math(Math::Identify) => return None,
                op if op.is_pure() || op.exit().is_some() || matches!(op, Op::Within(..) | Op::Below) => {}
                _ => return None,
            }
        }
        let target = |access: &kernel::Access| match body.classes[access.class][..] {
            [storage] if storage != Storage::Ref && access.address.is_direct() => {
                Some(access.address.path.as_ref()?.root as usize)
            }
            _ => None,
        };
        let writes = kernel.accesses.iter().filter(|access| access.touch == Touch::Write);
        let targets: Vec<_> = writes.map(target).collect::<Option<_>>()?;
        (kernel.gathers_nothing() && !targets.is_empty()).then(|| Sweep {
            targets,
            classes,
            is_innermost: kernel::depth(kernel) == 1,
            calms: [0.0; 2],
        })
    }
}

impl Checkpoint {
    /// Something else may have changed what the sweeps use.
    pub fn disturb(&mut self) {
        (self.count, self.calm) = (0, 0.0);
        self.strips.clear();
    }

    /// Takes note of what the graph has done since it last called a kernel, now that it calls this one.
    pub fn notice(&mut self, changes: i64, id: usize) {
        if changes != 0 && changes != id as i64 + 1 {
            self.disturb();
        }
    }

    /// Whether the next strip may do without undo copies. It is part of an entry that holds `work` seconds.
    pub fn covers(machine: &mut Machine, sweep: &mut Sweep, args: &[u64], work: f64, live: &Live) -> bool {
        let mut this = std::mem::take(&mut machine.checkpoint);
        if this.calm < sweep.calms[0] {
            sweep.calms[1] = sweep.calms[0];
        }
        sweep.calms[0] = this.calm;
        if this.calm - this.began > LONGEST {
            this.count = 0;
        }
        // A target that the loop will not get as far as writing may be a handle, which has no column.
        let targets = sweep.targets.iter().map(|&word| live.seq(args[word])).filter(|seq| !seq.is_empty());
        let mut arrays: Vec<_> = targets.map(|seq| seq.column(0)).collect();
        arrays.sort_unstable_by_key(|array| (array.as_ptr(), array.len()));
        arrays.dedup_by_key(|array| (array.as_ptr(), array.len()));
        let cost = |arrays: &[&[u8]]| arrays.iter().map(|array| array.len()).sum::<usize>() as f64 * EACH_BYTE;
        let is_bound = work <= RATIO * cost(&arrays);
        let held = &this.arrays[..this.count];
        arrays.retain(|array| !held.iter().any(|it| it.0 == array.as_ptr() as usize && it.1.len() == array.len()));

        let bytes = held.iter().map(|it| it.1.len()).chain(arrays.iter().map(|array| array.len())).sum::<usize>();
        let pays = this.calm.max(sweep.calms[1]) >= PAYBACK * cost(&arrays) && RATIO * work >= cost(&arrays);
        let covers = bytes <= MOST_BYTES[usize::from(machine.forced)]
            && if machine.forced { this.calm > 0.0 } else { is_bound && pays };
        if this.count == 0 || !covers {
            (this.count, this.began) = (0, this.calm);
            this.strips.clear();
        }
        arrays.into_iter().filter(|_| covers).for_each(|array| this.copy(array, machine));
        machine.checkpoint = this;
        covers
    }

    fn copy(&mut self, array: &[u8], machine: &mut Machine) {
        self.arrays.resize_with(self.arrays.len().max(self.count + 1), Default::default);
        let fits = |it: &(usize, Vec<u8>)| it.1.len() == array.len();
        match self.arrays[self.count..].iter().position(fits) {
            Some(spare) => self.arrays.swap(self.count, self.count + spare),
            None => self.arrays.splice(self.count.., [(0, vec![0; array.len()])]).for_each(drop),
        }
        let (address, bytes) = &mut self.arrays[self.count];
        *address = array.as_ptr() as usize;
        let pieces = Mutex::new(bytes.chunks_mut(PIECE).zip(array.chunks(PIECE)));
        machine.share(machine.threads.min(array.len() / PIECE).max(1), &|| {
            std::iter::from_fn(|| pieces.lock().next()).for_each(|(to, from)| to.copy_from_slice(from));
        });
        self.count += 1;
    }

    /// Counts a strip that took so many seconds, whether or not it was covered.
    pub fn pass(&mut self, seconds: f64) {
        self.calm += seconds;
    }

    /// Notes the iterations that a covered strip committed. `args` are as they were before it.
    pub fn note(&mut self, code: &Arc<Code>, mut args: Box<[u64]>, trips: u64) {
        args[0] = trips;
        self.strips.push((Arc::clone(code), args));
    }

    /// Leaves the arrays as the noted strips alone would have.
    ///
    /// # Safety
    /// No thread may be running a chunk, and every disturbance since the copy must have been reported.
    pub unsafe fn recover(&mut self, heap: &mut Heap) {
        for (address, bytes) in self.arrays[..self.count].iter().rev() {
            // SAFETY: the array is still there, since nothing has been freed or resized.
            unsafe { std::ptr::copy_nonoverlapping(bytes.as_ptr(), *address as *mut u8, bytes.len()) };
        }
        for (code, args) in self.strips.iter().filter(|(_, args)| args[0] > 0) {
            let mut words = vec![0; code.words];
            // No request to stop reaches this rank.
            let mut context = Context { rank: i64::MIN, ..Context::new(args, &mut words, heap, 0) };
            // SAFETY: the code has run these iterations before, with these arguments and on the same data.
            let status = unsafe { code.call(&mut context) };
            assert!(status == RETURNED, "a strip failed when it ran again");
        }
        self.disturb();
    }
}

/// Makes a graph say when it may change a class that a sweep uses. There is an entry in `sweeps` for each kernel.
///
/// An innermost loop says so once, as it is entered. If it is a sweep's, the kernel may yet run all of it, so it leaves
/// the kernel's number instead, and whoever gives iterations back to it must end the checkpoint.
pub fn report_changes(graph: &mut Func, sweeps: &[Option<&Sweep>]) {
    let is_used = |class: Class| sweeps.iter().flatten().any(|sweep| sweep.classes.contains(&class));
    let cfg = Cfg::new(graph);
    let ops = |block: Block| graph.blocks[block].insts.iter().map(|&value| graph[value].op);
    let changes = |block: Block| ops(block).any(|op| [op.writes(), op.resizes()].into_iter().flatten().any(is_used));
    let sweep_of = |nest: &Loop| {
        let is_sweep = |id: u32| sweeps[id as usize].is_some_and(|sweep| sweep.is_innermost);
        nest.blocks.iter().flat_map(|&block| ops(block)).find_map(|op| match op {
            Op::Kernel(id) if is_sweep(id) => Some(i64::from(id) + 1),
            _ => None,
        })
    };
    // After the last whole iteration, the graph runs on as far as the loop's test.
    let precedes_a_test = |nest: &Loop, block: Block| {
        let is_out = |to: Block| !nest.contains(to) && !matches!(graph.blocks[to].end, End::Exit(_));
        let mut later = nest.blocks.iter().skip_while(|&&other| other != block);
        later.any(|&other| graph.blocks[other].end.successors().into_iter().any(is_out))
    };
    let mut reports = Vec::new();
    for &block in cfg.order.iter().filter(|&&block| changes(block)) {
        let innermost = cfg.innermost(block).filter(|&it| cfg.loops.iter().all(|nest| nest.parent != Some(it)));
        match innermost.map(|index| (&cfg.loops[index], sweep_of(&cfg.loops[index]))) {
            Some((nest, Some(_))) if precedes_a_test(nest, block) => reports.push((block, CHANGED)),
            Some((nest, number)) => reports.extend(nest.entries.iter().map(|&it| (it, number.unwrap_or(CHANGED)))),
            None => reports.push((block, CHANGED)),
        }
    }
    reports.sort_unstable();
    reports.dedup();
    for (block, number) in reports {
        let mut at = Cursor::new(graph, block);
        let (context, word) =
            (at.func.floating(Op::Context, Ty::Int), at.int((offset_of!(Context, changes) / 8) as i64));
        let (mut changes, changed) = (at.int(number), at.int(CHANGED));
        if number != CHANGED {
            let (before, none) = (at.emit(Op::Read(Storage::I64), &[context, word], Ty::Int), at.int(0));
            let is_first = at.eq(before, none);
            changes = at.select(is_first, changes, changed);
        }
        at.emit(Op::Write(Storage::I64), &[context, word, changes], Ty::Unit);
    }
}

//! A compiled graph with its kernels: the unit that the host runs.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use crossbeam_channel::{Receiver, TryRecvError};
use pyp_analyzer::forks::Plan;
use pyp_analyzer::helpers::Helper;
use pyp_analyzer::ir::{Exit, Func};
use pyp_analyzer::kernel::Kernel;
use pyp_analyzer::restructure::Schedule;

use crate::code::{Code, CompileError};
use crate::context::{Context, Host};
use crate::cranelift;
use crate::forks::ForkStats;
use crate::gpu::Anchor;
use crate::gpu::barriers::{self, Needs};
use crate::heap::Heap;
use crate::helpers::{Failure, Helpers};
use crate::lower::FORCED;
use crate::parallel::{self, KernelStats, Machine, Site};

pub struct Program {
    code: Making,
    sites: Vec<Site>,
    /// For each site, that of the loop around it.
    parents: Vec<Option<usize>>,
    /// Whether it was compiled for data that stays on the GPU.
    has_barriers: bool,
    thresholds: Vec<AtomicU64>,
    words: Vec<u64>,
    reached: Vec<bool>,
    /// Under stress, which guard of the next run is to fail, counting from 1.
    pub fuel: i64,
    helpers: Option<Helpers>,
    /// How many frames deep its helpers may go in the next run.
    pub frames: i64,
}

enum Making {
    Ready(Code),
    Coming(Receiver<Result<Code, CompileError>>),
}

/// How a run ended.
pub struct Ended<'a> {
    pub exit: Exit,
    /// Nothing was wrong: the guard was failed for stress.
    pub forced: bool,
    /// Why a helper failed, if that is what ended it.
    pub failure: Option<Failure>,
    /// They start with the values of the exit's state.
    pub words: &'a [u64],
}

/// What a running graph may call.
pub struct Run<'a> {
    host: &'a mut dyn Host,
    machine: &'a mut Machine,
    sites: &'a mut [Site],
    parents: &'a [Option<usize>],
    has_barriers: bool,
    thresholds: &'a [AtomicU64],
    words: usize,
}

impl Program {
    /// If `is_unhurried`, another thread may make the machine code.
    pub fn compile(
        graph: &Func,
        kernels: Vec<Kernel>,
        is_unhurried: bool,
        machine: &mut Machine,
    ) -> Result<Program, CompileError> {
        let parents: Vec<_> = kernels.iter().map(|kernel| kernel.parent).collect();
        let sites = kernels.into_iter().enumerate().map(|(id, kernel)| Site::new(kernel, parents.contains(&Some(id))));
        let (mut sites, has_barriers): (Vec<_>, _) = (sites.collect(), machine.gpu.is_in_use());
        let (prepared, target) = (prepare_graph(graph, &mut sites, has_barriers), machine.target);
        let code = match is_unhurried && machine.has_threads() {
            true => Making::Coming(machine.in_background(move || cranelift::compile(&prepared, target))),
            false => Making::Ready(cranelift::compile(&prepared, target)?),
        };
        let thresholds = sites.iter().map(|_| AtomicU64::new(Site::FIRST_THRESHOLD)).collect();
        let loops = graph.blocks.values().filter_map(|block| block.source).max().map_or(0, |last| last as usize + 1);
        Ok(Program {
            words: Vec::new(),
            code,
            sites,
            parents,
            has_barriers,
            thresholds,
            reached: vec![false; loops],
            fuel: i64::MAX,
            helpers: None,
            frames: 0,
        })
    }

    /// Adds the helpers that the graph invokes.
    pub fn with_helpers(self, helpers: &[Helper], machine: &Machine) -> Result<Program, CompileError> {
        let helpers = (!helpers.is_empty()).then(|| Helpers::compile(helpers, machine)).transpose()?;
        Ok(Program { helpers, ..self })
    }

    /// Whether it has its machine code. `None` if it never will.
    pub fn is_ready(&mut self) -> Option<bool> {
        if let Making::Coming(coming) = &self.code {
            match coming.try_recv() {
                Err(TryRecvError::Empty) => return Some(false),
                delivery => self.code = Making::Ready(delivery.ok()?.ok()?),
            }
        }
        Some(true)
    }

    /// Compiles its graph again if the GPU has come into use since, so that data can stay there.
    pub fn adapt(&mut self, graph: &Func, machine: &Machine) {
        if !self.has_barriers && machine.gpu.is_in_use() && self.sites.iter().any(|site| site.offload.has_launched()) {
            self.has_barriers = true;
            match cranelift::compile(&prepare_graph(graph, &mut self.sites, true), machine.target) {
                Ok(code) => self.code = Making::Ready(code),
                Err(error) => {
                    self.sites.iter_mut().for_each(|site| site.offload.way_back = None);
                    self.sites[0].stats.error = Some(error);
                }
            }
        }
    }

    /// Runs until the graph leaves. It must be ready.
    ///
    /// # Safety
    /// `inputs` must have the types that the graph gave them. Each reference among them, and each that the host
    /// returns, must be to a sequence of `heap` that belongs to the class it is used as, and to no other.
    pub unsafe fn run(
        &mut self,
        inputs: &[u64],
        heap: &mut Heap,
        host: &mut dyn Host,
        machine: &mut Machine,
    ) -> Ended<'_> {
        let Making::Ready(code) = &self.code else { unreachable!("a program runs only when it is ready") };
        // The host may leave a word even where the graph reads none.
        self.words.resize(code.words + 1, 0);
        machine.checkpoint.disturb();
        machine.gpu.begin_run();
        let start = self.helpers.as_mut().and_then(|helpers| helpers.start_run(machine));
        let mut context = Context::new(inputs, &mut self.words, heap, 0);
        let mut run = Run {
            host,
            machine,
            sites: &mut self.sites,
            parents: &self.parents,
            has_barriers: self.has_barriers,
            thresholds: &self.thresholds,
            words: self.words.len(),
        };
        (context.reached, context.fuel) = (self.reached.as_mut_ptr(), self.fuel);
        context.thresholds = self.thresholds.as_ptr();
        context.run = std::ptr::from_mut(&mut run).cast();
        if let Some(helpers) = &mut self.helpers {
            (helpers.inputs, helpers.frames) = (inputs.as_ptr(), self.frames);
            context.helpers = helpers;
        }
        // SAFETY: the caller's promise, and `words` was sized for this code.
        let exit = unsafe { code.call(&mut context) };
        let failure = self.helpers.as_mut().and_then(|helpers| helpers.finish_run(start));
        let anchor = machine.gpu.end_run();
        self.sites.iter_mut().for_each(Site::end_run);
        if let Some(Anchor { exit, words }) = anchor {
            self.words[..words.len()].copy_from_slice(&words);
            return Ended { exit, forced: true, failure: None, words: &self.words };
        }
        Ended { exit: Exit::from_u32(exit as u32), forced: exit & FORCED != 0, failure, words: &self.words }
    }

    /// Whether the graph has got as far as this source loop.
    pub fn has_reached(&self, source: u32) -> bool {
        self.reached.get(source as usize) == Some(&true)
    }

    /// What was planned for the calls of its helpers, and what came of it for the one with this number.
    pub fn forks(&self, helper: usize) -> Option<(&Plan, ForkStats)> {
        self.helpers.as_ref().map(|helpers| (&helpers.plan, helpers.stats(helper)))
    }

    pub fn kernels(&self) -> impl Iterator<Item = &KernelStats> {
        self.sites.iter().map(|site| &site.stats)
    }
}

/// The graph, with all that its sites need it to tell them.
fn prepare_graph(graph: &Func, sites: &mut [Site], wants_barriers: bool) -> Func {
    let may_launch: Vec<_> = sites.iter_mut().map(|site| wants_barriers && site.may_use_gpu()).collect();
    let mut graph = Cow::Borrowed(graph);
    let ways = if may_launch.contains(&true) { barriers::add(graph.to_mut(), &may_launch) } else { Vec::new() };
    let mut telling = parallel::telling_changes(&graph, sites.iter().map(|site| &site.proofs));
    let sweeps: Vec<_> = sites.iter().map(|site| site.sweep.as_ref()).collect();
    if sweeps.iter().any(Option::is_some) {
        parallel::report_changes(telling.to_mut(), &sweeps);
    }
    let prepared = telling.into_owned();
    sites.iter_mut().zip(ways).for_each(|(site, way)| site.offload.way_back = way);
    prepared
}

/// # Safety
/// The context must be the one that [`Program::run`] made, with its graph paused in a call.
unsafe fn parts<'a>(context: &Context) -> (&'a mut Run<'a>, &'a mut [u64], &'a mut Heap) {
    // SAFETY: the caller's promise. All three outlive the call, and the graph holds no reference to them.
    unsafe {
        let run = &mut *context.run.cast::<Run<'a>>();
        let words = std::slice::from_raw_parts_mut(context.words, run.words);
        (run, words, &mut *context.heap)
    }
}

/// # Safety
/// As for [`parts`].
pub(crate) unsafe fn machine<'a>(context: &Context) -> &'a mut Machine {
    // SAFETY: the caller's promise.
    unsafe { parts(context) }.0.machine
}

pub(crate) unsafe extern "C" fn call_host(context: &Context, site: u64) -> u64 {
    // SAFETY: only graphs call this.
    let (run, words, heap) = unsafe { parts(context) };
    run.machine.checkpoint.disturb();
    run.host.perform(site as u32, words, heap)
}

pub(crate) unsafe extern "C" fn call_kernel(context: &Context, id: usize) -> u64 {
    // SAFETY: only graphs call this, with the kernel's arguments in the words.
    unsafe {
        let (run, words, heap) = parts(context);
        run.machine.checkpoint.notice(context.changes.swap(0, Ordering::Relaxed), id);
        Site::look_ahead(run.sites, id, words);
        let is_inside =
            |&other: &usize| std::iter::successors(run.parents[other], |&it| run.parents[it]).any(|it| it == id);
        run.sites[id].holds_offloads = run.machine.gpu.is_in_use()
            && (id..run.sites.len()).filter(is_inside).any(|it| run.sites[it].hopes_for_gpu());
        let mut inner = (id..run.sites.len()).filter(|&it| run.parents[it] == Some(id)).map(|it| &run.sites[it].stats);
        let is_in_order = |it: &KernelStats| it.schedule == Some(Schedule::InOrder) && !it.is_mostly_threaded();
        run.sites[id].holds_only_order = inner.clone().next().is_some() && inner.all(is_in_order);
        let wait = run.sites[id].offer(words, &run.thresholds[id], heap, run.host, run.machine);
        context.held.store(run.machine.gpu.held().0, Ordering::Relaxed);
        // The graph gets its barriers when it is next entered.
        if !run.has_barriers && run.sites[id].offload.has_launched() {
            run.machine.target.attention.raise();
        }
        wait
    }
}

/// Gives 0 unless the graph must leave.
pub(crate) unsafe extern "C" fn call_barrier(context: &Context, needs: u64) -> u64 {
    // SAFETY: only graphs call this.
    let gpu = &mut unsafe { parts(context) }.0.machine.gpu;
    let is_sound = gpu.provide(Needs(needs));
    context.held.store(gpu.held().0, Ordering::Relaxed);
    (!is_sound).into()
}

pub(crate) unsafe extern "C" fn call_collect(context: &Context, count: usize) -> u64 {
    // After a failure, the anchor's sequences must stay. The next barrier makes the graph leave.
    // SAFETY: only graphs call this.
    if unsafe { call_barrier(context, Needs::ALL.0) } != 0 {
        return 0;
    }
    // SAFETY: the same, with the references of their state in the words.
    let (run, words, heap) = unsafe { parts(context) };
    run.machine.checkpoint.disturb();
    let mut roots = words[..count].to_vec();
    run.host.roots(&mut roots, heap);
    roots.extend(run.sites.iter().flat_map(|site| site.proofs.references()));
    heap.collect(roots, |seq| run.host.release(seq));
    0
}

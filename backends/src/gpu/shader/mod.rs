//! Turns a kernel into compute shaders that give the CPU's bits, and their results back into the kernel's.
//!
//! [`pyp_analyzer::grid`] decides what each thread does. This writes that as WGSL, which [`translate`] makes into SPIR-V
//! that no driver may reorder or fuse. It never sees a device: a [`Launch`] says what to bind and dispatch.
//!
//! | binding | what it holds |
//! | --- | --- |
//! | 0 | [`Launch::parameters`], as uniforms |
//! | 1 | [`Launch::result_words`] words that start as zero. The first is a [`Failure`] |
//! | 2 | [`Launch::row_words`] words that start as zero, if the kernel has logs |
//! | 3 | if [`Program::has_heads`], `length << 32 \| first element` for each numbered sequence |
//! | 4 on | [`Program::bindings`] |
//!
//! A thread goes on after it has failed, so the bindings that are written may then hold anything. Its subscripts are
//! not clamped: Vulkan's robust buffer access, which wgpu turns on, keeps them within the buffers.

mod bindings;
mod body;
mod frame;
mod groups;
mod operations;
mod parameters;
mod results;
mod spirv;
mod structure;

use std::sync::Arc;

use pyp_analyzer::dependence::Memory;
pub use pyp_analyzer::grid::Refusal;
use pyp_analyzer::grid::{Evaluator, Grid, MOST_AXES, Reuse, Shape, Thread};
use pyp_analyzer::ir::Func;
use pyp_analyzer::kernel::Kernel;
use rustc_hash::FxHashMap;

use crate::seq::{Layout, Seq};
use bindings::Bindings;
pub use bindings::{Binding, Route, Source};
use groups::Groups;
use parameters::Parameters;
pub use results::{Failure, Finished};
pub use spirv::translate;

/// The threads in a workgroup.
pub const GROUP: u32 = 256;
/// The most iterations in one dispatch, so that a thread's rank fits 32 bits.
const MOST_ITERATIONS: u64 = 1 << 31;
/// The most bytes of rows that one dispatch logs.
const MOST_LOGGED: u64 = 64 << 20;
/// After this many launches in a row whose results could not be foreseen, that is no longer tried.
const MOST_MISSES: u32 = 2;

/// What matters of an adapter.
#[derive(Clone, Copy, Debug)]
pub struct Abilities {
    /// Its `fma` rounds once.
    pub fuses: bool,
    /// It ends long loops early, as lavapipe does.
    pub cuts_loops: bool,
    /// The storage buffers that a shader may have, and the bytes in each.
    pub most_bindings: u32,
    pub most_bytes: u64,
    /// The bytes of memory that a workgroup may have.
    pub most_shared: u32,
    /// How many threads keep it busy.
    pub threads: u64,
}

impl Abilities {
    /// What this refuses, every adapter does.
    pub const BEST: Abilities = Abilities {
        fuses: true,
        cuts_loops: false,
        most_bindings: u32::MAX,
        most_bytes: 1 << 31,
        most_shared: u32::MAX,
        threads: 1 << 15,
    };
}

/// Where the sequences are on the device.
pub trait Places {
    /// For a [`Source::Argument`]: the position in the binding of its first element, which may be outside.
    fn first(&self, binding: usize) -> i64;
    /// The device's name for a reference. That of [`Seq::nothing`] is 0.
    fn number(&self, reference: u64) -> u32;
    fn reference(&self, number: u32) -> u64;
}

pub struct Shader {
    /// Its number among those of its program.
    pub id: usize,
    pub wgsl: String,
    /// The source loops whose iterations are threads.
    pub sources: Vec<u32>,
    /// Each thread runs a tile of iterations.
    pub blocked: bool,
    thread: Thread,
    uniforms: Parameters,
}

pub struct Launch {
    pub shader: Arc<Shader>,
    pub parameters: Vec<u64>,
    pub groups: [u32; 2],
    /// The kernel's iterations that it runs, which may be fewer than were asked for.
    pub trips: u64,
    /// The iterations of the innermost loops that are spread.
    pub threads: u64,
    pub result_words: usize,
    pub row_words: usize,
    /// What [`Finished::words`] will be unless it fails. Only the first of the results is then used.
    pub foreseen: Option<Vec<u64>>,
}

/// The shaders of one kernel, each made when it is first needed.
pub struct Program {
    grid: Grid,
    abilities: Abilities,
    bindings: Bindings,
    logs: Vec<&'static Layout>,
    /// By the shape with no copies.
    outlines: FxHashMap<Shape, Outline>,
    shaders: FxHashMap<Shape, Arc<Shader>>,
    made: usize,
    misses: u32,
}

/// What is known of a thread that runs one iteration.
struct Outline {
    thread: Thread,
    reuse: Reuse,
    results_alone: Func,
}

impl Program {
    pub fn new(kernel: &Kernel, abilities: Abilities) -> Result<Program, Refusal> {
        let grid = Grid::new(kernel, abilities.fuses, Seq::nothing())?;
        let bindings = Bindings::of(grid.body())?;
        let others = 1 + usize::from(!kernel.logs.is_empty()) + usize::from(!bindings.routes.is_empty());
        if bindings.all.len() + others > abilities.most_bindings as usize {
            return Err(Refusal::TooManyArrays);
        }
        if results::shared_bytes(&kernel.variables) > abilities.most_shared {
            return Err(Refusal::TooManyReductions);
        }
        let logs = kernel.logs.iter().map(|log| Layout::of(&kernel.body.classes[log.class])).collect();
        let (outlines, shaders) = Default::default();
        Ok(Program { grid, abilities, bindings, logs, outlines, shaders, made: 0, misses: 0 })
    }

    pub fn bindings(&self) -> &[Binding] {
        &self.bindings.all
    }

    pub fn has_heads(&self) -> bool {
        !self.routes().is_empty()
    }

    /// The ways to all sequences that need a head.
    pub fn routes(&self) -> &[Route] {
        &self.bindings.routes
    }

    /// Plans a dispatch for the first of `trips` iterations that are known to be independent.
    pub fn launch(
        &mut self,
        args: &[u64],
        trips: u64,
        memory: &impl Memory,
        places: &impl Places,
    ) -> Result<Launch, Failure> {
        let trips = trips.min(MOST_ITERATIONS);
        let (mut shape, mut extents) = self.grid.spread(args, trips, MOST_ITERATIONS, memory).ok_or(Failure::Guard)?;
        let outline = self.outlines.entry(shape).or_insert_with(|| {
            let thread = self.grid.thread(&shape);
            Outline { reuse: Reuse::new(&thread.func, shape.axes), results_alone: thread.results_alone(), thread }
        });
        let (lines, each) = (outline.thread.lines() as u64, extents[1..].iter().product::<u64>());
        let logged = (MOST_LOGGED.min(self.abilities.most_bytes) / 8).checked_div(lines);
        extents[0] = trips.min(logged.unwrap_or(MOST_ITERATIONS) / each);
        if extents[0] == 0 {
            return Err(Failure::TooLong);
        }
        let (inputs, threads) = (self.grid.inputs(args, &extents), extents[0] * each);

        let mut foreseen = None;
        if self.misses < MOST_MISSES && lines == 0 {
            let mut last = Evaluator::new(&outline.results_alone, &inputs, memory);
            last.coordinates = extents.map(|extent| extent - 1);
            foreseen = last.results().and_then(|outputs| results::of_last_thread(&outline.thread, &outputs));
            self.misses = if foreseen.is_some() { 0 } else { self.misses + 1 };
        }
        shape.reports = foreseen.is_none();
        shape.copies = outline.reuse.copies(&extents, self.abilities.threads);
        let groups = Groups::new(&shape, &extents, &outline.reuse, self.abilities.threads).ok_or(Failure::TooLong)?;
        let shader = self.shader(shape);
        let mut parameters = groups.parameters();
        shader.uniforms.append(&shader.thread.func, &inputs, memory, places, &mut parameters)?;
        Ok(Launch {
            parameters,
            groups: groups.dispatch(),
            trips: extents[0],
            threads,
            result_words: results::words(&shader.thread.outputs, groups.count),
            row_words: (lines * threads) as usize,
            foreseen,
            shader,
        })
    }

    /// Reads what a dispatch left in the bindings for its results and its rows.
    pub fn finish(
        &mut self,
        launch: &Launch,
        results: &[u64],
        rows: &[u64],
        places: &impl Places,
    ) -> Result<Finished, Failure> {
        if let Some(failure) = Failure::of(results[0]) {
            if failure == Failure::Ragged {
                self.narrow();
            }
            return Err(failure);
        }
        let thread = &launch.shader.thread;
        let words = match &launch.foreseen {
            Some(words) => words.clone(),
            None => results::read(thread, &results[..launch.result_words], places)?,
        };
        Ok(Finished { words, logs: results::logs(thread, &self.logs, &rows[..launch.row_words], places) })
    }

    /// Makes later launches assume less, after [`Failure::Ragged`].
    pub fn narrow(&mut self) {
        self.grid.narrow();
        self.outlines.clear();
        self.shaders.clear();
    }

    fn shader(&mut self, shape: Shape) -> Arc<Shader> {
        Arc::clone(self.shaders.entry(shape).or_insert_with(|| {
            let thread = self.grid.thread(&shape);
            let uniforms = Parameters::of(&thread.func, &self.bindings, self.grid.rows);
            let scope = frame::Scope {
                thread: &thread,
                shape: &shape,
                bindings: &self.bindings,
                parameters: &uniforms,
                rows: self.grid.rows,
                has_logs: !self.logs.is_empty(),
                abilities: self.abilities,
            };
            let (wgsl, sources) = (frame::write(&scope), self.grid.sources(shape.axes));
            self.made += 1;
            Arc::new(Shader {
                id: self.made - 1,
                wgsl,
                sources,
                blocked: shape.copies != [1; MOST_AXES],
                thread,
                uniforms,
            })
        }))
    }
}

//! Says which bytes of the host each binding of a launch stands for, and which of them it reads and writes.
//!
//! A column that is too long to bind gets a window. The rows of a list of lists go end to end in one pool.
//! It may name too many bytes as used, but never too few, and leaves out of `wanted` only what is sure to be written.

use std::ops::Range;
use std::sync::Arc;

use pyp_analyzer::dependence::{self, Memory};
use pyp_analyzer::ir::{Class, Op, Storage, Ty};
use pyp_analyzer::kernel::{self, Kernel, Reach};
use rustc_hash::FxHashMap;

use super::device::{ALIGNMENT, Limits};
use super::fault::Fault;
use super::ranges::Ranges;
use super::shader::{Binding, Places, Program, Route, Source};
use super::transfer::{Segment, UNIT};
use crate::parallel::Live;
use crate::seq::{Layout, Seq};

/// What placing a kernel's launches needs to know of it.
pub struct Uses {
    reaches: Vec<Reach>,
    /// The arguments that are references.
    references: Vec<usize>,
}

#[derive(Default)]
pub struct Placement {
    /// One for each of the program's bindings.
    pub contents: Vec<Content>,
    firsts: Vec<i64>,
    pub heads: Option<Vec<u8>>,
    /// The device's number for each reference, and the reverse.
    numbers: FxHashMap<u64, u32>,
    references: Vec<u64>,
}

pub enum Content {
    Elements(Claim),
    /// The numbers of the rows that a column refers to.
    Table(Vec<u8>),
}

/// All ranges are in bytes of the segments, end to end.
pub struct Claim {
    pub class: Class,
    /// In the order of their addresses.
    pub segments: Arc<[Segment]>,
    pub is_pool: bool,
    pub size: u64,
    /// What is bound, and what one buffer must hold for all the bindings of these segments.
    pub window: Range<u64>,
    pub span: Range<u64>,
    /// What must be on the device beforehand.
    pub wanted: Ranges,
    pub written: Ranges,
}

impl Uses {
    pub fn of(kernel: &Kernel) -> Self {
        let references = kernel.body.values.values().filter_map(|inst| match inst.op {
            Op::Input(word) if inst.ty == Ty::Ref && (word as usize) < kernel.arguments => Some(word as usize),
            _ => None,
        });
        Self { reaches: kernel::reaches(kernel), references: references.collect() }
    }
}

impl Placement {
    /// For the next `trips` iterations. [`Fault::TooLarge`] means that fewer may fit.
    pub fn new(
        (kernel, uses, program): (&Kernel, &Uses, &Program),
        args: &[u64],
        trips: u64,
        limits: Limits,
        live: &Live,
    ) -> Result<Placement, Fault> {
        let mut this = Placement::default();
        this.name(Seq::nothing());
        uses.references.iter().for_each(|&word| _ = this.name(args[word]));
        let (mut pools, mut starts) = (FxHashMap::default(), FxHashMap::default());
        for binding in program.bindings() {
            let is_of_class = |&seq: &u64| {
                !live.seq(seq).is_empty()
                    && std::ptr::eq(live.seq(seq).layout(), Layout::of(&kernel.body.classes[binding.class]))
            };
            let own;
            let members: &[u64] = match binding.source {
                Source::Argument(word) => {
                    own = Some(args[word as usize]).filter(is_of_class);
                    own.as_slice()
                }
                Source::Pool(_) => {
                    pools.entry(binding.class).or_insert_with(|| pool(kernel, program, binding.class, args, live))
                }
            };
            let (content, first) = this.place(binding, members, (uses, args, trips), limits, live)?;
            this.contents.push(content);
            this.firsts.push(first);
        }
        for members in pools.values() {
            let mut first = 0;
            for &seq in members {
                (*starts.entry(live.seq(seq).start()).or_insert(first) == first).then_some(()).ok_or(Fault::Tangled)?;
                first += live.len(seq);
            }
        }
        if program.has_heads() {
            program.routes().iter().flat_map(|route| follow(route, args, live)).for_each(|seq| _ = this.name(seq));
            // A sequence that is too long for a head is too long for a pool, so its length alone is of use.
            let head = |&seq: &u64| {
                let len = u32::try_from(live.len(seq)).map_err(|_| Fault::TooLarge)?;
                let first = if len == 0 { None } else { starts.get(&live.seq(seq).start()) };
                Ok(u64::from(len) << 32 | first.copied().unwrap_or(0))
            };
            let heads: Vec<u64> = this.references.iter().map(head).collect::<Result<_, Fault>>()?;
            (size_of_val(&heads[..]) as u64 <= limits.binding).then_some(()).ok_or(Fault::TooLarge)?;
            this.heads = Some(bytemuck::cast_slice(&heads).to_vec());
        }
        this.join_windows(limits)?;
        Ok(this)
    }

    pub fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.contents.iter().filter_map(|content| match content {
            Content::Elements(claim) if claim.size > 0 => Some(claim),
            _ => None,
        })
    }

    fn name(&mut self, reference: u64) -> u32 {
        *self.numbers.entry(reference).or_insert_with(|| {
            self.references.push(reference);
            self.references.len() as u32 - 1
        })
    }

    /// Also gives where element 0 is.
    fn place(
        &mut self,
        binding: &Binding,
        members: &[u64],
        (uses, args, trips): (&Uses, &[u64], u64),
        limits: Limits,
        live: &Live,
    ) -> Result<(Content, i64), Fault> {
        let (column, each) = (usize::from(binding.column), binding.storage.size() as u64);
        if binding.storage == Storage::Ref {
            let rows = members.iter().flat_map(|&seq| rows(seq, binding.column, live));
            let table: Vec<u8> = rows.flat_map(|row| self.name(row).to_ne_bytes()).collect();
            return (table.len() as u64 <= limits.binding).then_some((Content::Table(table), 0)).ok_or(Fault::TooLarge);
        }
        let mut size = 0;
        let segment = |&seq: &u64| {
            let (address, len) = (live.seq(seq).address(column, 0) as usize, live.len(seq) * each);
            size += len;
            Segment { address, offset: size - len, len }
        };
        let segments: Arc<[_]> = members.iter().map(segment).collect();
        let (elements, size) = (size / each, size.next_multiple_of(UNIT));
        let (mut wanted, mut written, mut filled) = <(Ranges, Ranges, Ranges)>::default();
        let is_pool = matches!(binding.source, Source::Pool(_));
        let widened = |range: Range<u64>| match range.is_empty() {
            true => 0..0,
            false => range.start * each / UNIT * UNIT..(range.end * each).next_multiple_of(UNIT),
        };
        for reach in uses.reaches.iter().filter(|it| (it.class, it.column) == (binding.class, binding.column)) {
            let root = reach.address.path.as_ref().filter(|path| path.rows.is_empty()).map(|path| path.root);
            let extent = match (&binding.source, root) {
                (&Source::Argument(word), Some(root)) if root != word => continue,
                (Source::Argument(_), Some(_)) => dependence::extent(&reach.address, args, trips, elements, live),
                _ => 0..elements,
            };
            if !reach.writes {
                wanted.add(widened(extent));
            } else if binding.written {
                written.add(widened(extent));
                let is_sure = reach.is_certain && !is_pool && root.is_some();
                if let Some(range) = is_sure.then(|| dependence::filled(&reach.address, args, trips)).flatten() {
                    let [start, end] = [range.start, range.end].map(|index| index.min(elements) * each);
                    filled.add(start.next_multiple_of(UNIT)..end / UNIT * UNIT);
                }
            }
        }
        written.iter().flat_map(|range| filled.missing(range)).for_each(|gap| wanted.add(gap));

        let mut window = 0..size;
        if size > limits.binding {
            let mut used = wanted.clone();
            written.iter().for_each(|range| used.add(range));
            window = used.hull().start / ALIGNMENT * ALIGNMENT..used.hull().end.max(UNIT);
        }
        let (first, span) = (-(window.start / each).cast_signed(), window.clone());
        let claim = Claim { class: binding.class, segments, is_pool, size, window, span, wanted, written };
        let fits = claim.window.end - claim.window.start <= limits.binding && (!is_pool || size <= limits.binding);
        fits.then_some((Content::Elements(claim), first)).ok_or(Fault::TooLarge)
    }

    /// Two bindings of one memory must be of one buffer.
    fn join_windows(&mut self, limits: Limits) -> Result<(), Fault> {
        let mut spans = Vec::new();
        for claim in self.claims() {
            let mut span = claim.window.clone();
            for other in self.claims() {
                if claim.segments == other.segments {
                    span = span.start.min(other.window.start)..span.end.max(other.window.end);
                } else if !claim.written.is_empty() && overlap(&claim.segments, &other.segments) {
                    return Err(Fault::Tangled);
                }
            }
            spans.push((span.end - span.start <= limits.buffer).then_some(span).ok_or(Fault::TooLarge)?);
        }
        let claims = self.contents.iter_mut().filter_map(|content| match content {
            Content::Elements(claim) if claim.size > 0 => Some(claim),
            _ => None,
        });
        claims.zip(spans).for_each(|(claim, span)| claim.span = span);
        Ok(())
    }
}

impl Places for Placement {
    fn first(&self, binding: usize) -> i64 {
        self.firsts[binding]
    }

    fn number(&self, reference: u64) -> u32 {
        self.numbers.get(&reference).copied().unwrap_or(0)
    }

    fn reference(&self, number: u32) -> u64 {
        self.references[number as usize]
    }
}

/// Columns that share any memory start at the same address.
pub fn overlap(a: &[Segment], b: &[Segment]) -> bool {
    let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    few.iter().any(|segment| many.binary_search_by_key(&segment.address, |it| it.address).is_ok())
}

/// The sequences in the pools of a class: one for each memory, in the order of their addresses.
fn pool(kernel: &Kernel, program: &Program, class: Class, args: &[u64], live: &Live) -> Vec<u64> {
    let routes = program.bindings().iter().flat_map(|binding| match &binding.source {
        Source::Pool(routes) if binding.class == class => &routes[..],
        _ => &[],
    });
    let layout = Layout::of(&kernel.body.classes[class]);
    let mut members: Vec<_> = routes.flat_map(|route| follow(route, args, live)).collect();
    members.retain(|&seq| std::ptr::eq(live.seq(seq).layout(), layout) && !live.seq(seq).is_empty());
    members.sort_unstable_by_key(|&seq| live.seq(seq).start());
    members.dedup_by_key(|seq| live.seq(*seq).start());
    members
}

fn follow(route: &Route, args: &[u64], live: &Live) -> Vec<u64> {
    route.columns.iter().fold(vec![args[route.root as usize]], |level, &column| {
        let mut next: Vec<_> = level.into_iter().flat_map(|seq| rows(seq, column, live)).collect();
        next.sort_unstable();
        next.dedup();
        next
    })
}

/// An element may be something other than a row, and then may lack such a column.
fn rows(seq: u64, column: u8, live: &Live) -> impl Iterator<Item = u64> {
    let (seq, column) = (live.seq(seq), usize::from(column));
    let count = if seq.layout().columns().nth(column) == Some(Storage::Ref) { seq.len() } else { 0 };
    (0..count).map(move |index| seq.get(column, index))
}

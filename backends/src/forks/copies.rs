//! The private copies that a task works on, and the check that lets its result count.
//!
//! When a task is posted, it gets an image of each sequence that it can reach and that may change, or that does not
//! exist yet. It runs on copies of those. When its turn comes, all that it read of an image must equal the real
//! sequence as it is then. The task has then done just what the real call would, and its writes are carried over.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use pyp_analyzer::forks::Sharing;
use pyp_analyzer::ir::{Storage, Ty};
use rustc_hash::FxHashMap;

use super::Words;
use super::crew::{Outcome, Task};
use crate::heap::Heap;
use crate::helpers::Helpers;
use crate::routines::charging;
use crate::seq::{READ, Seq, WRITTEN};

/// A call, as the scout foresees it. Its references are real, or else odd numbers for sequences yet to be made.
pub struct Forecast {
    pub site: usize,
    pub helper: usize,
    pub args: Words,
    pub images: Vec<Image>,
    /// The real sequences that it refers to.
    pub roots: Vec<u64>,
}

pub struct Image {
    pub word: u64,
    pub sharing: Sharing,
    pub len: usize,
    pub origin: usize,
    /// The elements from `first` on: all of them, or the range of a long sequence that the call is expected to keep to.
    pub rows: Arc<Seq>,
    pub first: usize,
}

pub struct Copies {
    /// One for each image.
    #[expect(clippy::vec_box, reason = "compiled code and other sequences hold each one's address")]
    pub all: Vec<Box<Seq>>,
    pub args: Words,
    pub inputs: Vec<u64>,
}

/// The real sequence for each image. A new one that the task never came to has none.
pub struct Bound(Vec<Option<u64>>);

pub fn is_foreseen(word: u64) -> bool {
    word & 1 == 1
}

impl Forecast {
    pub fn has_marks(&self) -> bool {
        self.images.iter().any(|image| image.sharing == Sharing::Marked)
    }
}

impl Image {
    fn window(&self) -> Range<usize> {
        self.first..self.first + self.rows.len()
    }

    fn columns(&self) -> usize {
        self.rows.layout().columns().len()
    }
}

impl Copies {
    pub fn new(task: &Task, helpers: &Helpers) -> Copies {
        let Forecast { images, args, helper, .. } = &task.forecast;
        let marks_for = |image: &Image| {
            let count = if image.sharing == Sharing::Marked { image.len * image.columns() } else { 0 };
            std::iter::repeat_with(AtomicU8::default).take(count).collect()
        };
        let marks = task.marks.get_or_init(|| images.iter().map(marks_for).collect());
        let copy = |(image, marks): (&Image, &[AtomicU8])| {
            let mut copy = Box::new(image.rows.placed(image.first, image.len));
            (copy.origin, copy.of_call, copy.marked) = (image.origin as _, true, true);
            if !marks.is_empty() {
                (copy.marks, copy.settled) = (marks.as_ptr(), 0);
            }
            copy
        };
        let mut all: Vec<_> = images.iter().zip(marks.iter().map(Box::as_ref)).map(copy).collect();
        let names: FxHashMap<_, _> = images.iter().zip(&all).map(|(image, copy)| (image.word, copy.word())).collect();
        let rename = |word: u64| names.get(&word).copied().unwrap_or(word);
        all.iter_mut().for_each(|copy| copy.rename_references(rename));

        let kinds = &helpers.plan.kinds;
        // SAFETY: the owner's inputs have this many words, and outlive its tasks.
        let mut inputs = unsafe { std::slice::from_raw_parts(task.inputs as *const u64, helpers.input_count) }.to_vec();
        let mut args = args.clone();
        kinds.inputs.iter().for_each(|&(word, _)| inputs[word] = rename(inputs[word]));
        kinds.arguments[*helper].iter().for_each(|&(word, _)| args[word] = rename(args[word]));
        Copies { all, args, inputs }
    }

    pub fn words(&self) -> impl Iterator<Item = u64> {
        self.all.iter().map(|copy| copy.word())
    }
}

struct Checker<'a> {
    images: &'a [Image],
    bound: Vec<Option<u64>>,
    unchecked: Vec<usize>,
}

impl Checker<'_> {
    /// Whether the real reference can be the one that was foreseen. Two images are never of one sequence.
    fn matches(&mut self, foreseen: u64, real: u64) -> bool {
        let Some(index) =
            is_foreseen(foreseen).then(|| self.images.iter().position(|it| it.word == foreseen)).flatten()
        else {
            return foreseen == real;
        };
        if self.bound[index].is_none() && !self.bound.contains(&Some(real)) {
            self.bound[index] = Some(real);
            self.unchecked.push(index);
        }
        self.bound[index] == Some(real)
    }

    fn element_matches(&mut self, image: &Image, real: &Seq, column: usize, index: usize) -> bool {
        let (foreseen, word) = (image.rows.get(column, index - image.first), real.get(column, index));
        foreseen == word || real.layout().storage(column) == Storage::Ref && self.matches(foreseen, word)
    }

    fn holds(&mut self, image: &Image, real: &Seq, marks: &[AtomicU8]) -> bool {
        let columns = image.columns();
        match image.sharing {
            _ if !std::ptr::eq(real.layout(), image.rows.layout()) => false,
            Sharing::Log => true,
            _ if real.len() != image.len => false,
            Sharing::Marked => touched(marks, columns).all(|(index, column, mark)| {
                // If the real one is itself a task's copy, that task has now read the element too.
                image.window().contains(&index)
                    && (mark & READ == 0 || {
                        real.mark(index * columns + column, READ);
                        self.element_matches(image, real, column, index)
                    })
            }),
            _ => (0..columns).all(|column| match real.layout().storage(column) {
                Storage::Ref => (0..image.len).all(|index| self.element_matches(image, real, column, index)),
                _ => real.column(column) == image.rows.column(column),
            }),
        }
    }
}

/// The index, column and mark of each element that has one.
fn touched(marks: &[AtomicU8], columns: usize) -> impl Iterator<Item = (usize, usize, u8)> {
    let marks = marks.iter().map(|mark| mark.load(Relaxed)).enumerate().filter(|&(_, mark)| mark != 0);
    marks.map(
        move |(place, mark)| if columns == 1 { (place, 0, mark) } else { (place / columns, place % columns, mark) },
    )
}

impl Task {
    /// Whether all that it has read so far is what a call with these arguments would read now.
    ///
    /// # Safety
    /// The arguments must be those of its owner, which must be paused at this call.
    pub unsafe fn check(&self, helpers: &Helpers, args: &[u64]) -> Option<Bound> {
        let Forecast { images, helper, args: foreseen, .. } = &self.forecast;
        let bound: Vec<_> = images.iter().map(|image| Some(image.word).filter(|&word| !is_foreseen(word))).collect();
        let unchecked = (0..images.len()).filter(|&index| bound[index].is_some()).collect();
        let mut checker = Checker { images, bound, unchecked };
        let mut references = helpers.plan.kinds.arguments[*helper].iter();
        references.all(|&(word, _)| checker.matches(foreseen[word], args[word])).then_some(())?;
        while let Some(index) = checker.unchecked.pop() {
            let marks = self.marks.get().map_or(&[][..], |marks| &marks[index]);
            // SAFETY: it is one of the task's roots or is reached from the arguments, and nothing is collected meanwhile.
            let real = unsafe { &*(checker.bound[index]? as *const Seq) };
            checker.holds(&images[index], real, marks).then_some(())?;
        }
        Some(Bound(checker.bound))
    }

    /// Gives its results, its writes and its sequences to its owner. Returns false, having done nothing, if the real
    /// call would not have been allowed those writes.
    ///
    /// # Safety
    /// `bound` must come from [`Task::check`] after the task was done, and its owner must have been paused since.
    pub unsafe fn commit(
        &self,
        outcome: Outcome,
        bound: &Bound,
        helpers: &Helpers,
        words: &mut [u64],
        heap: &mut Heap,
    ) -> bool {
        let Outcome { results, heap: mut made, copies, .. } = outcome;
        let (helper, marks) = (&helpers.all[self.forecast.helper], self.marks.get().expect("it has run"));
        let names: FxHashMap<_, _> = copies.words().zip(&bound.0).filter_map(|(copy, &it)| Some((copy, it?))).collect();
        let rename = |word: u64| names.get(&word).copied().unwrap_or(word);
        let pairs = self.forecast.images.iter().zip(marks).zip(&copies.all).zip(&bound.0);
        let changes = pairs.filter_map(|(((image, marks), copy), &real)| {
            let was_resized = image.sharing == Sharing::Marked && copy.marks.is_null();
            let sharing = if was_resized { Sharing::Whole } else { image.sharing };
            let is_changed = match sharing {
                Sharing::Fixed | Sharing::Holder => false,
                Sharing::Log => !copy.is_empty(),
                Sharing::Marked => marks.iter().any(|mark| mark.load(Relaxed) & WRITTEN != 0),
                Sharing::Whole => {
                    !copy.equals_renamed(rename, /* SAFETY: the caller's promise. */ unsafe { Seq::at(real?) })
                }
            };
            is_changed.then_some((sharing, marks, copy, real?))
        });
        let changes: Vec<_> = changes.collect();
        // SAFETY: the caller's promise, here and below.
        if !helper.shares && changes.iter().any(|&(.., real)| !unsafe { Seq::at(real) }.of_call) {
            return false;
        }
        for (sharing, marks, copy, real) in changes {
            // SAFETY: as above.
            let (real, columns) = (unsafe { Seq::at(real) }, copy.layout().columns().len());
            if sharing == Sharing::Marked {
                for (index, column, _) in touched(marks, columns).filter(|(.., mark)| mark & WRITTEN != 0) {
                    let (word, is_reference) = (copy.get(column, index), copy.layout().storage(column) == Storage::Ref);
                    heap.rollback.save_element(real, column, index);
                    real.mark(index * columns + column, WRITTEN);
                    real.set(column, index, if is_reference { rename(word) } else { word });
                }
            } else {
                let (start, mut rows) =
                    (if sharing == Sharing::Log { real.len() } else { 0 }, copy.part(0..copy.len()));
                rows.rename_references(rename);
                heap.rollback.save_from(real, start);
                real.mark_splice(start..real.len(), rows.len());
                charging(heap, real, |real| real.splice(start, real.len(), &rows));
            }
        }
        for ((word, &result), &ty) in words.iter_mut().zip(&results).zip(&helper.results) {
            *word = if ty == Ty::Ref { rename(result) } else { result };
        }
        heap.adopt(&mut made, |seq| {
            if !names.is_empty() {
                seq.rename_references(rename);
            }
        });
        true
    }
}

//! Tasks on other ranks. One takes a task as a thread would, and sends back its copies and marks to be checked here.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use pyp_analyzer::ir::Ty;
use rustc_hash::FxHashMap;

use super::copies::{Copies, Forecast, Image};
use super::crew::{Crew, Outcome, Task};
use super::{Tally, Words, with_crew};
use crate::cluster::Roster;
use crate::cluster::ledger::Ledger;
use crate::cluster::orders::{Call, Called, ChangedCopy, Letter, SentImage, Work};
use crate::heap::Heap;
use crate::helpers::Helpers;
use crate::parallel::Machine;
use crate::seq::Seq;

/// An outermost call is open to other ranks if it has lasted this long, or the last few have.
pub const WORTH_RANKS: Duration = Duration::from_millis(1);
/// Tasks of a depth stay here once the last few took less than this, and so many round trips.
const WORTH_A_TASK: Duration = Duration::from_micros(200);
const ROUND_TRIPS: u32 = 8;
/// The least time between two looks, and between two requests for more tasks.
const GLANCE: Duration = Duration::from_micros(20);
const BEG: Duration = Duration::from_millis(1);

pub struct Dealer {
    roster: &'static Roster,
    seats: Vec<Seat>,
    /// By the frames that a task has left.
    times: FxHashMap<u64, Duration>,
    next_look: Instant,
    begged: Instant,
}

#[derive(Default)]
struct Seat {
    ledger: Ledger,
    /// So many of its entries are older than the outermost call, and no helper changes them.
    lasting: usize,
    /// With the names of its images.
    task: Option<(Arc<Task>, Vec<u64>)>,
}

impl Dealer {
    /// No task leaves before the `delay` is over.
    pub fn new(roster: &'static Roster, delay: Duration) -> Self {
        roster.muster();
        let (seats, now) = (roster.threads.iter().map(|_| Seat::default()).collect(), Instant::now());
        Dealer { roster, seats, times: FxHashMap::default(), next_look: now + delay, begged: now }
    }

    pub fn poll(&mut self, crew: &Crew<'_>) {
        let (roster, now) = (self.roster, Instant::now());
        if now < self.next_look && !crew.insists() {
            return;
        }
        self.next_look = now + GLANCE;
        while let Some((rank, letter)) = roster.answer() {
            if let Some((task, names)) = self.seats[rank].task.take() {
                let outcome = self.accept(rank, &task, &names, &letter, crew.helpers);
                task.finish(Some(outcome));
            }
        }
        for rank in 1..self.seats.len() {
            if let Some((task, _)) = self.seats[rank].task.take_if(|(task, _)| crew.is_needless(task)) {
                roster.give_up(rank);
                task.finish(None);
            }
            if !roster.is_free(rank) {
                continue;
            }
            let least =
                if crew.insists() { Duration::ZERO } else { WORTH_A_TASK + roster.rates.round_trip * ROUND_TRIPS };
            let suits = |task: &Task| {
                let Forecast { args, images, .. } = &task.forecast;
                self.times.get(&args[0]).is_none_or(|&time| time >= least)
                    && images.iter().all(|it| it.rows.len() == it.len)
            };
            match crew.take_first(suits) {
                Some(task) if crew.is_needless(&task) || !self.send(rank, &task, crew.helpers) => task.finish(None),
                Some(_) => {}
                None if now - self.begged > BEG && crew.is_bare() => {
                    self.begged = now;
                    crew.beg(None);
                }
                None => {}
            }
        }
    }

    /// Returns whether it could.
    fn send(&mut self, rank: usize, task: &Arc<Task>, helpers: &Helpers) -> bool {
        let (Forecast { helper, args, images, .. }, seat) = (&task.forecast, &mut self.seats[rank]);
        let (ledger, mut bulk, mut stretches) = (&mut seat.ledger, Vec::new(), Vec::new());
        let references = references(&helpers.all[*helper].arguments);
        let program = helpers.program().expect("only helpers that can travel have a dealer");
        ledger.truncate(seat.lasting);
        // SAFETY: the task's owner keeps all that it leads to alive until it is done, and changes only what it has images of.
        let (run, call) = unsafe {
            let inputs = std::slice::from_raw_parts(task.inputs as *const u64, helpers.input_count);
            let roots = program.references.iter().map(|&it| inputs[it]).chain(references.iter().map(|&it| args[it]));
            let lasts = |&word: &u64| {
                word != 0
                    && word & 1 == 0
                    && images.iter().all(|it| it.word != word)
                    && !(*(word as *const Seq)).of_call
            };
            roots.filter(lasts).for_each(|word| _ = ledger.whole(word));
            ledger.gather(&mut bulk, &mut stretches);
            seat.lasting = ledger.len();
            if images.iter().any(|image| ledger.knows(image.word)) {
                *seat = Seat::default();
                return false;
            }
            let names: Vec<_> = images.iter().map(|image| ledger.reserve(image.word)).collect();
            let sent = |(image, &name): (&Image, &u64)| SentImage {
                name,
                rows: ledger.whole(image.rows.word()),
                sharing: image.sharing,
                origin: image.origin,
            };
            let images = images.iter().zip(&names).map(sent).collect();
            seat.task = Some((Arc::clone(task), names));
            let call = Call { helper: *helper, args: ledger.words(args, references), images };
            (program.run(inputs, 0, ledger), call)
        };
        task.rank.store(rank, Relaxed);
        let parcel = ledger.pack(&mut bulk, stretches);
        self.roster.order(rank, &[&program.program], (parcel, bulk), Some(run), Work::Call(call));
        true
    }

    fn accept(&mut self, rank: usize, task: &Task, names: &[u64], letter: &Letter, helpers: &Helpers) -> Outcome {
        let ((called, bulk), ledger): ((Called, _), _) = (letter.open(), &mut self.seats[rank].ledger);
        let time = self.times.entry(task.forecast.args[0]).or_default();
        *time = called.time.max(*time / 2);
        let (mut copies, mut heap) = (Copies::new(task, helpers), Heap::for_task());
        names.iter().zip(copies.words()).for_each(|(&name, word)| ledger.bind(name, word));
        ledger.unpack(called.parcel, bulk, Some(&mut heap));
        let marks = task.marks.get().expect("its copies have been made");
        for ((changed, copy), marks) in called.copies.into_iter().zip(&mut copies.all).zip(marks) {
            // SAFETY: the parcel has just brought it.
            copy.splice(0, copy.len(), unsafe { Seq::at(ledger.word(changed.rows)) });
            marks.iter().zip(changed.marks).for_each(|(mark, value)| mark.store(value, Relaxed));
            copy.marks = if changed.keeps_marks { marks.as_ptr() } else { std::ptr::null() };
        }
        let results = Words::from_vec(ledger.resolve(called.results));
        Outcome { status: called.status, clipped: called.clipped, results, heap, copies }
    }
}

/// Runs a task for rank 0, on this rank's threads.
///
/// # Safety
/// The ledger must hold all that the call and the inputs lead to.
pub unsafe fn serve(
    call: Call,
    helpers: &Helpers,
    inputs: &[u64],
    ledger: &mut Ledger,
    machine: &mut Machine,
) -> Letter {
    let image = |sent: &SentImage| {
        // SAFETY: the caller's promise.
        let rows = unsafe { Seq::at(ledger.word(sent.rows)) };
        let (word, len) = (ledger.word(sent.name), rows.len());
        Image { word, sharing: sent.sharing, len, origin: sent.origin, rows: rows.part(0..len).into(), first: 0 }
    };
    let (images, args) = (call.images.iter().map(image).collect(), Words::from_vec(ledger.resolve(call.args)));
    let (forecast, start) =
        (Forecast { site: 0, helper: call.helper, args, images, roots: Vec::new() }, Instant::now());
    let (task, tally) = (Arc::new(Task::new(forecast, inputs.as_ptr(), None, start)), Tally::practised());
    let crew = Crew::new(helpers, &tally, None, machine);
    with_crew(&crew, machine, &|| task.finish(Some(crew.outcome(&task))));
    let Outcome { status, clipped, results, heap, copies } = task.take_outcome().expect("it has run");

    let (kept, mut bulk) = (ledger.len(), Vec::new());
    call.images.iter().zip(copies.words()).for_each(|(image, word)| ledger.bind(image.name, word));
    // What a call that failed has left may refer to sequences that are gone. Only its marks count.
    let rows: Vec<_> = match status {
        0 => copies.all.iter().map(|copy| copy.part(0..copy.len())).collect(),
        _ => copies.all.iter().map(|copy| Seq::new(copy.layout())).collect(),
    };
    let all = rows.iter().zip(&copies.all).zip(task.marks.get().expect("it has run"));
    // SAFETY: the task's heap and copies last until the parcel is packed.
    let (changed, results) = unsafe {
        let changed = all.map(|((rows, copy), marks)| ChangedCopy {
            rows: ledger.whole(rows.word()),
            marks: marks.iter().map(|mark| mark.load(Relaxed)).collect(),
            keeps_marks: !copy.marks.is_null(),
        });
        (changed.collect(), ledger.words(&results, references(&helpers.all[call.helper].results[..results.len()])))
    };
    let parcel = ledger.pack(&mut bulk, Vec::new());
    ledger.truncate(kept);
    drop(heap);
    Letter::new(&Called { parcel, status, clipped, results, copies: changed, time: start.elapsed() }, bulk)
}

fn references(types: &[Ty]) -> Vec<usize> {
    (0..types.len()).filter(|&index| types[index] == Ty::Ref).collect()
}

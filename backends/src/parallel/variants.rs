//! The machine codes of one kernel, and which of them to run.
//!
//! Cranelift's is ready at once. LLVM's, with lanes if they promise a gain, comes from another thread. Whether lanes
//! pay depends on how far the data makes them diverge, so new code races the old on alternate chunks.

use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Select, TryRecvError};
use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Func, Level, verify};
use pyp_analyzer::kernel::rehearsal;
use pyp_analyzer::lanes::{self, Kind, Loops};

use super::machine::Machine;
use super::strip::Outcome;
use crate::code::{Code, CompileError};
use crate::{cranelift, llvm, math};

/// How long both codes must have run before a race is decided.
const RACE: Duration = Duration::from_micros(400);
/// How often a thread that waits for LLVM looks out for a signal.
const GLANCE: Duration = Duration::from_millis(1);
/// Lanes that gain less than this over Cranelift's code may lose to LLVM's scalar code.
const CLEAR_WIN: f64 = 2.0;
/// Within this ratio, a race goes to the lanes.
const CLOSE: f64 = 1.1;
/// What LLVM's scalar code is taken to gain over Cranelift's.
const SCALAR_GAIN: f64 = 1.2;
/// Lanes fail on some values that scalar code can handle. They are dropped after this many failures in a row.
const PATIENCE: u32 = 3;
/// Rough code may fail once in so much work. It may not have been a tie that made it.
const TIE: Duration = Duration::from_millis(1);

pub struct Variant {
    pub code: Arc<Code>,
    /// Fails where `code` would, and changes nothing. With whether it has a loop.
    pub rehearsal: Option<(Code, bool)>,
    /// What it was compiled from, for reports.
    pub body: Arc<Func>,
    /// The source loops that have lanes, and how many.
    pub lanes: Option<(Vec<u32>, u32)>,
    /// The kinds of loops that may get lanes if it disappoints.
    untried: &'static [Kind],
}

pub struct Variants {
    loops: Loops,
    /// Set while `loops` are rough: the exact ones, and by how much near ties have outweighed the work between them.
    exact: Option<(Loops, Duration)>,
    /// The last is in use. Earlier ones are there to fall back on.
    ranked: Vec<(Variant, f64)>,
    challenger: Option<(Variant, [(u64, Duration); 2])>,
    coming: Option<Receiver<Result<Variant, CompileError>>>,
    /// What to ask of LLVM next: lanes on the first of these kinds of loops that can have them, or else no lanes.
    next_request: Option<&'static [Kind]>,
    failures: u32,
    /// The challenger has lost once, which one interruption of its thread can cause.
    has_lost: bool,
    /// The code in use has not raced, and must if an iteration takes it longer than this many seconds.
    bar: Option<f64>,
}

impl Variants {
    pub fn new(loops: Loops, machine: &Machine) -> Result<Self, CompileError> {
        match loops.rough() {
            Some(rough) => Ok(Self { exact: Some((loops, Duration::ZERO)), ..Self::of(rough, machine)? }),
            None => Self::of(loops, machine),
        }
    }

    fn of(loops: Loops, machine: &Machine) -> Result<Self, CompileError> {
        let code = cranelift::compile(&loops.body, machine.target)?.into();
        let ranked =
            vec![(Variant { code, rehearsal: None, body: loops.body.clone().into(), lanes: None, untried: &[] }, 1.0)];
        Ok(Self {
            loops,
            exact: None,
            ranked,
            challenger: None,
            coming: None,
            next_request: Some(&[Kind::Counted, Kind::Searches]),
            failures: 0,
            has_lost: false,
            bar: None,
        })
    }

    pub fn best(&self) -> &Variant {
        &self.ranked.last().expect("the scalar code stays").0
    }

    /// How many times faster than Cranelift's code the best has measured.
    pub fn speed(&self) -> f64 {
        self.ranked.last().expect("the scalar code stays").1
    }

    /// The variants for even and for odd chunks.
    pub fn entrants(&self) -> [&Variant; 2] {
        [self.best(), self.challenger.as_ref().map_or(self.best(), |(variant, _)| variant)]
    }

    /// Nothing is being compiled or raced.
    pub fn is_settled(&self) -> bool {
        self.coming.is_none() && self.challenger.is_none()
    }

    pub fn is_racing(&self) -> bool {
        self.challenger.is_some()
    }

    pub fn has_only_cranelift(&self) -> bool {
        self.ranked.len() == 1 && self.challenger.is_none()
    }

    pub fn may_improve(&self) -> bool {
        !self.is_settled() || self.next_request.is_some()
    }

    /// Takes any code that has arrived, having asked for more if that is worth it.
    pub fn update(&mut self, worth_llvm: bool, machine: &mut Machine) -> Result<(), CompileError> {
        if worth_llvm {
            self.request(machine);
        }
        self.receive(machine.forced)
    }

    /// Waits for LLVM's first code, and uses it with no race if it clearly beats `each`, the time of a scalar iteration.
    pub fn wait(&mut self, each: f64, machine: &Machine) -> Result<(), CompileError> {
        while self.has_only_cranelift() && !machine.target.attention.is_raised() {
            let Some(coming) = &self.coming else { break };
            let mut arrival = Select::new();
            arrival.recv(coming);
            let _ = arrival.ready_timeout(GLANCE);
            self.receive(false)?;
            if let Some((variant, _)) = self.challenger.take() {
                self.ranked.push((variant, CLEAR_WIN));
                self.bar = Some(each / CLEAR_WIN);
            }
        }
        Ok(())
    }

    /// Starts LLVM on the next variant, if there is one to try.
    fn request(&mut self, machine: &mut Machine) {
        if self.is_settled()
            && let Some(kinds) = self.next_request.take_if(|_| !machine.has_backlog())
        {
            let (loops, target) = (self.loops.clone(), machine.target);
            self.coming = Some(machine.in_background(move || {
                let mut untried = kinds.iter();
                let chosen =
                    untried.find_map(|&it| lanes::choose(&loops, it, llvm::vectors(), math::has_exact_powers()));
                let (body, lanes) = match chosen {
                    Some((body, loops)) => (body, Some((loops, llvm::vectors().lanes))),
                    None => (loops.body, None),
                };
                verify(&body, Level::Kernel).map_err(|broken| CompileError::Broken(broken.to_string()))?;
                let compile =
                    |guards: Func| Ok((cranelift::compile(&guards, target)?, !Cfg::new(&guards).loops.is_empty()));
                let (code, rehearsal) =
                    (llvm::compile(&body, target)?.into(), rehearsal::of(&body).map(compile).transpose()?);
                Ok(Variant { code, rehearsal, body: body.into(), lanes, untried: untried.as_slice() })
            }));
        }
    }

    /// Takes delivery of LLVM's code. If `forced`, waits for it and uses it with no race.
    fn receive(&mut self, forced: bool) -> Result<(), CompileError> {
        let Some(coming) = &self.coming else { return Ok(()) };
        let delivery = if forced { coming.recv().map_err(|_| TryRecvError::Disconnected) } else { coming.try_recv() };
        if matches!(delivery, Err(TryRecvError::Empty)) {
            return Ok(());
        }
        self.coming = None;
        let variant = delivery.unwrap_or_else(|_| Err(CompileError::Llvm("its thread stopped".to_owned())))?;
        // LLVM's scalar code is no worse than Cranelift's.
        if forced || variant.lanes.is_none() && self.ranked.len() == 1 {
            self.ranked.push((variant, SCALAR_GAIN));
        } else {
            self.challenger = Some((variant, Default::default()));
        }
        Ok(())
    }

    /// After a failure of rough code, which may only have met a tie. Returns whether the exact code has taken over.
    pub fn doubt(&mut self, machine: &Machine) -> Result<bool, CompileError> {
        self.exact.iter_mut().for_each(|(_, ties)| *ties += TIE);
        let Some((exact, _)) = self.exact.take_if(|(_, ties)| machine.forced || *ties > 3 * TIE) else {
            return Ok(false);
        };
        *self = Self::of(exact, machine)?;
        Ok(true)
    }

    pub fn learn(&mut self, outcome: &Outcome) {
        let failed_in_lanes = outcome.failed.filter(|&code| self.entrants()[code].lanes.is_some());
        self.failures = if failed_in_lanes.is_some() { self.failures + 1 } else { 0 };
        if self.failures >= PATIENCE {
            self.challenger = None;
            self.ranked.retain(|(variant, _)| variant.lanes.is_none());
            self.next_request = Some(&[]);
        }
        let (trips, time) = (outcome.work[0].0 + outcome.work[1].0, outcome.work[0].1 + outcome.work[1].1);
        self.exact.iter_mut().for_each(|(_, ties)| *ties = ties.saturating_sub(time));
        if self.bar.take().is_some_and(|bar| time.as_secs_f64() > bar * trips as f64) && self.best().lanes.is_some() {
            self.challenger = self.ranked.pop().map(|(variant, _)| (variant, Default::default()));
            return;
        }
        let Some((_, totals)) = self.challenger.as_mut().filter(|_| outcome.work[1].0 > 0) else { return };
        for (total, work) in totals.iter_mut().zip(outcome.work) {
            *total = (total.0 + work.0, total.1 + work.1);
        }
        if totals[0].1 + totals[1].1 >= 2 * RACE {
            let [old, new] = totals.map(|(trips, time)| time.as_secs_f64() / trips as f64);
            let (variant, _) = self.challenger.take().expect("just seen");
            self.has_lost = variant.lanes.is_some() && old < new * CLOSE && !self.has_lost;
            if self.has_lost {
                self.challenger = Some((variant, Default::default()));
                return;
            }
            if variant.lanes.is_some() && old / new < CLEAR_WIN {
                self.next_request = Some(variant.untried);
            }
            // Lanes gain when the data is in cache, which it may not be yet.
            let margin = if variant.lanes.is_some() { 1.0 / CLOSE } else { CLOSE };
            if new * margin < old {
                self.ranked.push((variant, self.speed() * old / new));
            }
        }
    }
}

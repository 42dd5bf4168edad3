//! Takes each pair of accesses through the methods, from the cheapest, until one of them settles it.

use std::sync::Arc;

use super::exact::Meeting;
use super::linear::{self, Cover};
use super::rows::{self, Tables};
use super::{Finding, Kind, Memory, Method, Witness, Write, inspector};
use crate::kernel::{Access, Touch};

/// A kernel's accesses, with its arguments.
pub struct Question<'a, M> {
    pub accesses: &'a [Access],
    pub args: &'a [u64],
    pub memory: &'a M,
    trips: u64,
    /// For each access that matters and may be made.
    covers: Vec<Option<Cover>>,
}

/// Two accesses that meet, or may. None of the pair's iterations before `later` do.
#[derive(Clone, Copy)]
pub struct Clash {
    /// The earlier one first, if that is known.
    pub accesses: [usize; 2],
    pub later: u64,
    pub distance: u64,
    /// Their addresses do name one element.
    pub is_found: bool,
}

impl<'a, M: Memory> Question<'a, M> {
    pub fn new(accesses: &'a [Access], args: &'a [u64], trips: u64, memory: &'a M) -> Self {
        let cover = |it: &Access| if it.covered { None } else { Cover::of(&it.address, args, trips, memory) };
        Self { accesses, args, memory, trips, covers: accesses.iter().map(cover).collect() }
    }

    /// Uses no method that is dearer than `dearest`.
    pub fn answer(&self, dearest: Method, tables: &mut Tables, work: &mut u64) -> Finding {
        let indirect = |it: &Access| !it.address.is_direct();
        let appends = self.accesses.iter().any(|it| it.touch == Touch::Append);
        let mut finding = Finding {
            asked: self.trips,
            run: self.trips,
            writes: Vec::new(),
            witness: None,
            method: Method::Subscripts,
            reads_data: appends && self.accesses.iter().any(indirect),
            is_hasty: false,
        };
        let mut doubts = self.doubts();
        let first = self.reads_what_it_appends().or_else(|| {
            // The fields of one object are of different classes.
            let class = |doubt: &Clash| self.accesses[doubt.accesses[0]].class;
            doubts.sort_by_key(class);
            for doubts in doubts.chunk_by_mut(|a, b| class(a) == class(b)) {
                if doubts.iter().flat_map(|it| it.accesses).any(|it| indirect(&self.accesses[it])) {
                    finding.method = Method::Rows;
                    let apart = self.apart_until(doubts);
                    doubts.iter_mut().for_each(|doubt| doubt.later = doubt.later.max(apart));
                }
            }
            doubts.sort_by_key(|doubt| doubt.later);
            self.first_clash(&doubts, dearest, &mut finding, tables, work)
        });
        finding.reads_data |= finding.method > Method::Subscripts;
        finding.run = first.map_or(self.trips, |clash| clash.later);
        finding.witness = first.map(|clash| self.witness(clash));

        for (index, cover) in self.touching(|touch| touch == Touch::Write) {
            let is_shared = |doubt: &Clash| {
                let both_write = doubt.accesses.iter().all(|&it| self.accesses[it].touch == Touch::Write);
                both_write && doubt.later < finding.run && doubt.accesses.contains(&index)
            };
            let Access { columns, ref address, .. } = self.accesses[index];
            let exact = (cover.root.is_none() || doubts.iter().any(is_shared)).then(|| Arc::clone(address));
            finding.writes.push(Write { columns, cover: cover.clone(), exact });
        }
        finding
    }

    pub fn keeps_lag(&self, lag: u64, work: &mut u64) -> bool {
        self.rules_out(&self.doubts(), work, |it, work| Some(it.outruns(0, lag, work)? || it.outruns(1, lag, work)?))
    }

    pub fn keeps_to_columns(&self, work: &mut u64) -> bool {
        self.rules_out(&self.pairs(), work, Meeting::crosses_columns)
    }

    /// Whether none of these pairs can meet in the way that `meets` asks about.
    fn rules_out(&self, pairs: &[Clash], work: &mut u64, meets: impl Fn(&Meeting, &mut u64) -> Option<bool>) -> bool {
        let mut tables = Tables::default();
        let mut is_clear = |pair: &Clash| {
            let [a, b] = pair.accesses.map(|it| self.accesses[it].address.path.as_ref());
            let by_rows = self.has_one_path(pair) && tables.is_distinct(a?, self.args, self.memory, work)?;
            let leaves = |path| rows::leaves(path, self.args, self.memory);
            Some(!meets(&self.meeting(pair, by_rows, work)?, work)? || !by_rows && leaves(a?).is_disjoint(&leaves(b?)))
        };
        self.reads_what_it_appends().is_none() && pairs.iter().all(|pair| is_clear(pair) == Some(true))
    }

    fn touching(&self, wanted: fn(Touch) -> bool) -> impl Iterator<Item = (usize, &Cover)> {
        let made = self.covers.iter().enumerate().filter_map(|(index, cover)| Some((index, cover.as_ref()?)));
        made.filter(move |&(index, _)| wanted(self.accesses[index].touch))
    }

    fn reads_what_it_appends(&self) -> Option<Clash> {
        self.touching(|touch| touch == Touch::Append).find_map(|(a, target)| {
            let target = self.args[target.root? as usize];
            let (b, _) = self.touching(|_| true).find(|&(b, other)| {
                // Appends to one argument share a log.
                let is_logged = self.accesses[b].touch == Touch::Append
                    && self.covers[a].as_ref().is_some_and(|it| it.root == other.root);
                !is_logged
                    && self.accesses[a].class == self.accesses[b].class
                    && other.may_reach(target, self.args, self.trips, self.memory)
            })?;
            Some(Clash { accesses: [a, b], later: 0, distance: 1, is_found: true })
        })
    }

    /// The pairs whose subscripts' ranges do not keep two iterations apart.
    fn doubts(&self) -> Vec<Clash> {
        self.pairs().into_iter().filter(|pair| pair.distance < self.trips).collect()
    }

    /// Each write, with each access that may be to the same sequence.
    fn pairs(&self) -> Vec<Clash> {
        let mut pairs = Vec::new();
        for (a, write) in self.touching(|touch| touch == Touch::Write) {
            for (b, other) in self.touching(|touch| matches!(touch, Touch::Read | Touch::Write)) {
                let (first, second) = (&self.accesses[a], &self.accesses[b]);
                let is_new = second.touch == Touch::Read || a <= b;
                if is_new
                    && first.class == second.class
                    && first.columns & second.columns != 0
                    && !write.is_apart_from(other, self.args, self.memory)
                {
                    let distance = linear::distance(write.index, other.index, self.trips);
                    pairs.push(Clash { accesses: [a, b], later: distance, distance, is_found: false });
                }
            }
        }
        pairs
    }

    fn apart_until(&self, doubts: &[Clash]) -> u64 {
        let doubtful = self.touching(|_| true).filter(|(index, _)| doubts.iter().any(|it| it.accesses.contains(index)));
        let covers = doubtful.map(|(index, cover)| (cover, self.accesses[index].touch == Touch::Write));
        rows::apart_until(covers.collect(), self.args, self.trips, self.memory)
    }

    /// The solver takes the `doubts` in their order, and the inspector all that it leaves.
    fn first_clash(
        &self,
        doubts: &[Clash],
        dearest: Method,
        finding: &mut Finding,
        tables: &mut Tables,
        work: &mut u64,
    ) -> Option<Clash> {
        let (mut first, mut until, mut open) = (None, self.trips, Vec::new());
        for doubt in doubts {
            if doubt.later >= until {
                break;
            }
            finding.method = Method::Solver;
            match self.solve(doubt, until, tables, work).unwrap_or(Some(*doubt)) {
                Some(clash) if clash.is_found => (first, until) = (Some(clash), clash.later),
                clash => open.extend(clash),
            }
        }
        open.retain(|clash| clash.later < until);
        let Some(&soonest) = open.iter().min_by_key(|clash| clash.later) else { return first };
        let mut chosen: Vec<_> = open.iter().flat_map(|clash| clash.accesses).collect();
        chosen.sort_unstable();
        chosen.dedup();
        if dearest == Method::Inspector && chosen.iter().all(|&it| self.accesses[it].address.seq.is_some()) {
            if let Some(clash) = inspector::run(self, &chosen, until, work) {
                finding.method = Method::Inspector;
                return clash.or(first);
            }
            finding.is_hasty = true;
        }
        Some(soonest)
    }

    /// The pair's first clash before `until`. `None` if the solver has no answer.
    fn solve(&self, doubt: &Clash, until: u64, tables: &mut Tables, work: &mut u64) -> Option<Option<Clash>> {
        let first = |by_rows: bool, work: &mut u64| {
            let (meeting, mut first) = (self.meeting(doubt, by_rows, work)?, None);
            let [a, b] = doubt.accesses;
            for (earlier, accesses) in [[a, b], [b, a]].into_iter().enumerate().take(if a == b { 1 } else { 2 }) {
                let until = first.map_or(until, |clash: Clash| clash.later);
                if let Some((later, distance)) = meeting.first(earlier, doubt.later, until, work)? {
                    first = Some(Clash { accesses, later, distance, is_found: by_rows && !meeting.is_loose });
                }
            }
            Some(first)
        };
        if self.has_one_path(doubt) {
            let (clash, path) = (first(true, work)?, self.accesses[doubt.accesses[0]].address.path.as_ref()?);
            // Rows that are listed twice could only make it sooner.
            let is_soonest = clash.is_some_and(|clash| clash.later == doubt.later);
            if is_soonest || path.rows.is_empty() || tables.is_distinct(path, self.args, self.memory, work)? {
                return Some(clash);
            }
        }
        first(false, work)
    }

    fn meeting(&self, doubt: &Clash, by_rows: bool, work: &mut u64) -> Option<Meeting> {
        let addresses = doubt.accesses.map(|it| &*self.accesses[it].address);
        Meeting::new(addresses, by_rows, self.args, self.trips, self.memory, work)
    }

    fn has_one_path(&self, doubt: &Clash) -> bool {
        let [Some(a), Some(b)] = doubt.accesses.map(|it| self.accesses[it].address.path.as_ref()) else { return false };
        let identity = |root: u32| self.memory.identity(self.args[root as usize]);
        identity(a.root) == identity(b.root) && a.columns().eq(b.columns())
    }

    fn witness(&self, clash: Clash) -> Witness {
        let ([earlier, later], accesses) = (clash.accesses, self.accesses);
        // In `a[k] += x`, the read comes first and says more.
        let read =
            accesses.iter().position(|read| accesses[earlier].touch == Touch::Write && accesses[later].covers(read));
        let later = read.unwrap_or(later);
        let kind = match (accesses[earlier].touch, accesses[later].touch) {
            (Touch::Append, _) => Kind::Append,
            (Touch::Write, Touch::Write) => Kind::Output,
            (Touch::Write, _) => Kind::Flow,
            _ => Kind::Anti,
        };
        // The length that a loop is counted by has no instruction.
        let inst = |access: usize| *accesses[access].insts.first().unwrap_or_else(|| &accesses[earlier].insts[0]);
        let is_sharp = kind == Kind::Append || !accesses[earlier].address.vague && !accesses[later].address.vague;
        let (insts, certain) = ([inst(earlier), inst(later)], clash.is_found && is_sharp);
        Witness { earlier, later, insts, kind, distance: clash.distance, certain }
    }
}

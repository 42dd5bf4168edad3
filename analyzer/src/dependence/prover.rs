//! Remembers the last few answers for one kernel.
//!
//! An answer depends on the numbers that the addresses use, on the sequences' lengths, and on which of them are the
//! same memory, so it outlives a swap of buffers. One that looked into lists also depends on those very lists, and
//! whoever runs the kernel must call [`Prover::forget`] when one of them may have changed.

use std::collections::VecDeque;
use std::sync::{Arc, PoisonError};

use smallvec::SmallVec;

use super::backup::{Backup, Spare};
use super::{Finding, Independent, Memory, Method, Question, Tables};
use crate::ir::{Class, Op};
use crate::kernel::address::{Rule, Term};
use crate::kernel::{Kernel, Step, Touch, Variable};

const MOST_ANSWERS: usize = 8;

pub struct Prover {
    /// The arguments that the addresses use.
    numbers: Vec<usize>,
    counters: Vec<(usize, Step)>,
    sequences: Vec<usize>,
    /// The lists that may be looked into, or compared with the rows of those.
    sources: Vec<usize>,
    /// Their columns, or `None` for a length.
    watched: Vec<(Class, Option<u8>)>,
    /// The latest first.
    answers: VecDeque<Answer>,
    tables: Tables,
    spare: Spare,
}

struct Answer {
    key: Key,
    /// Each source, with its identity, if the finding depends on them.
    sources: SmallVec<[(u64, u64); 2]>,
    finding: Arc<Finding>,
}

type Key = SmallVec<[u64; 32]>;

impl Prover {
    pub fn new(kernel: &Kernel) -> Self {
        let (mut numbers, mut sequences, mut sources, mut watched) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let has_rows = kernel.accesses.iter().any(|access| !access.address.is_direct());
        for access in &kernel.accesses {
            let terms = &access.address.terms;
            watched.extend((!access.address.is_direct()).then_some((access.class, None)));
            for (id, term) in terms.iter().enumerate() {
                // Whatever else is done with a sequence, such as choosing it, may lead to a load.
                let uses = |user: &Term| user.args.contains(&id) && !matches!(user.rule, Rule::Len(_));
                match term.rule {
                    Rule::Argument(word) => numbers.push(word as usize),
                    Rule::Sequence(word) => {
                        sequences.push(word as usize);
                        sources.extend((has_rows || terms.iter().any(uses)).then_some(word as usize));
                    }
                    Rule::Len(class) if !matches!(terms[term.args[0]].rule, Rule::Sequence(_)) => {
                        watched.push((class, None))
                    }
                    Rule::Load(class, column) => watched.extend([(class, None), (class, Some(column))]),
                    _ => {}
                }
            }
        }
        for words in [&mut numbers, &mut sequences, &mut sources] {
            words.sort_unstable();
            words.dedup();
        }
        watched.sort_unstable();
        watched.dedup();
        let counter = |&word: &usize| match kernel.variables.get(word - 1) {
            Some(&Variable::Counter(step)) => Some((word, step)),
            _ => None,
        };
        let counters = numbers.iter().filter_map(counter).collect();
        numbers.retain(|word| counter(word).is_none());
        Self {
            numbers,
            counters,
            sequences,
            sources,
            watched,
            answers: VecDeque::new(),
            tables: Tables::default(),
            spare: Spare::default(),
        }
    }

    /// The answer from an earlier time, if one holds. A loop that was independent still is when it has run for a while.
    pub fn recall(&self, kernel: &Kernel, args: &[u64], trips: u64, memory: &impl Memory) -> Option<Independent> {
        let key = self.key(args, trips, memory);
        let holds = |Answer { key: known, sources, finding }: &&Answer| {
            let is_same = |(&word, &(_, identity)): (&usize, &(u64, u64))| memory.identity(args[word]) == identity;
            (finding.asked == trips || finding.asked > trips && finding.run == finding.asked)
                && *known == key
                && self.sources.iter().zip(sources).all(is_same)
        };
        let finding = Arc::clone(&self.answers.iter().find(holds)?.finding);
        let (skipped, mut earlier) = (finding.asked - trips, args.to_vec());
        for &(word, step) in &self.counters {
            earlier[word] = advanced(args, word, step, skipped.wrapping_neg());
        }
        Some(self.backed(Independent { finding, args: earlier, skipped, backup: None }, kernel, memory))
    }

    /// As [`super::prove`], with the inspector too, for as long as `work` lasts.
    pub fn prove(
        &mut self,
        kernel: &Kernel,
        args: &[u64],
        trips: u64,
        memory: &impl Memory,
        work: &mut u64,
    ) -> Independent {
        let question = Question::new(&kernel.accesses, args, trips, memory);
        let finding = Arc::new(question.answer(Method::Inspector, &mut self.tables, work));
        // A list that grows has another length each time.
        if !finding.is_hasty && kernel.accesses.iter().any(|access| access.touch == Touch::Write) {
            let sources = self.sources.iter().filter(|_| finding.reads_data);
            let sources = sources.map(|&word| (args[word], memory.identity(args[word]))).collect();
            self.answers.truncate(MOST_ANSWERS - 1);
            self.answers.push_front(Answer {
                key: self.key(args, trips, memory),
                sources,
                finding: Arc::clone(&finding),
            });
        }
        self.backed(Independent { finding, args: args.into(), skipped: 0, backup: None }, kernel, memory)
    }

    fn backed(&self, mut proof: Independent, kernel: &Kernel, memory: &impl Memory) -> Independent {
        proof.backup = Backup::plan(kernel, &proof, memory, &self.spare).map(Arc::new);
        proof
    }

    /// Whether any answer could depend on what a list holds.
    pub fn reads_lists(&self) -> bool {
        !self.watched.is_empty()
    }

    /// Whether the operation may change a list that an answer depends on.
    pub fn is_upset_by(&self, op: Op) -> bool {
        match op {
            Op::Store(class, column) => self.watched.contains(&(class, Some(column))),
            _ => self.watched.iter().any(|&(class, _)| [op.writes(), op.resizes()].contains(&Some(class))),
        }
    }

    /// Drops all that depends on what lists hold.
    pub fn forget(&mut self) {
        self.answers.retain(|answer| answer.sources.is_empty());
        self.tables = Tables::default();
    }

    /// Frees the memory that is kept for backups.
    pub fn shrink(&mut self) {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).clear();
    }

    /// The sequences that are remembered. Until they are forgotten, no others may be given their addresses.
    pub fn references(&self) -> impl Iterator<Item = u64> {
        self.answers.iter().flat_map(|answer| answer.sources.iter().map(|&(seq, _)| seq)).chain(self.tables.roots())
    }

    /// A counter is given as it will be at the end, which stays the same while the loop runs.
    fn key(&self, args: &[u64], trips: u64, memory: &impl Memory) -> Key {
        let mut key: Key = self.numbers.iter().map(|&word| args[word]).collect();
        key.extend(self.counters.iter().map(|&(word, step)| advanced(args, word, step, trips)));
        let identities: SmallVec<[u64; 8]> = self.sequences.iter().map(|&word| memory.identity(args[word])).collect();
        for (&word, identity) in self.sequences.iter().zip(&identities) {
            key.extend([
                memory.len(args[word]),
                identities.iter().take_while(|other| *other != identity).count() as u64,
            ]);
        }
        key
    }
}

fn advanced(args: &[u64], counter: usize, step: Step, trips: u64) -> u64 {
    let step = match step {
        Step::Constant(step) => step.cast_unsigned(),
        Step::Argument(word) => args[word as usize],
    };
    args[counter].wrapping_add(step.wrapping_mul(trips))
}

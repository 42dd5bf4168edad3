//! Sorts the sequences that helpers handle into kinds, and says how a call that is made early may use each kind.
//!
//! References that can meet, in a variable, a column or a comparison, are of one kind. So the kinds of a call's
//! arguments lead to everything that it can reach. A kind may be larger than it need be, which only costs copies.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::{private, sequence_of};
use crate::cfg::Cfg;
use crate::helpers::Helper;
use crate::ir::{Binary, Class, Func, Op, SeqOp, Ty, Value};

pub struct Kinds {
    pub all: Vec<Kind>,
    /// The kinds of the references among each helper's arguments, and among the graph's inputs, by word.
    pub arguments: Vec<Vec<(usize, usize)>>,
    pub inputs: Vec<(usize, usize)>,
    pub classes: BTreeMap<Class, Sharing>,
    /// Two equal sequences can be told apart.
    pub tests_identity: bool,
}

#[derive(Default)]
pub struct Kind {
    pub sharing: Sharing,
    /// The kinds in its columns of references.
    pub columns: BTreeMap<usize, usize>,
}

/// In the order of how much is done to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Sharing {
    /// Nothing changes it, or anything that it leads to, while another call can reach it. It needs no copy.
    #[default]
    Fixed,
    /// It is not changed, but leads to one that is.
    Holder,
    /// It is appended to, and never read. Its copy starts empty.
    Log,
    /// Its elements or slices are assigned. Its copy marks those that were read or written.
    Marked,
    /// It is changed in other ways. Its copy must have been right in every element.
    Whole,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Value(usize, Value),
    Argument(usize, u32),
    Input(u32),
    Class(Class),
}

/// Disjoint sets of names, with what is known of each set at its root.
#[derive(Default)]
struct Sets {
    numbers: FxHashMap<Name, usize>,
    parents: Vec<usize>,
    columns: Vec<BTreeMap<usize, usize>>,
}

impl Kinds {
    pub(super) fn find(helpers: &[Helper], cfgs: &[Cfg]) -> Kinds {
        let (mut sets, mut tests_identity) = (Sets::default(), false);
        for (index, cfg) in cfgs.iter().enumerate() {
            let blocks = cfg.order.iter().map(|&block| &helpers[index].body.blocks[block]);
            for &value in blocks.flat_map(|data| data.params.iter().chain(&data.insts)) {
                tests_identity |= sets.follow(helpers, index, cfg, value);
            }
        }
        let references = |(index, helper): (usize, &Helper)| {
            let words = helper.arguments.iter().enumerate().filter(|(_, ty)| **ty == Ty::Ref);
            words.map(|(word, _)| (word, sets.of(Name::Argument(index, word as u32)))).collect()
        };
        let arguments = helpers.iter().enumerate().map(references).collect();

        let rooted =
            |columns: &BTreeMap<_, _>| columns.iter().map(|(&column, &set)| (column, sets.root(set))).collect();
        let mut all: Vec<_> = sets.columns.iter().map(|it| Kind { columns: rooted(it), ..Kind::default() }).collect();
        find_sharing(helpers, cfgs, &mut sets, &mut all);
        let (mut inputs, mut classes) = (Vec::new(), BTreeMap::new());
        for (&name, &set) in &sets.numbers {
            match name {
                Name::Input(word) => inputs.push((word as usize, sets.root(set))),
                Name::Class(class) => _ = classes.insert(class, all[sets.root(set)].sharing),
                _ => {}
            }
        }
        Kinds { all, arguments, inputs, classes, tests_identity }
    }

    pub fn marked(&self) -> BTreeSet<Class> {
        self.classes.iter().filter(|&(_, &sharing)| sharing == Sharing::Marked).map(|(&class, _)| class).collect()
    }
}

fn find_sharing(helpers: &[Helper], cfgs: &[Cfg], sets: &mut Sets, all: &mut [Kind]) {
    let (mut read, mut appended, mut opaque) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    for ((Helper { body: func, .. }, cfg), unshared) in helpers.iter().zip(cfgs).zip(private::unshared(helpers, cfgs)) {
        for &block in &cfg.order {
            for (index, &value) in func.blocks[block].insts.iter().enumerate() {
                let op = func[value].op;
                let Some(kind) = class_of(op).map(|class| sets.of(Name::Class(class))) else { continue };
                let is_seen = || {
                    let target = sequence_of(func, func[value].args[0]);
                    !unshared.contains(target) && !private::is_just_made(func, cfg, target, block, index)
                };
                let sharing = &mut all[kind].sharing;
                match op {
                    Op::Append(_) => appended.extend(is_seen().then_some(kind)),
                    Op::Store(..) if is_seen() => *sharing = Sharing::Marked.max(*sharing),
                    Op::Seq(SeqOp::Splice, _) if func[value].args[1] != func[value].args[2] && is_seen() => {
                        *sharing = Sharing::Marked.max(*sharing);
                    }
                    Op::Seq(SeqOp::Call(_), _) => _ = (opaque.insert(kind), read.insert(kind)),
                    Op::Seq(SeqOp::New | SeqOp::Record, _) => {}
                    _ if op.writes().is_some() && is_seen() => *sharing = Sharing::Whole,
                    _ => _ = read.insert(kind),
                }
            }
        }
    }
    for (number, Kind { sharing, .. }) in all.iter_mut().enumerate() {
        *sharing = match (*sharing, appended.contains(&number)) {
            (Sharing::Fixed, true) if !read.contains(&number) => Sharing::Log,
            (_, true) => Sharing::Whole,
            (Sharing::Marked, _) if opaque.contains(&number) => Sharing::Whole,
            (other, _) => other,
        };
    }
    let is_fixed = |kind: &Kind| kind.sharing == Sharing::Fixed;
    while let Some(holder) =
        all.iter().position(|it| is_fixed(it) && it.columns.values().any(|&to| !is_fixed(&all[to])))
    {
        all[holder].sharing = Sharing::Holder;
    }
}

/// The class whose sequences the operation really works on.
fn class_of(op: Op) -> Option<Class> {
    match op {
        Op::Seq(SeqOp::Unknown | SeqOp::Peek | SeqOp::Poke, _) => None,
        Op::Len(class) | Op::Column(class, _) | Op::Load(class, _) | Op::Store(class, _) => Some(class),
        Op::Append(class) | Op::Truncate(class) | Op::Seq(_, class) => Some(class),
        _ => None,
    }
}

impl Sets {
    /// Joins the references that `value` brings together. Returns whether it compares two.
    fn follow(&mut self, helpers: &[Helper], helper: usize, cfg: &Cfg, value: Value) -> bool {
        let func = &helpers[helper].body;
        let (op, args) = (func[value].op, &func[value].args);
        let own = |value| name(func, helper, value);
        let class = class_of(op).map(Name::Class);
        match op {
            Op::Param => cfg.sources(func, value).for_each(|source| self.meet(own(value), own(source))),
            Op::Select | Op::Guard(_) => args.iter().for_each(|&arg| self.meet(own(value), own(arg))),
            Op::Binary(Binary::Eq | Binary::Ne) => {
                self.meet(own(args[0]), own(args[1]));
                return args.iter().all(|&arg| own(arg).is_some());
            }
            Op::Invoke(callee) => {
                let names = (0..).map(|word| Some(Name::Argument(callee.helper.into(), word)));
                args.iter().zip(names).for_each(|(&arg, name)| self.meet(own(arg), name));
            }
            Op::Returned(word) if let Op::Invoke(callee) = func[args[0]].op => {
                let (index, body) = (callee.helper.into(), &helpers[usize::from(callee.helper)].body);
                private::returned(body, word).for_each(|result| self.meet(own(value), name(body, index, result)));
            }
            Op::Load(class, column) => self.hold(class, column.into(), own(value)),
            Op::Store(class, column) => self.hold(class, column.into(), own(args[2])),
            Op::Append(of) => {
                self.meet(class, own(args[0]));
                args[1..].iter().enumerate().for_each(|(column, &arg)| self.hold(of, column, own(arg)));
            }
            _ => args.iter().chain([&value]).for_each(|&it| self.meet(class, own(it))),
        }
        class.into_iter().for_each(|class| _ = self.of(class));
        false
    }

    fn of(&mut self, name: Name) -> usize {
        let number = *self.numbers.entry(name).or_insert_with(|| {
            self.parents.push(self.parents.len());
            self.columns.push(BTreeMap::new());
            self.parents.len() - 1
        });
        self.root(number)
    }

    fn root(&self, mut set: usize) -> usize {
        while self.parents[set] != set {
            set = self.parents[set];
        }
        set
    }

    fn meet(&mut self, a: Option<Name>, b: Option<Name>) {
        if let (Some(a), Some(b)) = (a, b) {
            let (a, b) = (self.of(a), self.of(b));
            self.join(a, b);
        }
    }

    fn hold(&mut self, class: Class, column: usize, element: Option<Name>) {
        if let Some(element) = element {
            let (holder, element) = (self.of(Name::Class(class)), self.of(element));
            self.put(holder, column, element);
        }
    }

    fn put(&mut self, holder: usize, column: usize, element: usize) {
        let holder = self.root(holder);
        let known = *self.columns[holder].entry(column).or_insert(element);
        self.join(known, element);
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.root(a), self.root(b));
        let (kept, merged) = (a.min(b), a.max(b));
        if kept != merged {
            self.parents[merged] = kept;
            std::mem::take(&mut self.columns[merged]).into_iter().for_each(|(column, set)| self.put(kept, column, set));
        }
    }
}

/// `None` unless it is a reference to something.
fn name(func: &Func, helper: usize, value: Value) -> Option<Name> {
    match func[value].op {
        _ if func[value].ty != Ty::Ref => None,
        Op::Const(_) | Op::Seq(SeqOp::Unknown, _) => None,
        Op::Argument(word) => Some(Name::Argument(helper, word)),
        Op::Input(word) => Some(Name::Input(word)),
        _ => Some(Name::Value(helper, value)),
    }
}

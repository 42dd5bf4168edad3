//! Finds the columns that a kernel touches, and which sequences each must hold.
//!
//! An argument gets bindings of its own. Once a column is reached through a row or a choice of sequences, all
//! sequences that may have it share one pool, and a table of heads says where each is.

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::grid::Refusal;
use pyp_analyzer::ir::{Class, Func, Op, Storage, Value};

/// The most levels of rows.
const DEEPEST: usize = 6;

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub class: Class,
    pub column: u8,
    /// References are held as 32-bit numbers, and all else as on the host.
    pub storage: Storage,
    /// The shader stores through it.
    pub written: bool,
    /// It may be the same memory as one that is written.
    pub shared: bool,
    pub source: Source,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Source {
    Argument(u32),
    /// Each sequence that the routes lead to, once.
    Pool(Vec<Route>),
}

/// An argument, and then all the rows in each of these columns in turn.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Route {
    pub root: u32,
    pub columns: Vec<u8>,
}

pub struct Bindings {
    pub all: Vec<Binding>,
    pub routes: Vec<Route>,
}

impl Bindings {
    pub fn of(func: &Func) -> Result<Bindings, Refusal> {
        let cfg = Cfg::new(func);
        let insts = || cfg.order.iter().flat_map(|&block| &func.blocks[block].insts).map(|&value| &func[value]);
        let accesses = insts().filter_map(|inst| match inst.op {
            Op::Load(class, column) | Op::Store(class, column) => {
                Some(((class, column), func[inst.args[0]].args[0], inst.op.has_effect()))
            }
            _ => None,
        });
        let accesses: Vec<_> = accesses.collect();
        let mut bindings = Bindings { all: Vec::new(), routes: Vec::new() };
        for &(key @ (class, column), seq, written) in &accesses {
            let alike = || accesses.iter().filter(|access| access.0 == key);
            let index = match bindings.position(class, column, func[seq].op) {
                Some(index) => index,
                None => {
                    let source = match func[seq].op {
                        Op::Input(word) if alike().all(|it| is_argument(func, it.1)) => Source::Argument(word),
                        _ => Source::Pool(routes(func, &cfg, alike().map(|access| access.1))?),
                    };
                    let (storage, shared) = (func.classes[class][usize::from(column)], alike().any(|access| access.2));
                    bindings.all.push(Binding { class, column, storage, written, shared, source });
                    bindings.all.len() - 1
                }
            };
            bindings.all[index].written |= written;
        }
        let is_pooled = |(class, column): (Class, u8)| bindings.position(class, column, Op::Param).is_some();
        let pooled = accesses.iter().filter(|access| is_pooled(access.0)).map(|access| access.1);
        let measured = insts().filter(|inst| matches!(inst.op, Op::Len(_))).map(|inst| inst.args[0]);
        bindings.routes = routes(func, &cfg, pooled.chain(measured.filter(|&seq| !is_argument(func, seq))))?;
        Ok(bindings)
    }

    /// The binding for that column of the sequence that `seq` gives.
    pub fn position(&self, class: Class, column: u8, seq: Op) -> Option<usize> {
        self.all.iter().position(|it| {
            (it.class, it.column) == (class, column)
                && match it.source {
                    Source::Argument(word) => seq == Op::Input(word),
                    Source::Pool(_) => true,
                }
        })
    }
}

fn is_argument(func: &Func, seq: Value) -> bool {
    matches!(func[seq].op, Op::Input(_))
}

/// The ways to all that these references may be.
fn routes(func: &Func, cfg: &Cfg, references: impl Iterator<Item = Value>) -> Result<Vec<Route>, Refusal> {
    let mut pending: Vec<(Value, Vec<u8>)> = references.map(|seq| (seq, Vec::new())).collect();
    let (mut seen, mut found) = (rustc_hash::FxHashSet::default(), Vec::new());
    while let Some((seq, columns)) = pending.pop() {
        if !seen.insert((seq, columns.clone())) {
            continue;
        }
        match (func[seq].op, &func[seq].args[..]) {
            (Op::Const(_), _) => {}
            (Op::Input(root), _) => found.push(Route { root, columns }),
            (Op::Param, _) => pending.extend(cfg.sources(func, seq).map(|source| (source, columns.clone()))),
            (Op::Select, &[_, yes, no]) => pending.extend([(yes, columns.clone()), (no, columns)]),
            (Op::Load(_, column), &[base, _]) if columns.len() < DEEPEST => {
                pending.push((func[base].args[0], [vec![column], columns].concat()));
            }
            _ => return Err(Refusal::Chain),
        }
    }
    found.sort();
    Ok(found)
}

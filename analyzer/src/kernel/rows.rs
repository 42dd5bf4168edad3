//! The rows of a log that several places append to, and the bound on a log's length.

use super::counted::Counted;
use super::extract::FAIL;
use super::{Commit, Kernel};
use crate::cfg::Cfg;
use crate::ir::{Binary, Class, Cursor, Emit, Func, Op, Storage, Ty, Value};

/// A chunk fails rather than log more rows than this. An inner loop then gets the threads.
const MOST_ROWS: i64 = 1 << 22;
/// The most values that one place may log.
pub const MOST_VALUES: usize = 48;

/// The places share columns of the same type. If there is a choice, a last column says which place wrote the row.
pub struct Rows {
    pub class: Class,
    /// For each place, its values with their columns.
    pub places: Vec<Vec<(Value, u8)>>,
    pub tag: Option<u8>,
}

impl Rows {
    pub fn new(func: &mut Func, places: impl Iterator<Item = Vec<Value>>) -> Self {
        let mut storages = Vec::new();
        let assign = |values: Vec<Value>| {
            let mut place: Vec<(Value, u8)> = Vec::new();
            for value in values {
                let storage = Storage::of(func[value].ty);
                let is_free = |&column: &usize| {
                    storages[column] == storage && place.iter().all(|&(_, taken)| usize::from(taken) != column)
                };
                let column = (0..storages.len()).find(is_free).unwrap_or_else(|| {
                    storages.push(storage);
                    storages.len() - 1
                });
                place.push((value, column as u8));
            }
            place
        };
        let places: Vec<_> = places.map(assign).collect();
        let tag = (places.len() > 1 || storages.is_empty()).then(|| {
            storages.push(Storage::I64);
            storages.len() as u8 - 1
        });
        Self { class: func.classes.push(storages), places, tag }
    }

    /// Appends a row of that place to the log that is input `word`.
    pub fn append(&self, at: &mut Cursor<'_>, word: u32, place: usize) {
        let storages = at.func.classes[self.class].clone();
        let mut row: Vec<_> = storages.iter().map(|storage| at.zero(storage.ty())).collect();
        let tag = self.tag.map(|tag| (at.int(place as i64), tag));
        self.places[place].iter().chain(&tag).for_each(|&(value, column)| row[usize::from(column)] = value);
        row.insert(0, at.input(word, Ty::Ref));
        at.emit(Op::Append(self.class), &row, Ty::Unit);
    }
}

/// Bounds what inner loops log. What the program itself appends needs that memory in any order.
pub fn bound(kernel: &mut Kernel) {
    let func = &mut kernel.body;
    let cfg = Cfg::new(func);
    let Some(outer) = cfg.loops.first() else { return };
    for append in outer.insts(func).collect::<Vec<_>>() {
        let Some(nest) = cfg.innermost(cfg.home(append)).filter(|&it| it > 0).map(|it| &cfg.loops[it]) else {
            continue;
        };
        let Op::Append(class) = func[append].op else { continue };
        let log = func[append].args[0];
        let Op::Input(word) = func[log].op else { continue };
        if matches!(kernel.logs[word as usize - kernel.arguments].commit, Commit::Extend(_)) {
            continue;
        }
        // A check inside the loop would keep lanes off it.
        let counted = Counted::find(func, &cfg, nest).filter(|counted| counted.decides_all_exits(func, nest));
        let (first, fail) = (func.jump_args(nest.preheader()).to_vec(), func.exits.push(FAIL));
        let mut at = Cursor::new(func, if counted.is_some() { nest.preheader() } else { cfg.home(append) });
        let mut rows = at.emit(Op::Len(class), &[log], Ty::Int);
        if let Some(counted) = counted {
            let coming = counted.trips(&mut at, &first);
            rows = at.add(rows, coming);
        }
        let fits = at.with_int(Binary::Le, rows, MOST_ROWS);
        at.emit(Op::Guard(fail), &[fits], Ty::Unit);
    }
}

//! Shows that the iterations of an inner loop touch different memory, with a few comparisons before it starts.

use crate::cfg::{Cfg, Loop};
use crate::ir::{Binary, Class, Cursor, Emit, Func, Op, Ty, Value};
use crate::kernel::counted::Counted;

/// Whether the lanes' appends, packed side by side, come in the order of the iterations.
pub fn appends_in_order(func: &Func, cfg: &Cfg, nest: &Loop) -> bool {
    let appends: Vec<_> = nest.insts(func).filter(|&value| matches!(func[value].op, Op::Append(_))).collect();
    appends.iter().all(|&append| {
        let target = func[append].args[0];
        !nest.contains(cfg.home(target))
            && cfg.depth(cfg.home(append)) == nest.depth
            && appends.iter().filter(|&&other| func[other].args[0] == target).count() == 1
    })
}

/// Each store must walk along one sequence. Any other access must be to the same element, or fail unless it is to
/// another sequence. A read of one fixed element is let through, and a store that reaches that element fails.
pub fn guard(func: &mut Func, cfg: &Cfg, nest: &Loop, counted: &Counted) -> Option<()> {
    let accesses: Vec<_> = nest.insts(func).filter_map(|value| Access::of(func, value)).collect();
    let (mut apart, mut avoided) = (Vec::new(), Vec::new());
    for write in accesses.iter().filter(|access| access.writes) {
        if write.index.is_some_and(|index| !walks(func, cfg, nest, counted, index)) {
            return None;
        }
        for other in accesses.iter().filter(|other| other.class == write.class && other.value != write.value) {
            let only_length = other.index.is_none() && !other.writes;
            if write.index.is_some() && (other.index == write.index || only_length) {
                continue;
            }
            if write.seq != other.seq {
                apart.push([write.seq, other.seq]);
                continue;
            }
            let fixed = other.index.filter(|&index| !other.writes && !nest.contains(cfg.home(index)))?;
            avoided.push((cfg.home(write.value), [write.index?, fixed]));
        }
        apart.push([write.seq; 2]);
    }
    if apart.as_flattened().iter().any(|&seq| nest.contains(cfg.home(seq))) {
        return None;
    }
    let fail = func.exits.keys().next()?;
    let before = apart.into_iter().filter(|[a, b]| a != b).map(|pair| (nest.preheader(), pair));
    for (block, [a, b]) in before.chain(avoided) {
        let mut at = Cursor::new(func, block);
        let differ = at.binary(Binary::Ne, a, b);
        at.emit(Op::Guard(fail), &[differ], Ty::Unit);
    }
    Some(())
}

struct Access {
    value: Value,
    class: Class,
    seq: Value,
    /// `None` for a length or an append.
    index: Option<Value>,
    writes: bool,
}

impl Access {
    fn of(func: &Func, value: Value) -> Option<Access> {
        let (op, args) = (func[value].op, &func[value].args);
        let (class, seq, index) = match op {
            Op::Len(class) | Op::Append(class) => (class, args[0], None),
            Op::Load(class, _) | Op::Store(class, _) => (class, func[args[0]].args[0], Some(func.plain(args[1]))),
            _ => return None,
        };
        Some(Access { value, class, seq, index, writes: op.has_effect() })
    }
}

/// Whether `index` is a counter with a constant step, plus or minus values from outside the loop.
fn walks(func: &Func, cfg: &Cfg, nest: &Loop, counted: &Counted, index: Value) -> bool {
    let index = func.plain(index);
    let fixed = |value| !nest.contains(cfg.home(value));
    match (func[index].op, &func[index].args[..]) {
        (Op::Binary(Binary::Add | Binary::Sub) | Op::Checked(Binary::Add | Binary::Sub, _), &[a, b]) => {
            fixed(a) != fixed(b) && walks(func, cfg, nest, counted, if fixed(a) { b } else { a })
        }
        _ => counted.counters.iter().any(|counter| {
            func.blocks[nest.header].params[counter.index] == index
                && func.constant(counter.step).is_some_and(|step| step != 0)
        }),
    }
}

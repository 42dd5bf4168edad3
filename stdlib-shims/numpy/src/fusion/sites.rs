//! Finds the instructions whose result is likely to go straight into another array operation.
//!
//! It follows the stack through each stretch of straight code. A callee is known only by its name.

use parking_lot::Mutex;
use pyp_ufuncs::Ufunc;
use rustc_hash::{FxBuildHasher, FxHashMap};
use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};
use rustpython_vm::builtins::PyCode;
use rustpython_vm::{AsObject, Py, PyRef};

/// Each entry keeps its code alive, so they are forgotten when there are this many.
const MOST_CODES: usize = 512;
const REDUCTIONS: &[&str] =
    &["sum", "prod", "max", "min", "amax", "amin", "any", "all", "mean", "argmax", "argmin", "astype"];
const HARMLESS_BUILTINS: &[&str] = &["len", "float", "int", "complex", "slice"];

type Sites = (PyRef<PyCode>, Vec<Site>);

#[derive(Clone, Copy, Default)]
pub struct Site {
    pub role: Role,
    /// For a binary operator, whether the stack has a reference of its own to each operand.
    pub temporaries: [bool; 2],
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Role {
    #[default]
    None,
    /// Its result is likely to go straight into another array operation.
    Feeds,
    /// It updates or assigns to something, from a result that only the stack has held.
    Consumes,
}

/// What the stack holds.
#[derive(Clone, Copy, PartialEq)]
enum Slot {
    Other,
    /// It may be a variable's reference, which the stack has only borrowed.
    Variable,
    /// NumPy or `math`, or something in them that does not fuse.
    Library,
    Elementwise,
    Reduction,
    /// An index that has a slice, so that it is surely not a key of a list or a dict.
    Slices,
    /// The result of the instruction that lies between these two places.
    Result(usize, usize),
}

/// `position` is a running frame's, so it is past the opcode, and at most at the next one.
pub fn at(code: &Py<PyCode>, position: u32) -> Site {
    static KNOWN: Mutex<FxHashMap<usize, Sites>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    let _forgotten;
    let mut known = KNOWN.lock();
    if known.len() >= MOST_CODES {
        _forgotten = std::mem::take(&mut *known);
    }
    let (_, sites) = known.entry(code.get_id()).or_insert_with(|| (code.to_owned(), find(code)));
    sites.get(position as usize).copied().unwrap_or_default()
}

fn find(code: &Py<PyCode>) -> Vec<Site> {
    let instructions = &code.instructions;
    let mut scan = Scan { code, stack: Vec::new(), sites: vec![Site::default(); instructions.len() + 1] };
    let (mut at, mut arg) = (0, 0);
    while at < instructions.len() {
        let instruction = instructions.read_op(at).deoptimize();
        let (op, next) = (instruction.as_opcode(), at + 1 + instruction.cache_entries());
        arg = arg << 8 | u32::from(instructions.read_arg(at).as_u8());
        if op != Opcode::ExtendedArg {
            scan.step(op, std::mem::take(&mut arg), Slot::Result(at, next.min(instructions.len())));
        }
        at = next;
    }
    scan.sites
}

struct Scan<'a> {
    code: &'a Py<PyCode>,
    /// The top of the stack. Nothing is known of what lies below.
    stack: Vec<Slot>,
    sites: Vec<Site>,
}

impl Scan<'_> {
    fn step(&mut self, op: Opcode, arg: u32, result: Slot) {
        use Opcode::*;
        let count = arg as usize;
        match op {
            Nop | NotTaken => {}
            PushNull | LoadSmallInt | LoadDeref => self.stack.push(Slot::Other),
            LoadFast | LoadFastBorrow | LoadFastCheck => self.stack.push(Slot::Variable),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => self.stack.extend([Slot::Variable; 2]),
            LoadConst => self.stack.push(self.constant(count)),
            LoadName => self.stack.push(self.named(count, Slot::Other)),
            LoadGlobal => {
                self.stack.push(self.named(count >> 1, Slot::Other));
                self.stack.extend((arg & 1 == 1).then_some(Slot::Other));
            }
            LoadAttr => {
                let owner = self.pop(1)[0];
                self.stack.push(self.named(count >> 1, owner));
                self.stack.extend((arg & 1 == 1).then_some(owner));
            }
            BuildSlice => self.replace(count, Slot::Slices),
            BuildTuple => {
                let has_slice = self.pop(count).contains(&Slot::Slices);
                self.stack.push(if has_slice { Slot::Slices } else { Slot::Other });
            }
            BuildList => self.replace(count, Slot::Other),
            BinarySlice => self.replace(3, Slot::Other),
            Copy => {
                let copied = self
                    .pop(count)
                    .into_iter()
                    .map(|slot| if let Slot::Result(..) = slot { Slot::Other } else { slot });
                let copied: Vec<_> = copied.collect();
                self.stack.extend(copied.iter().chain(copied.first()));
            }
            UnaryNegative | UnaryInvert => self.operate(1, result),
            CompareOp => self.operate(2, result),
            BinaryOp => match BinaryOperator::try_from(arg) {
                Ok(BinaryOperator::Subscr | BinaryOperator::MatrixMultiply | BinaryOperator::InplaceMatrixMultiply) => {
                    self.replace(2, Slot::Other);
                }
                _ if arg >= u32::from(BinaryOperator::InplaceAdd) => {
                    let operands = self.pop(2);
                    self.consume(operands[1], result);
                    self.stack.push(Slot::Other);
                }
                _ => {
                    if let Slot::Result(at, next) = result {
                        let is_own = |depth: usize| {
                            self.stack.iter().nth_back(depth).is_some_and(|&slot| slot != Slot::Variable)
                        };
                        let temporaries = [is_own(1), is_own(0)];
                        self.sites[at + 1..=next].fill(Site { role: Role::None, temporaries });
                    }
                    self.operate(2, result);
                }
            },
            Call | CallKw => self.call(count + 2 + usize::from(op == CallKw), result),
            StoreSlice | StoreSubscr => {
                let operands = self.pop(3 + usize::from(op == StoreSlice));
                if op == StoreSlice || operands[2] == Slot::Slices {
                    self.consume(operands[0], result);
                }
            }
            _ => self.stack.clear(),
        }
    }

    fn call(&mut self, count: usize, result: Slot) {
        let operands = self.pop(count);
        match operands[0] {
            Slot::Elementwise | Slot::Reduction => self.note_used(&operands),
            Slot::Library => {}
            // It may run any code, which must not come between an operation and its warnings.
            _ => self
                .stack
                .iter_mut()
                .filter(|slot| matches!(slot, Slot::Result(..)))
                .for_each(|slot| *slot = Slot::Other),
        }
        self.stack.push(if operands[0] == Slot::Elementwise { result } else { Slot::Other });
    }

    fn operate(&mut self, count: usize, result: Slot) {
        let operands = self.pop(count);
        self.note_used(&operands);
        self.stack.push(result);
    }

    fn consume(&mut self, value: Slot, own: Slot) {
        if let (Slot::Result(..), Slot::Result(at, next)) = (value, own) {
            self.note_used(&[value]);
            self.sites[at + 1..=next].iter_mut().for_each(|site| site.role = Role::Consumes);
        }
    }

    fn note_used(&mut self, operands: &[Slot]) {
        for operand in operands {
            if let &Slot::Result(at, next) = operand {
                self.sites[at + 1..=next].iter_mut().for_each(|site| site.role = Role::Feeds);
            }
        }
    }

    fn replace(&mut self, count: usize, result: Slot) {
        self.pop(count);
        self.stack.push(result);
    }

    /// The deepest is first.
    fn pop(&mut self, count: usize) -> Vec<Slot> {
        let mut slots = vec![Slot::Variable; count.saturating_sub(self.stack.len())];
        slots.extend(self.stack.drain(self.stack.len().saturating_sub(count)..));
        slots
    }

    /// A global, or an attribute of `owner`.
    fn named(&self, index: usize, owner: Slot) -> Slot {
        match self.code.names.get(index).and_then(|name| name.to_str()).unwrap_or_default() {
            name if name.parse::<Ufunc>().is_ok() || matches!(name, "abs" | "mod" | "conj") => Slot::Elementwise,
            name if REDUCTIONS.contains(&name) => Slot::Reduction,
            "np" | "numpy" | "math" => Slot::Library,
            name if owner == Slot::Library || HARMLESS_BUILTINS.contains(&name) => Slot::Library,
            _ => Slot::Other,
        }
    }

    fn constant(&self, index: usize) -> Slot {
        use rustpython_compiler_core::bytecode::{BorrowedConstant, Constant};
        fn has_slice<C: Constant>(constant: &C) -> bool {
            match constant.borrow_constant() {
                BorrowedConstant::Slice { .. } | BorrowedConstant::Ellipsis => true,
                BorrowedConstant::Tuple { elements } => elements.iter().any(has_slice),
                _ => false,
            }
        }
        if self.code.constants.get(index).is_some_and(has_slice) { Slot::Slices } else { Slot::Other }
    }
}

//! Finds the instructions whose result is likely to go straight into another array operation.
//!
//! It follows the stack through each stretch of straight code. A callee or a target is known here only by its name, so
//! a site also says what to look up before relying on it.

use std::sync::Arc;

use parking_lot::Mutex;
use pyp_layout::Frame;
use pyp_ufuncs::Ufunc;
use rustc_hash::{FxBuildHasher, FxHashMap};
use rustpython_compiler_core::bytecode::{BinaryOperator, Opcode};
use rustpython_vm::builtins::PyCode;
use rustpython_vm::{AsObject, Py, PyRef};

use super::paths::{Condition, Path};

/// Each entry keeps its code alive, so they are forgotten when there are this many.
const MOST_CODES: usize = 512;
const REDUCTIONS: &[&str] =
    &["sum", "prod", "max", "min", "amax", "amin", "any", "all", "mean", "argmax", "argmin", "astype"];
const HARMLESS_BUILTINS: &[&str] = &["len", "float", "int", "complex", "slice"];

type Sites = (PyRef<PyCode>, Vec<Site>);

static KNOWN: Mutex<FxHashMap<usize, Sites>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

#[derive(Clone, Default)]
pub struct Site {
    pub role: Role,
    /// What [`Role::Feeds`] depends on.
    pub condition: Option<Condition>,
    /// It is a binary operator.
    pub is_operator: bool,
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

/// What the stack holds, and how to look it up.
#[derive(Clone, Default)]
struct Entry(Slot, Option<Arc<Path>>);

#[derive(Clone, Copy, Default, PartialEq)]
enum Slot {
    #[default]
    Other,
    /// NumPy or `math`, or something in them that does not fuse.
    Library,
    Elementwise,
    Reduction,
    /// An index that has a slice, so that it is surely not a key of a list or a dict.
    Slices,
    /// The result of the instruction that lies between these two places.
    Result(usize, usize),
}

/// Lets go of all code objects, as an interpreter that ends must.
pub fn forget_code() {
    let known = std::mem::take(&mut *KNOWN.lock());
    drop(known);
}

/// A running frame's position is past the opcode, and at most at the next one.
pub fn at(frame: Frame<'_>) -> Site {
    let (code, position) = (frame.public().code(), frame.position());
    let _forgotten;
    let mut known = KNOWN.lock();
    if known.len() >= MOST_CODES {
        _forgotten = std::mem::take(&mut *known);
    }
    let (_, sites) = known.entry(code.get_id()).or_insert_with(|| (code.to_owned(), find(code)));
    sites.get(position as usize).cloned().unwrap_or_default()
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
    stack: Vec<Entry>,
    sites: Vec<Site>,
}

fn forget_results(entries: &mut [Entry]) {
    entries.iter_mut().filter(|entry| matches!(entry.0, Slot::Result(..))).for_each(|entry| entry.0 = Slot::Other);
}

impl Scan<'_> {
    fn step(&mut self, op: Opcode, arg: u32, result: Slot) {
        use Opcode::*;
        let count = arg as usize;
        match op {
            Nop | NotTaken => {}
            PushNull | LoadSmallInt => self.replace(0, Slot::Other),
            LoadDeref => self.load(Slot::Other, Path::Cell(count)),
            LoadFast | LoadFastBorrow | LoadFastCheck => self.load(Slot::Other, Path::Local(count)),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => {
                self.load(Slot::Other, Path::Local(count >> 4));
                self.load(Slot::Other, Path::Local(count & 15));
            }
            LoadConst => self.replace(0, self.constant(count)),
            LoadName => self.load(self.named(count, Slot::Other), Path::Name(count)),
            LoadGlobal => {
                self.load(self.named(count >> 1, Slot::Other), Path::Global(count >> 1));
                self.stack.extend((arg & 1 == 1).then(Entry::default));
            }
            LoadAttr => {
                let Entry(owner, path) = self.pop(1).remove(0);
                let path = path.map(|path| Arc::new(Path::Attribute(path, count >> 1)));
                self.stack.push(Entry(self.named(count >> 1, owner), path));
                self.stack.extend((arg & 1 == 1).then_some(Entry(owner, None)));
            }
            BuildSlice => self.replace(count, Slot::Slices),
            BuildTuple => {
                let has_slice = self.pop(count).iter().any(|entry| entry.0 == Slot::Slices);
                self.replace(0, if has_slice { Slot::Slices } else { Slot::Other });
            }
            BuildList => self.replace(count, Slot::Other),
            BinarySlice => self.subscript(3),
            Copy => {
                let mut copied = self.pop(count);
                forget_results(&mut copied);
                self.stack.extend(copied.iter().chain(copied.first()).cloned());
            }
            UnaryNegative | UnaryInvert => self.operate(1, result),
            CompareOp => self.operate(2, result),
            BinaryOp => match BinaryOperator::try_from(arg) {
                Ok(BinaryOperator::Subscr) => self.subscript(2),
                Ok(BinaryOperator::MatrixMultiply | BinaryOperator::InplaceMatrixMultiply) => {
                    self.replace(2, Slot::Other);
                }
                _ if arg >= u32::from(BinaryOperator::InplaceAdd) => {
                    let operands = self.pop(2);
                    self.consume(operands[1].0, &operands[0], result);
                    self.replace(0, Slot::Other);
                }
                _ => {
                    self.sites_of(result).iter_mut().for_each(|site| site.is_operator = true);
                    self.operate(2, result);
                }
            },
            Call | CallKw => self.call(count + 2 + usize::from(op == CallKw), result),
            StoreSlice | StoreSubscr => {
                let operands = self.pop(3 + usize::from(op == StoreSlice));
                if op == StoreSlice || operands[2].0 == Slot::Slices {
                    self.consume(operands[0].0, &operands[1], result);
                }
            }
            _ => self.stack.clear(),
        }
    }

    fn load(&mut self, slot: Slot, path: Path) {
        self.stack.push(Entry(slot, Some(Arc::new(path))));
    }

    fn subscript(&mut self, count: usize) {
        let Entry(_, owner) = self.pop(count).remove(0);
        self.stack.push(Entry(Slot::Other, owner.map(|owner| Arc::new(Path::Item(owner)))));
    }

    fn call(&mut self, count: usize, result: Slot) {
        let operands = self.pop(count);
        match &operands[0] {
            Entry(Slot::Elementwise | Slot::Reduction, Some(callee)) => {
                operands.iter().for_each(|it| self.note_used(it.0, Some(Condition::Native(Arc::clone(callee)))));
            }
            // A method of a result is an array's own.
            Entry(Slot::Elementwise | Slot::Reduction, None) => self.note_used(operands[1].0, None),
            Entry(Slot::Library, _) => {}
            // It may run any code, which must not come between an operation and its warnings.
            _ => forget_results(&mut self.stack),
        }
        self.replace(0, if operands[0].0 == Slot::Elementwise { result } else { Slot::Other });
    }

    fn operate(&mut self, count: usize, result: Slot) {
        let operands = self.pop(count);
        operands.iter().for_each(|it| self.note_used(it.0, operands[0].1.clone().map(Condition::Plain)));
        self.replace(0, result);
    }

    fn consume(&mut self, value: Slot, target: &Entry, own: Slot) {
        if let (Slot::Result(..), Some(target)) = (value, &target.1) {
            self.note_used(value, Some(Condition::Array(Arc::clone(target))));
            self.sites_of(own).iter_mut().for_each(|site| site.role = Role::Consumes);
        }
    }

    fn note_used(&mut self, operand: Slot, condition: Option<Condition>) {
        for site in self.sites_of(operand) {
            (site.role, site.condition) = (Role::Feeds, condition.clone());
        }
    }

    fn sites_of(&mut self, slot: Slot) -> &mut [Site] {
        if let Slot::Result(at, next) = slot { &mut self.sites[at + 1..=next] } else { &mut [] }
    }

    fn replace(&mut self, count: usize, result: Slot) {
        self.pop(count);
        self.stack.push(Entry(result, None));
    }

    /// The deepest is first.
    fn pop(&mut self, count: usize) -> Vec<Entry> {
        let mut entries = vec![Entry::default(); count.saturating_sub(self.stack.len())];
        entries.extend(self.stack.drain(self.stack.len().saturating_sub(count)..));
        entries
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

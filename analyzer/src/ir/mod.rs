//! The typed IR: SSA blocks over unboxed scalars and references to native sequences.
//!
//! One representation serves two levels. A **graph** has guards that carry frame states, and may call the host.
//! A **kernel** is cut out of a graph: it has no frame states, never calls the host, and has one way to fail.
//! The same goes for a [helper](crate::helpers).
//!
//! Only a [`End::Jump`] passes arguments, and a branch's targets have no other predecessor, so every edge has a
//! block of its own to hold code. Constants and inputs belong to no block and may be used anywhere.

mod emit;
pub mod long;
mod op;
mod print;
mod routine;
pub mod table;
pub mod text;
mod verify;
mod wire;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub use emit::{Cursor, Emit};
pub use op::{Binary, Callee, Math, Op, SeqOp, Storage, Unary};
pub use routine::{Function, Quick, Routine};
pub use verify::{Broken, Level, verify};

macro_rules! index {
    ($(#[$doc:meta] $name:ident $prefix:literal,)*) => {$(
        #[$doc]
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Default, serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

index! {
    /// An instruction, and the value that it gives.
    Value "v",
    /// A basic block.
    Block "b",
    /// One reason, and one place, to leave compiled code.
    Exit "exit",
    /// The values from which the interpreter's frames can be rebuilt.
    State "s",
    /// Sequences with one layout. Sequences of different classes are never the same memory.
    Class "c",
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Ty {
    Unit,
    Bool,
    Int,
    Float,
    /// A native sequence, or the handle of an object of the host. The constant 0 is an empty sequence.
    Ref,
}

pub type Args = SmallVec<[Value; 3]>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Inst {
    pub op: Op,
    #[serde(with = "wire::args")]
    pub args: Args,
    pub ty: Ty,
    /// Works on a vector of [`Func::lanes`] values. Scalar operands are broadcast.
    pub wide: bool,
}

#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub insts: Vec<Value>,
    pub end: End,
    /// Rarely run, so kept out of the way of hot code.
    pub cold: bool,
    /// For a loop header: the front end's name for the source loop.
    pub source: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum End {
    /// Still being built.
    #[default]
    Open,
    Jump(Block, Vec<Value>),
    Branch(Value, Block, Block),
    Exit(Exit),
    Return(Vec<Value>),
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct StateData {
    /// The front end's description of what `values` mean.
    pub snapshot: u32,
    pub values: Vec<Value>,
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct ExitData {
    /// `None` in a kernel, where leaving is just failure.
    pub state: Option<State>,
    /// The front end's name for what went wrong.
    pub cause: u32,
    /// The check was moved out of a loop, so it may fail where the program would not have.
    pub hoisted: bool,
}

#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct Func {
    #[serde(with = "wire::map")]
    pub values: PrimaryMap<Value, Inst>,
    #[serde(with = "wire::map")]
    pub blocks: PrimaryMap<Block, BlockData>,
    #[serde(with = "wire::map")]
    pub states: PrimaryMap<State, StateData>,
    #[serde(with = "wire::map")]
    pub exits: PrimaryMap<Exit, ExitData>,
    /// The columns of each class. Each column of a sequence is one contiguous array.
    #[serde(with = "wire::map")]
    pub classes: PrimaryMap<Class, Vec<Storage>>,
    pub lanes: u32,
    /// Float sums and products may be reordered.
    pub fast_math: bool,
    floating: FxHashMap<(Op, Ty), Value>,
}

impl Default for Func {
    fn default() -> Self {
        Self::new()
    }
}

impl Func {
    pub const ENTRY: Block = Block(0);

    pub fn new() -> Self {
        let mut func = Self {
            values: PrimaryMap::new(),
            blocks: PrimaryMap::new(),
            states: PrimaryMap::new(),
            exits: PrimaryMap::new(),
            classes: PrimaryMap::new(),
            lanes: 1,
            fast_math: false,
            floating: FxHashMap::default(),
        };
        func.new_block();
        func
    }

    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default())
    }

    pub fn new_param(&mut self, block: Block, ty: Ty, wide: bool) -> Value {
        let param = self.values.push(Inst { op: Op::Param, args: Args::new(), ty, wide });
        self.blocks[block].params.push(param);
        param
    }

    /// The one value for a constant, an input or the context.
    pub fn floating(&mut self, op: Op, ty: Ty) -> Value {
        debug_assert!(op.is_floating());
        *self
            .floating
            .entry((op, ty))
            .or_insert_with(|| self.values.push(Inst { op, args: Args::new(), ty, wide: false }))
    }

    pub fn constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn int_constant(&self, value: Value) -> Option<i64> {
        self.constant(value).map(u64::cast_signed)
    }

    /// Looks through the operations that only say something about their operand.
    pub fn plain(&self, mut value: Value) -> Value {
        while let Some(inner) = self[value].forwarded() {
            value = inner;
        }
        value
    }

    /// The arguments of the jump that ends `block`.
    pub fn jump_args(&self, block: Block) -> &[Value] {
        match &self.blocks[block].end {
            End::Jump(_, args) => args,
            _ => &[],
        }
    }

    pub fn jump_args_mut(&mut self, block: Block) -> &mut Vec<Value> {
        match &mut self.blocks[block].end {
            End::Jump(_, args) => args,
            end => panic!("{block} ends in {end:?}, not in a jump"),
        }
    }

    /// The values that leaving by `exit` needs.
    pub fn exit_values(&self, exit: Exit) -> &[Value] {
        self.exits[exit].state.map_or(&[], |state| &self.states[state].values)
    }

    /// Rewrites every use of a key of `replacements`, following chains.
    pub fn replace_uses(&mut self, replacements: &FxHashMap<Value, Value>) {
        if replacements.is_empty() {
            return;
        }
        let replace = |value: &mut Value| *value = resolve(replacements, *value);
        for block in self.blocks.values_mut() {
            for &inst in &block.insts {
                self.values[inst].args.iter_mut().for_each(replace);
            }
            block.end.values_mut().iter_mut().for_each(replace);
        }
        self.states.values_mut().flat_map(|state| &mut state.values).for_each(replace);
    }

    /// Moves the instructions from `index` on, and the end of `block`, to a new block. Leaves `block` open.
    pub fn split_block(&mut self, block: Block, index: usize) -> Block {
        let data = &mut self.blocks[block];
        let (insts, end) = (data.insts.split_off(index), std::mem::take(&mut data.end));
        let cold = data.cold;
        self.blocks.push(BlockData { insts, end, cold, ..BlockData::default() })
    }
}

pub(crate) fn resolve(replacements: &FxHashMap<Value, Value>, mut value: Value) -> Value {
    while let Some(&next) = replacements.get(&value) {
        value = next;
    }
    value
}

impl std::ops::Index<Value> for Func {
    type Output = Inst;

    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl Inst {
    /// The operand that this instruction gives back unchanged, if it is of that kind.
    pub fn forwarded(&self) -> Option<Value> {
        match self.op {
            Op::Guard(_) => self.args.get(1).copied(),
            Op::Within(..) | Op::Below => Some(self.args[0]),
            _ => None,
        }
    }
}

impl End {
    pub fn successors(&self) -> SmallVec<[Block; 2]> {
        match *self {
            End::Jump(target, _) => [target].into_iter().collect(),
            End::Branch(_, yes, no) => [yes, no].into(),
            End::Open | End::Exit(_) | End::Return(_) => SmallVec::new(),
        }
    }

    pub fn values(&self) -> &[Value] {
        match self {
            End::Jump(_, values) | End::Return(values) => values,
            End::Branch(condition, ..) => std::slice::from_ref(condition),
            End::Open | End::Exit(_) => &[],
        }
    }

    pub fn values_mut(&mut self) -> &mut [Value] {
        match self {
            End::Jump(_, values) | End::Return(values) => values,
            End::Branch(condition, ..) => std::slice::from_mut(condition),
            End::Open | End::Exit(_) => &mut [],
        }
    }
}

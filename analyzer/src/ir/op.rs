//! The operations, with their operands, effects and corners.
//!
//! None of them raises. The front end spells out Python's rules with guards around operations that are total,
//! or that say which guard must come first. A wide operation that touches memory or calls out takes a mask of the
//! active lanes as its last operand.

use super::long::LongOp;
use super::table::TableOp;
use super::text::TextOp;
use super::{Class, Exit, Quick, Routine, State, Ty};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Op {
    /// A parameter of a block.
    Param,
    /// A word that the caller supplies.
    Input(u32),
    /// A word that a helper is invoked with.
    Argument(u32),
    Const(u64),

    Unary(Unary),
    Binary(Binary),
    /// `condition, if true, if false`.
    Select,
    /// `a * b + c`, rounded once.
    Fma,
    Math(Math),
    /// `exact, shortcut, operands...`: the shortcut if it is known to be exact, or else the routine's result.
    Patch(Math),

    /// `Add`, `Sub` or `Mul` that leaves if the true result does not fit.
    Checked(Binary, Exit),
    /// `condition [, value]`: leaves unless the condition holds. Uses of the result stay behind the guard.
    Guard(Exit),
    /// Its operand, which control flow has shown to lie in this inclusive range. Never moved.
    Within(i64, i64),
    /// `value, limit`: the value, which control flow has shown to be less than the limit. Never moved.
    Below,
    /// Leaves if the runtime asks. First in each loop's header, where its state is that of the loop's start.
    Poll(Exit),
    /// Frees unreachable sequences, if enough were made. The state holds the roots.
    Collect(State),

    Len(Class),
    /// The address of a column. Valid until a sequence of this class is resized.
    Column(Class, u8),
    /// The address of the host's object behind a handle.
    Origin,
    /// The address of that object's type.
    Kind,
    /// `column, index`. The index must have been checked.
    Load(Class, u8),
    /// `column, index, value`. Narrow columns keep the low bits.
    Store(Class, u8),
    /// `sequence, one value per column...`.
    Append(Class),
    /// `sequence, length`: shortens it.
    Truncate(Class),
    Seq(SeqOp, Class),

    /// Asks the host to perform one of the front end's operations. Gives a status: 0 means done.
    /// If it changes a native sequence, the class is named.
    Host(u32, Option<Class>),
    /// Lets a kernel run some iterations of its loop. Gives how many to run before asking again.
    Kernel(u32),
    /// The fewest iterations for which that kernel wants to be asked.
    KernelThreshold(u32),
    /// A word left by the `Host` or `Kernel` that is its operand, which it follows directly.
    Output(u32),

    /// `frames left, arguments...`: runs a helper. Gives a status: 0 means done. In a helper, any other is passed on
    /// at once as its own failure. Elsewhere the first operand is `Helpers`, and the last are `Peek`s.
    Invoke(Callee),
    /// A word given by the `Invoke` that is its operand, which it follows directly.
    Returned(u32),
    /// The runtime's handle for the graph's helpers.
    Helpers,
    /// In a helper: whether the sequence was made since the outermost invocation began.
    IsOwn,

    /// The number of each lane.
    Lane,
    /// A wide value, from one operand for each lane.
    Vector,
    /// Whether a mask has a lane set.
    Any,
    /// Combines all lanes with `Add`, `And`, `Or`, `Xor`, `Min`, `Max`, `FAdd` or `FMul`.
    Reduce(Binary),
    /// `vector, mask`: the value in the first lane that is set, or in any lane if none is.
    Pick,
    /// `column, first index, mask`: consecutive elements.
    LoadRun(Class, u8),
    /// `column, first index, value, mask`.
    StoreRun(Class, u8),

    // What the back ends lower the above to. Addresses are `base + index * size`.
    /// The address of the runtime's context.
    Context,
    Read(Storage),
    /// A read of an integer that another thread may write.
    Watch,
    Write(Storage),
    ReadRun(Storage),
    WriteRun(Storage),
    /// `base, index, value, mask`: writes the active lanes side by side.
    WritePacked(Storage),
    /// Calls the C function at this address.
    Call(usize),
    /// Calls this one of the functions that are compiled together. Gives its first result.
    Enter(u16),
    /// The other result of the `Enter` that is its operand.
    Second,
    /// The address of this many words on the stack.
    Frame(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Callee {
    pub helper: u16,
    /// How many words it gives.
    pub results: u16,
    /// Some paths were cut off unanalysed, so a failure may hide an effect.
    pub speculative: bool,
    /// It may change older sequences, so once it has succeeded it must not be repeated.
    pub shares: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Unary {
    Not,
    FromBool,
    CountOnes,
    LeadingZeros,
    ToFloat,
    UnsignedToFloat,
    /// Rounds toward zero. Out of range, the result is arbitrary.
    ToInt,
    Bits,
    FromBits,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    /// Ties go to the even neighbour.
    Nearest,
    Trunc,
    /// The nearest `f32`, as a float.
    Single,
    /// The nearest 16-bit float, as a float.
    Half,
    IsFinite,
}

/// Integer operations wrap. Shift counts lie in `0..64`. Divisors are not 0, and not -1 under `i64::MIN`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    /// Python's `//`.
    FloorDiv,
    /// Python's `%`.
    FloorMod,
    /// Rounds toward zero.
    Div,
    UDiv,
    URem,
    /// `And`, `Or` and `Xor` take two integers or two booleans.
    And,
    Or,
    Xor,
    Shl,
    Shr,
    UShr,
    Min,
    Max,
    Eq,
    Ne,
    Lt,
    Le,
    ULt,
    AddOverflows,
    SubOverflows,
    MulOverflows,
    FAdd,
    FSub,
    FMul,
    FDiv,
    CopySign,
    FEq,
    /// True if either operand is NaN. The other comparisons are then false.
    FNe,
    FLt,
    FLe,
}

/// Pure routines. Those named after C's are the platform's own, because CPython calls them.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::IntoStaticStr,
    strum::EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "snake_case")]
pub enum Math {
    Exp,
    Exp2,
    Expm1,
    Log,
    Log2,
    Log10,
    Log1p,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Sinh,
    Cosh,
    Tanh,
    Asinh,
    Acosh,
    Atanh,
    Erf,
    Erfc,
    Atan2,
    Pow,
    Fmod,
    Hypot,
    /// `math.hypot` of two or three coordinates, which is not C's.
    Norm2,
    Norm3,
    /// `round(x, digits)`, for `digits` in `0..=22`.
    RoundDigits,
    /// Gives a computed NaN an identity, in its payload. The one that is not pure: each call gives another.
    Identify,
    /// `a / b` of integers, rounded once.
    Ratio,
    /// `(a * b + c) % m` through 128 bits, for `m > 0`.
    MulAddMod,
    /// `pow(a, b, m)` for `b >= 0` and `m > 0`.
    PowMod,
    /// `a ** b` for `b >= 0`, or `i64::MIN` if that does not fit.
    IntPow,
    /// Of the magnitudes. Negative if that does not fit.
    Gcd,
    /// Of a number that is not negative.
    Isqrt,
    #[strum(disabled)]
    Quick(Quick),
    /// One that the front end supplies.
    #[strum(disabled)]
    Other(#[serde(with = "super::wire::routine")] &'static Routine),
}

/// Operations on whole sequences. All sequences involved have one class, and indexes are in range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum SeqOp {
    /// `capacity`: an empty sequence.
    New,
    /// `length`, which is modest: that many elements, with all bits clear.
    Zeros,
    /// `column, value, column, value...`: one element. Its other references are to nothing, and its other bits clear.
    /// It belongs to every class that has the same columns.
    Record,
    /// `sequence, start, step, count`: a copy of those elements.
    Slice,
    /// `sequence, times`.
    Repeat,
    /// `left, right`.
    Concat,
    /// `sequence, start, stop, source`: replaces that range with the source's elements.
    Splice,
    Reverse,
    /// `sequence, descending, ignored`: a stable sort, by columns from the first, but for those with a bit in `ignored`.
    /// References are strings. False, with no change, if it meets a NaN.
    Sort,
    /// The same operands: the indexes that `Sort` would put in turn, as one column of integers, or the reference to nothing.
    Order,
    /// `left, right`: -1, 0 or 1, for one column of integers.
    Compare,
    /// `sequence`: `math.fsum` of one column of floats, or a NaN where that raises.
    ExactSum,
    #[strum(to_string = "table_{0}")]
    Table(TableOp),
    #[strum(to_string = "text_{0}")]
    Text(TextOp),
    #[strum(to_string = "long_{0}")]
    Long(LongOp),
    /// Calls the front end's C function at this address. It takes the heap and the sequences, and only reads those.
    Call(usize),
    /// These three do nothing but tell analyses what the next `Invoke` may do. The first gives any sequence of the
    /// class, and the others read it and change it.
    Unknown,
    Peek,
    Poke,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum Storage {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
    Ref,
}

impl Op {
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Const(_) | Op::Input(_) | Op::Argument(_) | Op::Context)
    }

    /// The result depends on the operands alone, and computing it anywhere is harmless.
    pub fn is_pure(self) -> bool {
        match self {
            Op::Patch(routine) => routine != Math::Identify,
            Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Fma | Op::Math(_) | Op::Origin | Op::Kind => true,
            op => matches!(op, Op::IsOwn | Op::Lane | Op::Any | Op::Reduce(_) | Op::Pick),
        }
    }

    /// Must run even if nothing uses its result.
    pub fn has_effect(self) -> bool {
        self.exit().is_some()
            || self.resizes().is_some()
            || self.writes().is_some()
            || matches!(self, Op::Host(..) | Op::Kernel(_) | Op::Invoke(_) | Op::Collect(_) | Op::Call(_))
            || matches!(self, Op::Write(_) | Op::WriteRun(_) | Op::WritePacked(_))
    }

    pub fn exit(self) -> Option<Exit> {
        match self {
            Op::Checked(_, exit) | Op::Guard(exit) | Op::Poll(exit) => Some(exit),
            _ => None,
        }
    }

    pub fn with_exit(self, exit: Exit) -> Op {
        match self {
            Op::Checked(op, _) => Op::Checked(op, exit),
            Op::Guard(_) => Op::Guard(exit),
            Op::Poll(_) => Op::Poll(exit),
            other => other,
        }
    }

    /// The class of the sequence, its first operand, whose length and columns this may change.
    pub fn resizes(self) -> Option<Class> {
        match self {
            Op::Append(class) | Op::Truncate(class) | Op::Seq(SeqOp::Splice | SeqOp::Poke, class) => Some(class),
            Op::Seq(SeqOp::Table(op), class) if op.changes() => Some(class),
            Op::Host(_, class) => class,
            _ => None,
        }
    }

    /// The class whose existing elements this may change.
    pub fn writes(self) -> Option<Class> {
        match self {
            Op::Store(class, _) | Op::StoreRun(class, _) | Op::Truncate(class) => Some(class),
            Op::Seq(SeqOp::Splice | SeqOp::Reverse | SeqOp::Sort | SeqOp::Poke, class) => Some(class),
            Op::Seq(SeqOp::Table(op), class) if op.changes() => Some(class),
            Op::Host(_, class) => class,
            _ => None,
        }
    }

    /// May leave new sequences on the heap.
    pub fn makes_garbage(self) -> bool {
        self.allocates() || matches!(self, Op::Host(..) | Op::Invoke(_))
    }

    /// Gives a sequence that nothing else refers to yet.
    pub fn allocates(self) -> bool {
        use SeqOp::*;
        match self {
            Op::Seq(Text(op), _) => op.result() == Ty::Ref,
            Op::Seq(Long(op), _) => op.result() == Ty::Ref,
            _ => {
                matches!(self, Op::Seq(New | Zeros | Record | Slice | Repeat | Concat | Order | Table(TableOp::New), _))
            }
        }
    }
}

impl Unary {
    /// The operand's type and the result's.
    pub fn signature(self) -> (Ty, Ty) {
        use Unary::*;
        match self {
            Not => (Ty::Bool, Ty::Bool),
            FromBool => (Ty::Bool, Ty::Int),
            CountOnes | LeadingZeros => (Ty::Int, Ty::Int),
            ToFloat | UnsignedToFloat | FromBits => (Ty::Int, Ty::Float),
            ToInt | Bits => (Ty::Float, Ty::Int),
            FNeg | FAbs | Sqrt | Floor | Ceil | Nearest | Trunc | Single | Half => (Ty::Float, Ty::Float),
            IsFinite => (Ty::Float, Ty::Bool),
        }
    }
}

impl Binary {
    pub fn gives_bool(self) -> bool {
        use Binary::*;
        matches!(self, Eq | Ne | Lt | Le | ULt | AddOverflows | SubOverflows | MulOverflows | FEq | FNe | FLt | FLe)
    }

    pub fn takes_floats(self) -> bool {
        use Binary::*;
        matches!(self, FAdd | FSub | FMul | FDiv | CopySign | FEq | FNe | FLt | FLe)
    }

    pub fn commutes(self) -> bool {
        use Binary::*;
        matches!(self, Add | Mul | And | Or | Xor | Min | Max | Eq | Ne)
    }

    /// For `Add`, `Sub` or `Mul`.
    pub fn overflow_test(self) -> Binary {
        match self {
            Binary::Add => Binary::AddOverflows,
            Binary::Sub => Binary::SubOverflows,
            _ => Binary::MulOverflows,
        }
    }

    pub fn divides(self) -> bool {
        use Binary::*;
        matches!(self, FloorDiv | FloorMod | Div | UDiv | URem)
    }
}

impl std::fmt::Display for Math {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Math::Quick(function) => write!(f, "quick_{function}"),
            Math::Other(routine) => f.write_str(routine.name),
            plain => f.write_str(plain.into()),
        }
    }
}

impl Math {
    pub fn is_from_libm(self) -> bool {
        use Math::*;
        let is_own = matches!(self, Norm2 | Norm3 | RoundDigits | Identify | Quick(_) | Other(_));
        !is_own && self.signature().0[0] == Ty::Float
    }

    /// The operands' types and the result's.
    pub fn signature(self) -> (&'static [Ty], Ty) {
        use Ty::{Float, Int};
        match self {
            Math::Atan2 | Math::Pow | Math::Fmod | Math::Hypot | Math::Norm2 => (&[Float, Float], Float),
            Math::Norm3 => (&[Float, Float, Float], Float),
            Math::RoundDigits => (&[Float, Int], Float),
            Math::Ratio => (&[Int, Int], Float),
            Math::MulAddMod => (&[Int, Int, Int, Int], Int),
            Math::PowMod => (&[Int, Int, Int], Int),
            Math::IntPow | Math::Gcd => (&[Int, Int], Int),
            Math::Isqrt => (&[Int], Int),
            Math::Quick(function) => (&[Float; 2][..function.operands()], Float),
            Math::Other(routine) => routine.signature(),
            _ => (&[Float], Float),
        }
    }
}

impl Storage {
    pub fn of(ty: Ty) -> Storage {
        match ty {
            Ty::Bool | Ty::Unit => Storage::Bool,
            Ty::Int => Storage::I64,
            Ty::Float => Storage::F64,
            Ty::Ref => Storage::Ref,
        }
    }

    pub fn ty(self) -> Ty {
        match self {
            Storage::Bool => Ty::Bool,
            Storage::F32 | Storage::F64 => Ty::Float,
            Storage::Ref => Ty::Ref,
            _ => Ty::Int,
        }
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Storage::Bool | Storage::I8 | Storage::U8 => 1,
            Storage::I16 | Storage::U16 => 2,
            Storage::I32 | Storage::U32 | Storage::F32 => 4,
            Storage::I64 | Storage::F64 | Storage::Ref => 8,
        }
    }

    /// The least and greatest integer that it holds.
    pub fn range(self) -> (i64, i64) {
        let unused = 64 - 8 * self.size() as u32;
        match self {
            Storage::U8 | Storage::U16 | Storage::U32 => (0, (u64::MAX >> unused).cast_signed()),
            _ => (i64::MIN >> unused, i64::MAX >> unused),
        }
    }
}

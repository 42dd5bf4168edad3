//! What the lifter knows about callables that are not written in Python.

use pyp_analyzer::ir::Math;
use pyp_ufuncs::{DType, Ufunc};

use crate::stages::Stage;

/// A callable with a fast form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Builtin {
    Abs,
    All,
    Any,
    Array,
    AssertionError,
    AttrGetter,
    Bool,
    ByteArray,
    Bytes,
    Chr,
    Complex,
    Counter,
    DefaultDict,
    Deque,
    Dict,
    Divmod,
    Enumerate,
    Float,
    /// The function, and not the method of strings.
    Formatted,
    FrozenSet,
    GetAttr,
    HasAttr,
    /// `bin`, `oct` or `hex`, by its letter in a format.
    InBase(u8),
    Int,
    IsInstance,
    IsSubclass,
    ItemGetter,
    Iter,
    Len,
    List,
    Max,
    Min,
    Next,
    NotImplementedError,
    Object,
    Ord,
    OrderedDict,
    Pow,
    Range,
    Repr,
    Reversed,
    Round,
    Set,
    Sorted,
    Str,
    Sum,
    Tuple,
    Type,
    Zip,
    Stage(Stage),
    /// `chain.from_iterable`.
    Flatten,
    /// `dict.fromkeys`.
    FromKeys,
    Reduce,
    /// This function of the prelude does the same, whatever the arguments.
    Written(&'static str),
    /// The same, where the first argument is a native list.
    OnList(&'static str),
    /// The same for a function of `heapq`, with a last argument that says whether the greatest item is on top.
    OnHeap(&'static str, bool),
    /// A method of strings or of tables.
    Named(&'static str),

    // Methods of lists, and of the other sequences that have them.
    Append,
    Clear,
    Copy,
    Count,
    Extend,
    Index,
    Insert,
    Pop,
    Remove,
    Reverse,
    Sort,
    Join,
    Format,
    BitCount,
    BitLength,
    Conjugate,
    IsInteger,
    Random,
    RandomBits,

    // `math`.
    Ceil,
    Comb,
    CopySign,
    Degrees,
    Dist,
    ExactSum,
    Fabs,
    Factorial,
    Floor,
    Fma,
    Frexp,
    Gcd,
    Hypot,
    IsClose,
    IsFinite,
    IsInf,
    IsNan,
    Isqrt,
    Lcm,
    Ldexp,
    Log,
    Modf,
    Perm,
    Radians,
    Sqrt,
    Trunc,
    /// Takes floats to the routine's result, and raises only where that is not finite.
    Libm(Math),
    Cmath(Cmath),

    Numpy(Numpy),
    /// A pure function of the program that embeds pyp.
    Foreign(crate::Foreign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Cmath {
    Exp,
    Phase,
    Polar,
    Rect,
    Sqrt,
}

/// A method here is the same as the function that takes its instance first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Numpy {
    /// The class `ndarray`.
    Class,
    /// The class of these scalars.
    Scalar(DType),
    /// The `dtype` object.
    DType(DType),
    Ufunc(Ufunc),
    /// `sum`, `max`, `any` and their like.
    Reduce(Ufunc),
    /// `argmax` or `argmin`, with the comparison by which an element wins.
    Place(Ufunc),
    Mean,
    Dot,
    Norm,
    /// `zeros` or `ones`.
    Filled(u8),
    FilledLike(u8),
    Full,
    /// To no decimals.
    Round,
    Array,
    AsArray,
    AsType,
    ToList,
    /// The method, which gives a real array itself.
    Conjugate,
    /// The method, which gives C's order.
    Copy,
    Fill,
    Item,
}

impl Builtin {
    pub(crate) fn is_type(self) -> bool {
        use Builtin::*;
        matches!(self, Array | Bool | ByteArray | Bytes | Complex | Float | Int | List | Range | Set | Str | Tuple)
            || matches!(self, Counter | DefaultDict | Deque | Dict | FrozenSet | OrderedDict)
            || matches!(self, Numpy(self::Numpy::Class | self::Numpy::Scalar(_)))
    }

    /// Both are types.
    pub(crate) fn derives_from(self, base: Builtin) -> bool {
        let parent = match self {
            Builtin::Bool => Builtin::Int,
            Builtin::Counter | Builtin::DefaultDict | Builtin::OrderedDict => Builtin::Dict,
            Builtin::Numpy(Numpy::Scalar(DType::Float64)) => Builtin::Float,
            Builtin::Numpy(Numpy::Scalar(DType::Complex128)) => Builtin::Complex,
            _ => self,
        };
        base == self || base == parent
    }

    /// Runs through an iterator that it is given last, and does not keep it.
    pub(crate) fn consumes(self) -> bool {
        use Builtin::*;
        matches!(self, All | Any | Extend | Join | List | Max | Min | Sorted | Sum | Tuple | Enumerate | Stage(_) | Zip)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Native {
    pub builtin: Option<Builtin>,
    pub effect: Effect,
    pub gives: Gives,
    /// Found on a class, it is a method.
    pub binds: bool,
    /// For a method with a fast form, the type that it belongs to.
    pub owner: Option<Builtin>,
}

/// What a call does, given arguments of exact built-in types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Reads its arguments, all the way down.
    Reads,
    /// Reads or changes its first argument's own entries, hashes or compares the second, and only keeps the rest.
    Keyed,
    /// Reads or changes its first argument's own entries, and only keeps the rest.
    Shallow,
    /// Rearranges or changes its first argument, reading all its arguments.
    Changes,
    /// One of NumPy's, which only reads unless it has `out` or more than this many positional arguments.
    Computes(u8),
    /// Reads its arguments, and advances a generator of random numbers.
    Draws,
    /// Writes its arguments to a stream.
    Prints,
    /// May do anything, so only the interpreter calls it.
    Unknown,
}

/// A first guess at a call's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gives {
    None,
    Bool,
    Int,
    Float,
    Str,
    Bytes,
    ByteArray,
    /// An `array.array` whose type code is the first argument.
    Array,
    Dict,
    Set,
    /// What iterating over the first argument gives.
    Item,
    /// What subscripting the first argument gives.
    Value,
    Unknown,
}

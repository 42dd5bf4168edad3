//! The table from each known callable to its fast form and its effects.
//!
//! A callable is known by the name that the VM gave it, not by the name that a program reaches it by.

use pyp_analyzer::ir::{Function, Math, Routine};
use pyp_lifter::{Builtin, Effect, Gives, Native, Stage};

type Row = (Option<Builtin>, Effect, Gives);

const UNKNOWN: Row = (None, Effect::Unknown, Gives::Unknown);

static GAMMA: Routine = Routine { name: "math_gamma", function: Function::Float1(pyp_stdlib_shims::ordinary_gamma) };
static LOG_GAMMA: Routine =
    Routine { name: "math_lgamma", function: Function::Float1(pyp_stdlib_shims::ordinary_lgamma) };

pub fn function(module: &str, name: &'static str) -> Native {
    let (builtin, effect, gives) = match module {
        "builtins" => builtin_function(name),
        "math" => math(name),
        "cmath" => (name.parse().ok().map(Builtin::Cmath), Effect::Reads, Gives::Unknown),
        "_struct" | "zlib" | "binascii" | "unicodedata" if !name.ends_with("_into") => reads(Gives::Unknown),
        "_bisect" if name.starts_with("bisect_") => (Some(Builtin::OnList(name)), Effect::Reads, Gives::Int),
        "_bisect" if name.starts_with("insort_") => only(Builtin::OnList(name)),
        "_heapq" => heap(name).map_or(UNKNOWN, only),
        "time" if matches!(name, "time" | "monotonic" | "perf_counter" | "process_time") => reads(Gives::Float),
        "time" if matches!(name, "time_ns" | "monotonic_ns" | "perf_counter_ns") => reads(Gives::Int),
        "_operator" => operator(name),
        "_functools" if name == "reduce" => only(Builtin::Reduce),
        _ => UNKNOWN,
    };
    Native { builtin, effect, gives, binds: false, owner: None }
}

/// Calling a type that is written in Rust. `None` if it is just a class.
pub fn class(name: &str) -> Option<Native> {
    use Builtin::*;
    let fast = |builtin, gives| (Some(builtin), Effect::Reads, gives);
    let (builtin, effect, gives) = match name {
        "bool" => fast(Bool, Gives::Bool),
        "int" => fast(Int, Gives::Int),
        "float" => fast(Float, Gives::Float),
        "complex" => fast(Complex, Gives::Unknown),
        "str" => fast(Str, Gives::Str),
        "list" => fast(List, Gives::Unknown),
        "tuple" => fast(Tuple, Gives::Unknown),
        "range" => fast(Range, Gives::Unknown),
        "bytes" => fast(Bytes, Gives::Bytes),
        "bytearray" => fast(ByteArray, Gives::ByteArray),
        "array" => fast(Array, Gives::Array),
        "set" => fast(Set, Gives::Set),
        "dict" => fast(Dict, Gives::Dict),
        "frozenset" => fast(FrozenSet, Gives::Unknown),
        "deque" => fast(Deque, Gives::Unknown),
        "defaultdict" => fast(DefaultDict, Gives::Unknown),
        "date" | "timedelta" => reads(Gives::Unknown),
        "OrderedDict" => only(OrderedDict),
        "Counter" => only(Counter),
        "enumerate" => only(Enumerate),
        "attrgetter" => only(AttrGetter),
        "itemgetter" => only(ItemGetter),
        "type" => only(Type),
        "zip" => only(Zip),
        _ => return None,
    };
    Some(Native { builtin, effect, gives, binds: false, owner: None })
}

/// Calling `map`, `filter` or a class of `itertools`.
pub fn stage(name: &str) -> Option<Native> {
    let stage: Stage = name.parse().ok()?;
    let effect = if stage.is_combinatoric() { Effect::Reads } else { Effect::Unknown };
    Some(Native { builtin: Some(Builtin::Stage(stage)), effect, gives: Gives::Unknown, binds: false, owner: None })
}

pub fn method(owner: &str, name: &'static str) -> Native {
    use Effect::{Changes, Keyed, Prints, Shallow};
    let (builtin, effect, gives) = match (owner, name) {
        ("list", "__getitem__") => only(Builtin::OnList("operator_getitem")),
        _ if name.starts_with('_') => UNKNOWN,
        ("float", "is_integer") => (Some(Builtin::IsInteger), Effect::Reads, Gives::Bool),
        ("list" | "bytearray" | "array" | "tuple", _) => sequence_method(owner, name),
        ("str", "join") => (Some(Builtin::Join), Effect::Reads, Gives::Str),
        ("str", "find" | "rfind" | "index" | "rindex" | "count") => reads(Gives::Int),
        ("str", _) if name.starts_with("is") || name.ends_with("with") => reads(Gives::Bool),
        ("str", "encode") => reads(Gives::Bytes),
        ("str", "split" | "rsplit" | "splitlines" | "partition" | "rpartition") | ("bytes" | "float", _) => {
            reads(Gives::Unknown)
        }
        ("str", "format") => (Some(Builtin::Format), Effect::Reads, Gives::Str),
        // It can follow attributes to anywhere.
        ("str", "format_map") => UNKNOWN,
        ("str", _) => reads(Gives::Str),
        ("int", "bit_length") => (Some(Builtin::BitLength), Effect::Reads, Gives::Int),
        ("int", "bit_count") => (Some(Builtin::BitCount), Effect::Reads, Gives::Int),
        ("complex", "conjugate") => (Some(Builtin::Conjugate), Effect::Reads, Gives::Unknown),
        ("int", _) => reads(Gives::Unknown),
        ("date", "isoformat") => reads(Gives::Str),
        ("date", "weekday" | "isoweekday" | "toordinal") => reads(Gives::Int),
        ("timedelta", "total_seconds") => reads(Gives::Float),

        ("dict", "get" | "pop" | "setdefault") => (None, Keyed, Gives::Value),
        ("dict", "keys" | "values" | "items" | "copy") => (None, Shallow, Gives::Unknown),
        ("set", "add" | "discard" | "remove") => (None, Keyed, Gives::None),
        ("set", "update" | "difference_update") | ("deque", "extend" | "rotate") => (None, Changes, Gives::None),
        ("set" | "frozenset", "union" | "intersection" | "difference" | "symmetric_difference" | "copy") => {
            reads(Gives::Set)
        }
        ("deque", "count" | "index") => reads(Gives::Int),
        ("set" | "frozenset", "issubset" | "issuperset" | "isdisjoint") => reads(Gives::Bool),
        ("set", "pop") | ("deque", "pop" | "popleft") => (None, Shallow, Gives::Item),
        ("deque", "append" | "appendleft") => (None, Shallow, Gives::None),
        ("Random", "random") => (Some(Builtin::Random), Shallow, Gives::Float),
        ("Random", "getrandbits") => (Some(Builtin::RandomBits), Keyed, Gives::Int),

        ("TextIOWrapper", "write") | ("writer", "writerow") => (None, Prints, Gives::Int),
        _ => UNKNOWN,
    };
    let goes_by_name = matches!(owner, "str" | "dict" | "defaultdict" | "OrderedDict" | "set" | "frozenset" | "deque");
    let builtin = builtin.or((goes_by_name && !name.starts_with('_')).then_some(Builtin::Named(name)));
    let owner = builtin.and(class(owner)).and_then(|owner| owner.builtin);
    Native { builtin, effect, gives, binds: true, owner }
}

fn reads(gives: Gives) -> Row {
    (None, Effect::Reads, gives)
}

/// It has a fast form, and what that does not cover is left to the interpreter.
fn only(builtin: Builtin) -> Row {
    (Some(builtin), Effect::Unknown, Gives::Unknown)
}

fn builtin_function(name: &str) -> Row {
    use Builtin::*;
    let (builtin, gives) = match name {
        "abs" => (Abs, Gives::Unknown),
        "all" => (All, Gives::Bool),
        "any" => (Any, Gives::Bool),
        "chr" => (Chr, Gives::Str),
        "divmod" => (Divmod, Gives::Unknown),
        "max" => (Max, Gives::Item),
        "min" => (Min, Gives::Item),
        "ord" => (Ord, Gives::Int),
        "pow" => (Pow, Gives::Unknown),
        "round" => (Round, Gives::Unknown),
        "sorted" => (Sorted, Gives::Unknown),
        "sum" => (Sum, Gives::Item),
        "isinstance" => return (Some(IsInstance), Effect::Shallow, Gives::Bool),
        "getattr" => return only(GetAttr),
        "hasattr" => return only(HasAttr),
        "issubclass" => return only(IsSubclass),
        "iter" => return only(Iter),
        "len" => return only(Len),
        "next" => return only(Next),
        "reversed" => return only(Reversed),
        "repr" => (Repr, Gives::Str),
        "format" => (Formatted, Gives::Str),
        "bin" => (InBase(b'b'), Gives::Str),
        "oct" => (InBase(b'o'), Gives::Str),
        "hex" => (InBase(b'x'), Gives::Str),
        "ascii" => return reads(Gives::Str),
        "hash" => return reads(Gives::Int),
        "print" => return (None, Effect::Prints, Gives::None),
        _ => return UNKNOWN,
    };
    (Some(builtin), Effect::Reads, gives)
}

fn heap(name: &str) -> Option<Builtin> {
    let written = match name.strip_suffix("_max").unwrap_or(name) {
        "heappush" => "heap_push",
        "heappop" => "heap_pop",
        "heapreplace" => "heap_replace",
        "heappushpop" => "heap_push_pop",
        "heapify" => "make_heap",
        _ => return None,
    };
    Some(Builtin::OnHeap(written, name.ends_with("_max")))
}

fn operator(name: &str) -> Row {
    const WRITTEN: [&str; 21] = [
        "operator_add",
        "operator_sub",
        "operator_mul",
        "operator_truediv",
        "operator_floordiv",
        "operator_mod",
        "operator_pow",
        "operator_and_",
        "operator_or_",
        "operator_xor",
        "operator_lshift",
        "operator_rshift",
        "operator_lt",
        "operator_le",
        "operator_eq",
        "operator_ne",
        "operator_gt",
        "operator_ge",
        "operator_getitem",
        "operator_neg",
        "operator_not_",
    ];
    match WRITTEN.into_iter().find(|written| written.strip_prefix("operator_") == Some(name)) {
        Some(written) => only(Builtin::Written(written)),
        None if name == "index" => (Some(Builtin::Index), Effect::Reads, Gives::Int),
        None => UNKNOWN,
    }
}

fn sequence_method(owner: &str, name: &str) -> Row {
    use Builtin::*;
    let (builtin, effect, gives) = match name {
        "append" => (Append, if owner == "list" { Effect::Shallow } else { Effect::Changes }, Gives::None),
        "pop" => (Pop, Effect::Keyed, Gives::Item),
        "insert" => (Insert, if owner == "list" { Effect::Keyed } else { Effect::Unknown }, Gives::None),
        "extend" => (Extend, if owner == "list" { Effect::Unknown } else { Effect::Changes }, Gives::None),
        "reverse" => (Reverse, Effect::Changes, Gives::None),
        "sort" => (Sort, Effect::Changes, Gives::None),
        "copy" => (Copy, Effect::Reads, Gives::Unknown),
        "count" => (Count, Effect::Reads, Gives::Int),
        "index" => (Index, Effect::Reads, Gives::Int),
        "clear" => return only(Clear),
        "remove" => return only(Remove),
        "find" | "rfind" => return reads(Gives::Int),
        "tobytes" => return reads(Gives::Bytes),
        "decode" | "hex" | "tolist" => return reads(Gives::Unknown),
        _ => return UNKNOWN,
    };
    (Some(builtin), effect, gives)
}

fn math(name: &str) -> Row {
    use Builtin::*;
    let (builtin, gives) = match name {
        "ceil" => (Ceil, Gives::Int),
        "floor" => (Floor, Gives::Int),
        "trunc" => (Trunc, Gives::Int),
        "gcd" => (Gcd, Gives::Int),
        "isqrt" => (Isqrt, Gives::Int),
        "isfinite" => (IsFinite, Gives::Bool),
        "isinf" => (IsInf, Gives::Bool),
        "isnan" => (IsNan, Gives::Bool),
        "copysign" => (CopySign, Gives::Float),
        "degrees" => (Degrees, Gives::Float),
        "dist" => (Dist, Gives::Float),
        "radians" => (Radians, Gives::Float),
        "fabs" => (Fabs, Gives::Float),
        "fma" => (Fma, Gives::Float),
        "fsum" => (ExactSum, Gives::Float),
        "hypot" => (Hypot, Gives::Float),
        "log" => (Log, Gives::Float),
        "sqrt" => (Sqrt, Gives::Float),
        _ if let Some(routine) = name.parse::<Math>().ok().filter(|routine| routine.is_from_libm()) => {
            (Libm(routine), Gives::Float)
        }
        "gamma" => (Libm(Math::Other(&GAMMA)), Gives::Float),
        "lgamma" => (Libm(Math::Other(&LOG_GAMMA)), Gives::Float),
        "comb" => (Comb, Gives::Int),
        "factorial" => (Factorial, Gives::Int),
        "lcm" => (Lcm, Gives::Int),
        "perm" => (Perm, Gives::Int),
        "isclose" => (IsClose, Gives::Bool),
        "prod" => (Written("prod_of"), Gives::Unknown),
        "frexp" => (Frexp, Gives::Unknown),
        "modf" => (Modf, Gives::Unknown),
        "ldexp" => (Ldexp, Gives::Float),
        "sumprod" => return reads(Gives::Unknown),
        _ => return reads(Gives::Float),
    };
    (Some(builtin), Effect::Reads, gives)
}

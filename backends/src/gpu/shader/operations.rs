//! Each operation of the IR as a WGSL expression. Operands are names, so none needs brackets.

use pyp_analyzer::ir::{Binary, Storage, Ty, Unary};

use super::Binding;

pub fn type_name(ty: Ty) -> &'static str {
    match ty {
        Ty::Bool | Ty::Unit => "bool",
        Ty::Int => "i64",
        Ty::Float => "f64",
        Ty::Ref => "u32",
    }
}

pub fn literal(integer: i64) -> String {
    if integer == i64::MIN { format!("{}li - 1li", integer + 1) } else { format!("{integer}li") }
}

pub fn as_word(value: &str, ty: Ty) -> String {
    if ty == Ty::Float { format!("bitcast<u64>({value})") } else { format!("u64({value})") }
}

pub fn from_word(word: &str, ty: Ty) -> String {
    if ty == Ty::Float { format!("bitcast<f64>({word})") } else { format!("{}({word})", type_name(ty)) }
}

pub fn unary(op: Unary, a: &str) -> String {
    let function = match op {
        Unary::Not => return format!("!{a}"),
        Unary::FNeg => return format!("-{a}"),
        // A driver that knew the integer, as in an unrolled loop, would have a float constant.
        Unary::ToFloat => return format!("f64({a} ^ p.zero)"),
        Unary::UnsignedToFloat => return format!("f64(u64({a} ^ p.zero))"),
        Unary::FromBool | Unary::ToInt => "i64",
        Unary::CountOnes => "count_ones",
        Unary::LeadingZeros => "leading_zeros",
        Unary::Bits => "bitcast<i64>",
        Unary::FromBits => "bitcast<f64>",
        Unary::FAbs => "abs",
        Unary::Sqrt => "sqrt",
        Unary::Floor => "whole_below",
        Unary::Ceil => "whole_above",
        Unary::Nearest => "nearest_whole",
        Unary::Trunc => "whole_part",
        Unary::Single => "nearest_single",
        Unary::Half => "nearest_half",
        Unary::IsFinite => "is_finite",
    };
    format!("{function}({a})")
}

/// `ty` is that of the operands.
pub fn binary(op: Binary, a: &str, b: &str, ty: Ty) -> String {
    use Binary::*;
    let (infix, call) = (|sign: &str| format!("{a} {sign} {b}"), |function: &str| format!("{function}({a}, {b})"));
    match op {
        Add | FAdd => infix("+"),
        Sub | FSub => infix("-"),
        Mul | FMul => infix("*"),
        FDiv => infix("/"),
        And => infix("&"),
        Or => infix("|"),
        Xor if ty == Ty::Bool => infix("!="),
        Xor => infix("^"),
        Eq | FEq => infix("=="),
        Ne => infix("!="),
        // WGSL's `!=` is false for a NaN.
        FNe => format!("!({a} == {b})"),
        Lt | FLt => infix("<"),
        Le | FLe => infix("<="),
        ULt => format!("u64({a}) < u64({b})"),
        Shl => format!("{a} << u32({b} & 63li)"),
        Shr => format!("{a} >> u32({b} & 63li)"),
        UShr => format!("i64(u64({a}) >> u32({b} & 63li))"),
        UDiv => format!("i64(quotient(u64({a}), u64({b})))"),
        URem => format!("i64(remainder(u64({a}), u64({b})))"),
        Div => call("truncating_div"),
        FloorDiv => call("floor_div"),
        FloorMod => call("floor_mod"),
        Min => call("min"),
        Max => call("max"),
        AddOverflows => call("add_overflows"),
        SubOverflows => call("sub_overflows"),
        MulOverflows => call("mul_overflows"),
        CopySign => call("copy_sign"),
    }
}

/// The type of a binding's elements. Those narrower than a word are written atomically, so as to spare their neighbours.
pub fn element_type(binding: &Binding) -> &'static str {
    match binding.storage {
        Storage::F64 => "f64",
        Storage::I64 => "i64",
        storage if storage.size() < 4 && binding.written => "atomic<u32>",
        _ => "u32",
    }
}

/// `index` is a `u32`.
pub fn load(name: &str, binding: &Binding, index: &str) -> String {
    let (storage, whole) = (binding.storage, format!("{name}[{index}]"));
    let part = |ty: &str| {
        let (word, offset, bits) = narrow(name, storage, index);
        let word = if binding.written { format!("atomicLoad(&{word})") } else { word };
        format!("extractBits({ty}({word}), {offset}, {bits}u)")
    };
    // Mesa 22 gets comparisons with constants wrong if it can see that the sign was extended.
    let signed = |narrow: String| format!("i64({narrow}) ^ p.zero");
    // naga extends the sign whenever the new type has one.
    let unsigned = |narrow: String| format!("i64(u64({narrow}))");
    match storage {
        Storage::F64 | Storage::I64 | Storage::Ref => whole,
        Storage::F32 => format!("from_single({whole})"),
        Storage::U32 => unsigned(whole),
        Storage::I32 => signed(format!("i32({whole})")),
        Storage::U8 | Storage::U16 => unsigned(part("u32")),
        Storage::I8 | Storage::I16 => signed(part("i32")),
        Storage::Bool => format!("{} != 0u", part("u32")),
    }
}

pub fn store(name: &str, storage: Storage, index: &str, value: &str) -> String {
    match storage {
        Storage::F64 | Storage::I64 | Storage::Ref => format!("{name}[{index}] = {value};"),
        Storage::F32 => format!("{name}[{index}] = to_single({value});"),
        Storage::U32 | Storage::I32 => format!("{name}[{index}] = u32({value});"),
        _ => {
            let (word, offset, bits) = narrow(name, storage, index);
            let clear = format!("atomicAnd(&{word}, insertBits(~0u, 0u, {offset}, {bits}u));");
            format!("{clear} atomicOr(&{word}, insertBits(0u, u32({value}), {offset}, {bits}u));")
        }
    }
}

/// The word that holds an element, and the element's first bit and width.
fn narrow(name: &str, storage: Storage, index: &str) -> (String, String, usize) {
    let (each, bits) = (4 / storage.size(), 8 * storage.size());
    (format!("{name}[{index} / {each}u]"), format!("{index} % {each}u * {bits}u"), bits)
}

//! Writes lowered IR as LLVM's text.
//!
//! No float operation gets a fast-math flag, so LLVM keeps every rounding. Inactive lanes may hold any value, so
//! operations that would make poison of one are frozen. Names go by order, so that equal functions have equal text.

mod masks;

use std::collections::BTreeSet;
use std::fmt::Write;

use pyp_analyzer::cfg::Cfg;
use pyp_analyzer::ir::{Binary, Block, End, Func, Inst, Op, Storage, Ty, Unary, Value};
use rustc_hash::FxHashMap;

use super::streams;
use crate::cranelift::Function;

pub fn module(func: &Func, name: &str) -> String {
    let (text, declarations) = function(func, &format!("i64 @{name}(i64 %context)"), &[]);
    finish(text, declarations)
}

/// Functions that enter each other, and under `name` a table of the addresses of those from `first` on.
pub fn linked(functions: &[Function], first: usize, name: &str) -> String {
    let types = |types: &[Ty]| types.iter().map(|&ty| scalar_type(ty)).collect::<Vec<_>>();
    let result =
        |it: &Function| if it.results.len() > 1 { format!("{{{}}}", join(types(&it.results))) } else { "i64".into() };
    let results: Vec<_> = functions.iter().map(result).collect();
    let entries = (first..functions.len()).map(|index| format!("ptr @f{index}"));
    let mut text = format!("@{name} = constant [{} x ptr] [{}]\n", functions.len() - first, join(entries));
    let mut declarations = BTreeSet::new();
    for (index, Function { func, arguments, .. }) in functions.iter().enumerate() {
        let arguments: String = types(arguments).iter().enumerate().map(|(at, ty)| format!(", {ty} %a{at}")).collect();
        // With nothing inlined, the size of a frame can be bounded from the IR.
        let head = format!("internal {} @f{index}(i64 %context{arguments}) noinline", results[index]);
        let (body, used) = function(func, &head, &results);
        text += &body;
        declarations.extend(used);
    }
    finish(text, declarations)
}

/// Gives its text, and the declarations that it needs. `results` are the types that the functions which it enters give.
fn function(func: &Func, head: &str, results: &[String]) -> (String, BTreeSet<String>) {
    let cfg = Cfg::new(func);
    let streams = streams::find(func, &cfg);
    let labels = cfg.order.iter().enumerate().map(|(rank, &block)| (block, format!("b{rank}"))).collect();
    let mut writer = Writer {
        func,
        results,
        pairs: FxHashMap::default(),
        labels,
        text: String::new(),
        declarations: BTreeSet::new(),
        names: FxHashMap::default(),
        count: 0,
    };
    for (rank, &param) in cfg.order.iter().flat_map(|&block| &func.blocks[block].params).enumerate() {
        let ty =
            writer.type_of(if writer.is_in_words(&func[param]) { Ty::Int } else { func[param].ty }, func[param].wide);
        writer.names.insert(param, operand(ty, format!("%p{rank}")));
    }
    let mut passed: FxHashMap<Block, Vec<Operand>> = FxHashMap::default();
    let mut bodies = Vec::new();
    for &block in &cfg.order {
        for &value in &func.blocks[block].insts {
            if streams.contains(&value) {
                writer.prefetch(&func[value]);
            }
            let result = writer.on_words(&func[value]).unwrap_or_else(|| writer.result(&func[value]));
            writer.names.insert(value, result);
        }
        passed.insert(block, writer.end(&func.blocks[block].end));
        bodies.push(std::mem::take(&mut writer.text));
    }

    let mut text = format!("define {head} #0 {{\n");
    for (&block, body) in cfg.order.iter().zip(bodies) {
        let _ = writeln!(text, "{}:", writer.labels[&block]);
        for (index, &param) in func.blocks[block].params.iter().enumerate() {
            let sources: Vec<_> = cfg.preds[block]
                .iter()
                .map(|pred| format!("[{}, %{}]", passed[pred][index].name, writer.labels[pred]))
                .collect();
            let Operand { ty, name } = &writer.names[&param];
            let _ = writeln!(text, "  {name} = phi {ty} {}", sources.join(", "));
        }
        text += &body;
    }
    (text + "}\n", writer.declarations)
}

fn finish(mut text: String, declarations: BTreeSet<String>) -> String {
    text += "attributes #0 = { nounwind \"no-builtins\" \"min-legal-vector-width\"=\"512\" \"prefer-vector-width\"=\"512\" }\n";
    text += "!0 = !{!\"branch_weights\", i32 2000, i32 1}\n!1 = !{!\"branch_weights\", i32 1, i32 2000}\n";
    text.extend(declarations);
    text
}

#[derive(Clone)]
struct Operand {
    ty: String,
    name: String,
}

impl std::fmt::Display for Operand {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

fn operand(ty: impl Into<String>, name: impl ToString) -> Operand {
    Operand { ty: ty.into(), name: name.to_string() }
}

struct Writer<'a> {
    func: &'a Func,
    results: &'a [String],
    /// Both results of each `Enter`, by the name of the first.
    pairs: FxHashMap<String, Operand>,
    labels: FxHashMap<Block, String>,
    text: String,
    declarations: BTreeSet<String>,
    names: FxHashMap<Value, Operand>,
    count: u32,
}

impl Writer<'_> {
    /// Gives the arguments of a jump.
    fn end(&mut self, end: &End) -> Vec<Operand> {
        let mut passed = Vec::new();
        let line = match end {
            End::Jump(target, args) => {
                let params = &self.func.blocks[*target].params;
                let pass = |(&arg, &param): (&Value, &Value)| match &self.func[param] {
                    param if self.is_in_words(param) => self.words(arg),
                    param => self.value(arg, param.wide),
                };
                passed = args.iter().zip(params).map(pass).collect();
                format!("br label %{}", self.labels[target])
            }
            End::Branch(condition, yes, no) => {
                let weights = match (self.func.blocks[*yes].cold, self.func.blocks[*no].cold) {
                    (false, true) => ", !prof !0",
                    (true, false) => ", !prof !1",
                    _ => "",
                };
                let condition = self.value(*condition, false);
                format!("br {condition}, label %{}, label %{}{weights}", self.labels[yes], self.labels[no])
            }
            End::Return(values) if values.len() == 2 => {
                let [first, second] = [0, 1].map(|index| self.value(values[index], false));
                let ty = format!("{{{}, {}}}", first.ty, second.ty);
                let half = self.put(&ty, format!("insertvalue {ty} poison, {first}, 0"));
                format!("ret {}", self.put(&ty, format!("insertvalue {half}, {second}, 1")))
            }
            End::Return(values) => format!("ret {}", self.value(values[0], false)),
            End::Open | End::Exit(_) => unreachable!("lowering leaves no such end"),
        };
        self.put("void", line);
        passed
    }

    fn result(&mut self, inst: &Inst) -> Operand {
        let result = self.inst(inst);
        if self.is_in_words(inst) { self.words_of(&result) } else { result }
    }

    fn inst(&mut self, inst: &Inst) -> Operand {
        let ty = self.type_of(inst.ty, inst.wide);
        if let Op::Read(_) | Op::ReadRun(_) | Op::Write(_) | Op::WriteRun(_) | Op::WritePacked(_) = inst.op {
            return self.memory(inst, &ty);
        }
        if let Some(result) = self.in_single_precision(inst, &ty) {
            return result;
        }
        let wide = inst.wide && inst.op != Op::Vector || matches!(inst.op, Op::Any | Op::Reduce(_) | Op::Pick);
        let args: Vec<_> = inst.args.iter().map(|&arg| self.value(arg, wide)).collect();
        match inst.op {
            Op::Unary(op) => self.unary(op, &args[0], &ty),
            Op::Binary(op) => self.binary(op, &args[0], &args[1], &ty),
            Op::Select => self.put(&ty, format!("select {}, {}, {}", args[0], args[1], args[2])),
            Op::Fma => self.intrinsic("fma", &ty, &args),
            Op::Lane => operand(ty, format!("<{}>", join((0..self.func.lanes).map(|lane| format!("i64 {lane}"))))),
            Op::Vector => args.iter().enumerate().fold(operand(&ty, "poison"), |vector, (lane, element)| {
                self.put(&ty, format!("insertelement {vector}, {element}, i64 {lane}"))
            }),
            Op::Any => self.intrinsic("vector.reduce.or", &ty, &args),
            Op::Reduce(Binary::Max) => self.intrinsic("vector.reduce.smax", &ty, &args),
            Op::Reduce(Binary::Min) => self.intrinsic("vector.reduce.smin", &ty, &args),
            Op::Reduce(op @ (Binary::FAdd | Binary::FMul)) => {
                let (name, start) = if op == Binary::FAdd { ("fadd", "-0.0") } else { ("fmul", "1.0") };
                let name = format!("vector.reduce.{name}.{}", mangle(&args[0].ty));
                self.call(&name, &ty, &[operand("double", start), args[0].clone()])
            }
            Op::Reduce(op) => self.intrinsic(&format!("vector.reduce.{op}"), &ty, &args),
            Op::Pick => self.pick(&args[0], &args[1], &ty),
            Op::Watch => {
                let address = self.cast("inttoptr", &args[0], "ptr");
                self.put(&ty, format!("load atomic i64, {address} monotonic, align 8"))
            }
            Op::Call(address) => self.put(&ty, format!("call {ty} inttoptr (i64 {address} to ptr)({})", join(&args))),
            Op::Enter(index) => {
                let both = &self.results[usize::from(index)];
                let pair = self.put(both, format!("call {both} @f{index}({})", join(&args)));
                let first = self.put(&ty, format!("extractvalue {pair}, 0"));
                self.pairs.insert(first.name.clone(), pair);
                first
            }
            Op::Second => self.put(&ty, format!("extractvalue {}, 1", self.pairs[&args[0].name])),
            Op::Frame(words) => {
                let address = self.put("ptr", format!("alloca [{words} x i64]"));
                self.cast("ptrtoint", &address, &ty)
            }
            op => unreachable!("{op:?} is not lowered IR"),
        }
    }

    fn pick(&mut self, vector: &Operand, mask: &Operand, ty: &str) -> Operand {
        let bits = self.cast("bitcast", mask, &format!("i{}", self.func.lanes));
        let first = self.intrinsic("cttz", &bits.ty.clone(), &[bits, operand("i1", false)]);
        let lane = self.put(&first.ty, format!("and {first}, {}", self.func.lanes - 1));
        self.put(ty, format!("extractelement {vector}, {lane}"))
    }

    /// An operation on two `f32`s, rounded to one, has the same result in either precision. LLVM sees that for itself
    /// only if neither operand is a broadcast.
    fn in_single_precision(&mut self, inst: &Inst, ty: &str) -> Option<Operand> {
        let func = self.func;
        let exact = (inst.op == Op::Unary(Unary::Single) && inst.wide).then(|| &func[inst.args[0]])?;
        let Op::Binary(op @ (Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv)) = exact.op else {
            return None;
        };
        exact.args.iter().all(|&arg| is_single(func, arg)).then_some(())?;
        let narrow = self.shaped("float", true);
        let [a, b] = [0, 1].map(|index| {
            let value = self.value(exact.args[index], true);
            self.cast("fptrunc", &value, &narrow)
        });
        let result = self.binary(op, &a, &b, &narrow);
        Some(self.cast("fpext", &result, ty))
    }

    fn unary(&mut self, op: Unary, a: &Operand, ty: &str) -> Operand {
        let only = std::slice::from_ref(a);
        match op {
            Unary::Not => self.put(ty, format!("icmp eq {a}, zeroinitializer")),
            Unary::FromBool => self.cast("zext", a, ty),
            Unary::CountOnes => self.intrinsic("ctpop", ty, only),
            Unary::LeadingZeros => self.intrinsic("ctlz", ty, &[a.clone(), operand("i1", false)]),
            Unary::ToFloat if ty != "double" && !super::vectors().is_avx512 => self.floats_by_halves(a, ty),
            Unary::ToFloat => self.cast("sitofp", a, ty),
            Unary::UnsignedToFloat => self.cast("uitofp", a, ty),
            Unary::ToInt => {
                let whole = self.cast("fptosi", a, ty);
                self.put(ty, format!("freeze {whole}"))
            }
            Unary::Bits | Unary::FromBits => self.cast("bitcast", a, ty),
            Unary::FNeg => self.put(ty, format!("fneg {a}")),
            Unary::FAbs => self.intrinsic("fabs", ty, only),
            Unary::Sqrt | Unary::Floor | Unary::Ceil | Unary::Trunc => self.intrinsic(&op.to_string(), ty, only),
            Unary::Nearest => self.intrinsic("roundeven", ty, only),
            Unary::Single => {
                let narrow = self.cast("fptrunc", a, &ty.replace("double", "float"));
                self.cast("fpext", &narrow, ty)
            }
            Unary::Half | Unary::IsFinite => unreachable!("{op} is lowered"),
        }
    }

    /// AVX2 converts 64-bit integers only one by one. Each half fits under an exponent, and only their sum is rounded.
    fn floats_by_halves(&mut self, whole: &Operand, ty: &str) -> Operand {
        let (low_unit, high_unit) = (2f64.powi(52), 2f64.powi(84));
        let with = |this: &mut Self, op, a: &Operand, bits: u64| {
            let each = operand("i64", bits.cast_signed());
            let b = operand(&a.ty, format!("<{}>", join((0..this.func.lanes).map(|_| &each))));
            this.binary(op, a, &b, &a.ty)
        };
        let (low, high) = (with(self, Binary::And, whole, u32::MAX.into()), with(self, Binary::UShr, whole, 32));
        let low = with(self, Binary::Or, &low, low_unit.to_bits());
        // Flipping the sign adds 2⁶³.
        let high = with(self, Binary::Xor, &high, high_unit.to_bits() | 1 << 31);
        let excess = with(
            self,
            Binary::Or,
            &operand(&whole.ty, "zeroinitializer"),
            (high_unit + 2f64.powi(63) + low_unit).to_bits(),
        );
        let [low, high, excess] = [low, high, excess].map(|bits| self.cast("bitcast", &bits, ty));
        let high = self.binary(Binary::FSub, &high, &excess, ty);
        self.binary(Binary::FAdd, &high, &low, ty)
    }

    fn binary(&mut self, op: Binary, a: &Operand, b: &Operand, ty: &str) -> Operand {
        let both = [a.clone(), b.clone()];
        let mut overflows = |name: &str| {
            let pair = self.intrinsic(&format!("{name}.with.overflow"), "{i64, i1}", &both);
            self.put(ty, format!("extractvalue {pair}, 1"))
        };
        let name = match op {
            Binary::AddOverflows => return overflows("sadd"),
            Binary::SubOverflows => return overflows("ssub"),
            Binary::MulOverflows => return overflows("smul"),
            Binary::Min => return self.intrinsic("smin", ty, &both),
            Binary::Max => return self.intrinsic("smax", ty, &both),
            Binary::CopySign => return self.intrinsic("copysign", ty, &both),
            Binary::Add => "add",
            Binary::Sub => "sub",
            Binary::Mul => "mul",
            Binary::Div => "sdiv",
            Binary::UDiv => "udiv",
            Binary::URem => "urem",
            Binary::And => "and",
            Binary::Or => "or",
            Binary::Xor => "xor",
            Binary::Shl => "shl",
            Binary::Shr => "ashr",
            Binary::UShr => "lshr",
            Binary::Eq => "icmp eq",
            Binary::Ne => "icmp ne",
            Binary::Lt => "icmp slt",
            Binary::Le => "icmp sle",
            Binary::ULt => "icmp ult",
            Binary::FAdd => "fadd",
            Binary::FSub => "fsub",
            Binary::FMul => "fmul",
            Binary::FDiv => "fdiv",
            Binary::FEq => "fcmp oeq",
            Binary::FNe => "fcmp une",
            Binary::FLt => "fcmp olt",
            Binary::FLe => "fcmp ole",
            Binary::FloorDiv | Binary::FloorMod => unreachable!("{op} is lowered"),
        };
        let result = self.put(ty, format!("{name} {a}, {}", b.name));
        let may_be_poison = matches!(op, Binary::Shl | Binary::Shr | Binary::UShr) && b.name.starts_with('%');
        if may_be_poison { self.put(ty, format!("freeze {result}")) } else { result }
    }

    fn memory(&mut self, inst: &Inst, ty: &str) -> Operand {
        let (Op::Read(storage)
        | Op::ReadRun(storage)
        | Op::Write(storage)
        | Op::WriteRun(storage)
        | Op::WritePacked(storage)) = inst.op
        else {
            unreachable!("{:?} touches no memory", inst.op)
        };
        let (element, size) = (stored_type(storage), storage.size());
        let stored = self.shaped(element, inst.wide);
        let scattered = inst.wide && matches!(inst.op, Op::Read(_) | Op::Write(_));
        let base = self.value(inst.args[0], self.func[inst.args[0]].wide);
        let base = self.cast("inttoptr", &base, &self.shaped("ptr", self.func[inst.args[0]].wide));
        let index = self.value(inst.args[1], scattered);
        let mut address = self.put(&self.shaped("ptr", scattered), format!("getelementptr {element}, {base}, {index}"));
        let mut rest: Vec<_> = inst.args[2..].iter().map(|&arg| self.value(arg, inst.wide)).collect();
        if scattered && let Some(mask) = rest.last_mut() {
            self.divert_idle_lanes(&mut address, mask);
        }
        let suffix = format!("{}.{}", mangle(&stored), mangle(&address.ty));
        let align = operand("i32", size);

        if inst.ty != Ty::Unit {
            let name = if scattered { "gather" } else { "load" };
            let loaded = match rest.into_iter().next() {
                Some(mask) => {
                    let args = [address, align, mask, operand(&stored, "zeroinitializer")];
                    let lanes = self.call(&format!("masked.{name}.{suffix}"), &stored, &args);
                    // Otherwise LLVM 22 merges the load into a later select on the same mask, even past a store.
                    self.put(&stored, format!("freeze {lanes}"))
                }
                None => self.put(&stored, format!("load {stored}, {address}, align {size}")),
            };
            let widen = match storage {
                Storage::Bool => "trunc",
                Storage::F32 => "fpext",
                Storage::I8 | Storage::I16 | Storage::I32 => "sext",
                _ => "zext",
            };
            return self.cast(widen, &loaded, ty);
        }
        let narrow = match storage {
            Storage::Bool => "zext",
            Storage::F32 => "fptrunc",
            _ => "trunc",
        };
        let value = self.cast(narrow, &rest[0], &stored);
        match (inst.op, rest.get(1).cloned()) {
            (_, None) => self.put("void", format!("store {value}, {address}, align {size}")),
            (Op::WritePacked(_), Some(mask)) => self.intrinsic("masked.compressstore", "void", &[value, address, mask]),
            (_, Some(mask)) => {
                let name = if scattered { "scatter" } else { "store" };
                self.call(&format!("masked.{name}.{suffix}"), "void", &[value, address, align, mask])
            }
        }
    }

    /// Fetches what a run will come to later. No address can make that fault.
    fn prefetch(&mut self, inst: &Inst) {
        let (storage, bytes, is_for_writing) = match inst.op {
            Op::ReadRun(storage) | Op::WriteRun(storage) => {
                (storage, streams::AHEAD..streams::AHEAD + self.func.lanes as usize * storage.size(), false)
            }
            Op::Write(storage) => (storage, streams::AHEAD_OF_A_BAND..streams::AHEAD_OF_A_BAND + 1, true),
            _ => return,
        };
        let (base, index) = (self.value(inst.args[0], false), self.value(inst.args[1], false));
        let base = self.cast("inttoptr", &base, "ptr");
        let address = self.put("ptr", format!("getelementptr {}, {base}, {index}", stored_type(storage)));
        for offset in bytes.step_by(streams::LINE) {
            let line = self.put("ptr", format!("getelementptr i8, {address}, i64 {offset}"));
            // Into the nearest cache, as data.
            let how = [u8::from(is_for_writing), 3, 1].map(|it| operand("i32", it));
            self.intrinsic("prefetch", "void", &[&[line][..], &how].concat());
        }
    }

    /// Broadcasts a scalar if a vector is wanted.
    fn value(&mut self, value: Value, wide: bool) -> Operand {
        let inst = &self.func[value];
        let ty = self.type_of(inst.ty, inst.wide);
        let own = match (inst.op, inst.ty) {
            (Op::Const(bits), Ty::Float) => operand(ty, format!("0x{bits:016X}")),
            (Op::Const(bits), Ty::Bool) => operand(ty, bits == 1),
            (Op::Const(bits), _) => operand(ty, bits.cast_signed()),
            (Op::Context, _) => operand(ty, "%context"),
            (Op::Argument(index), _) => operand(ty, format!("%a{index}")),
            _ => self.names[&value].clone(),
        };
        match inst.op {
            Op::Const(_) if wide => {
                operand(self.type_of(inst.ty, true), format!("<{}>", join((0..self.func.lanes).map(|_| &own))))
            }
            _ if self.is_in_words(inst) || wide && !inst.wide && inst.ty == Ty::Bool && !super::vectors().is_avx512 => {
                let words = self.words(value);
                self.bits_of(&words)
            }
            _ if wide && !inst.wide => self.broadcast(&own),
            _ => own,
        }
    }

    fn broadcast(&mut self, own: &Operand) -> Operand {
        let (vector, lanes) = (self.shaped(&own.ty, true), self.func.lanes);
        let first = self.put(&vector, format!("insertelement {vector} poison, {own}, i64 0"));
        self.put(&vector, format!("shufflevector {first}, {vector} poison, <{lanes} x i32> zeroinitializer"))
    }

    fn cast(&mut self, how: &str, value: &Operand, ty: &str) -> Operand {
        if value.ty == ty { value.clone() } else { self.put(ty, format!("{how} {value} to {ty}")) }
    }

    /// Calls an intrinsic that is overloaded on its first operand.
    fn intrinsic(&mut self, name: &str, ty: &str, args: &[Operand]) -> Operand {
        self.call(&format!("{name}.{}", mangle(&args[0].ty)), ty, args)
    }

    fn call(&mut self, name: &str, ty: &str, args: &[Operand]) -> Operand {
        self.declarations.insert(format!("declare {ty} @llvm.{name}({})\n", join(args.iter().map(|arg| &arg.ty))));
        self.put(ty, format!("call {ty} @llvm.{name}({})", join(args)))
    }

    fn put(&mut self, ty: &str, line: String) -> Operand {
        self.count += 1;
        let result = operand(ty, format!("%t{}", self.count));
        let _ = if ty == "void" {
            writeln!(self.text, "  {line}")
        } else {
            writeln!(self.text, "  {} = {line}", result.name)
        };
        result
    }

    fn type_of(&self, ty: Ty, wide: bool) -> String {
        if ty == Ty::Unit { "void".to_owned() } else { self.shaped(scalar_type(ty), wide) }
    }

    fn shaped(&self, element: &str, wide: bool) -> String {
        if wide { format!("<{} x {element}>", self.func.lanes) } else { element.to_owned() }
    }
}

fn is_single(func: &Func, value: Value) -> bool {
    match func[value].op {
        Op::Unary(Unary::FAbs) => is_single(func, func[value].args[0]),
        op => matches!(op, Op::Unary(Unary::Single) | Op::Read(Storage::F32) | Op::ReadRun(Storage::F32)),
    }
}

fn scalar_type(ty: Ty) -> &'static str {
    if ty == Ty::Bool { "i1" } else { stored_type(Storage::of(ty)) }
}

fn stored_type(storage: Storage) -> &'static str {
    match (storage, storage.size()) {
        (Storage::F32, _) => "float",
        (Storage::F64, _) => "double",
        (_, 1) => "i8",
        (_, 2) => "i16",
        (_, 4) => "i32",
        _ => "i64",
    }
}

/// A type as it is spelled in the name of an intrinsic: `<8 x double>` is `v8f64`.
fn mangle(ty: &str) -> String {
    let parts = [("<", "v"), (" x ", ""), (">", ""), ("double", "f64"), ("float", "f32"), ("ptr", "p0")];
    parts.iter().fold(ty.to_owned(), |name, (from, to)| name.replace(from, to))
}

fn join(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

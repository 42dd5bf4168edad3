//! Emits scalar IR through Cranelift, which compiles in about a millisecond.

use std::sync::LazyLock;

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{self as clif, AbiParam, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_entity::SecondaryMap;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_jit::{ArenaMemoryProvider, JITBuilder, JITModule};
use cranelift_module::Module;
use pyp_analyzer::cfg::reverse_postorder;
use pyp_analyzer::ir::{Binary, Block, End, Func, Inst, Op, Storage, Ty, Unary, Value};

use crate::code::{Code, CompileError};
use crate::lower::{self, Target};

/// A lowered function, with the types that it takes after the context, and those that it returns.
pub struct Function {
    pub func: Func,
    pub arguments: Vec<Ty>,
    pub results: Vec<Ty>,
}

/// The machine code of functions that may enter each other.
pub struct Linked {
    pub addresses: Vec<usize>,
    /// The most bytes of stack that one call takes.
    pub largest_frame: usize,
    _owner: Owner,
}

pub fn compile(func: &Func, target: Target) -> Result<Code, CompileError> {
    let lowered = lower::run(func, target);
    let linked = link(&[Function { func: lowered.func, arguments: Vec::new(), results: vec![Ty::Int] }])?;
    // SAFETY: this is the lowered function, and `linked` holds its memory.
    Ok(unsafe { Code::new(linked.addresses[0] as *const u8, lowered.words, linked) })
}

pub fn link(functions: &[Function]) -> Result<Linked, CompileError> {
    /// The return address and the frame pointer.
    const LINKAGE: usize = 16;
    /// Addresses to reserve for functions that must be near enough for short calls. The largest region fits many times.
    const ARENA: usize = 32 << 20;
    let failed = |error: cranelift_module::ModuleError| CompileError::Cranelift(format!("{error:?}"));
    let is_vast = functions.iter().any(|function| function.func.blocks.len() > VAST);
    let isa = if is_vast { &HASTY_ISA } else { &ISA };
    let isa = LazyLock::force(isa).clone().map_err(CompileError::Cranelift)?;
    let mut jit = JITBuilder::with_isa(isa, cranelift_module::default_libcall_names());
    if functions.len() > 1 {
        let arena = ArenaMemoryProvider::new_with_size(ARENA).map_err(|it| CompileError::Cranelift(it.to_string()))?;
        jit.memory_provider(Box::new(arena));
    }
    let mut owner = Owner(Some(JITModule::new(jit)));
    let module = owner.0.as_mut().expect("just made");
    let mut declared = Vec::new();
    for function in functions {
        let (mut signature, parameter) = (module.make_signature(), |&ty| AbiParam::new(machine_type(ty)));
        signature.params.extend([Ty::Int].iter().chain(&function.arguments).map(parameter));
        signature.returns.extend(function.results.iter().map(parameter));
        declared.push((module.declare_anonymous_function(&signature).map_err(failed)?, signature));
    }

    let (mut scratch, mut largest_frame) = (FunctionBuilderContext::new(), 0);
    for (Function { func, .. }, (id, signature)) in functions.iter().zip(&declared) {
        let mut context = module.make_context();
        context.func.signature = signature.clone();
        let callees: Vec<_> =
            declared.iter().map(|(id, _)| module.declare_func_in_func(*id, &mut context.func)).collect();
        let builder = FunctionBuilder::new(&mut context.func, &mut scratch);
        let mut emitter = Emitter { func, builder, callees, values: SecondaryMap::new(), blocks: SecondaryMap::new() };
        emitter.function();
        emitter.builder.finalize(module.target_config());
        module.define_function(*id, &mut context).map_err(failed)?;
        let layout = context.compiled_code().and_then(|code| code.buffer.frame_layout());
        let layout = layout.ok_or_else(|| CompileError::Cranelift("a function has no frame".to_owned()))?;
        largest_frame = largest_frame.max(layout.frame_to_fp_offset as usize + LINKAGE);
    }
    module.finalize_definitions().map_err(failed)?;
    let addresses = declared.iter().map(|(id, _)| module.get_finalized_function(*id) as usize).collect();
    Ok(Linked { addresses, largest_frame, _owner: owner })
}

/// With more blocks than this, the better allocator of registers takes tenths of a second.
const VAST: usize = 2500;

static ISA: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| isa("backtracking"));
static HASTY_ISA: LazyLock<Result<OwnedTargetIsa, String>> = LazyLock::new(|| isa("single_pass"));

fn isa(allocator: &str) -> Result<OwnedTargetIsa, String> {
    let mut flags = settings::builder();
    let fixed = [("opt_level", "speed"), ("enable_verifier", "false"), ("unwind_info", "false")];
    for (name, value) in fixed.into_iter().chain([("regalloc_algorithm", allocator)]) {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())
}

struct Owner(Option<JITModule>);

// SAFETY: a shared owner offers no way to reach the module.
unsafe impl Sync for Owner {}

impl Drop for Owner {
    fn drop(&mut self) {
        if let Some(module) = self.0.take() {
            // SAFETY: the `Code` that holds the only pointer into it is being dropped.
            unsafe { module.free_memory() };
        }
    }
}

struct Emitter<'a> {
    func: &'a Func,
    builder: FunctionBuilder<'a>,
    callees: Vec<clif::FuncRef>,
    values: SecondaryMap<Value, Option<clif::Value>>,
    blocks: SecondaryMap<Block, Option<clif::Block>>,
}

impl Emitter<'_> {
    fn function(&mut self) {
        let (func, order) = (self.func, reverse_postorder(self.func));
        for &block in &order {
            let made = self.builder.create_block();
            self.blocks[block] = Some(made);
            for &param in &func.blocks[block].params {
                self.values[param] = Some(self.builder.append_block_param(made, machine_type(func[param].ty)));
            }
            if func.blocks[block].cold {
                self.builder.set_cold_block(made);
            }
        }
        self.builder.append_block_params_for_function_params(self.block(Func::ENTRY));
        for &block in &order {
            self.builder.switch_to_block(self.block(block));
            for &value in &func.blocks[block].insts {
                self.values[value] = self.inst(&func[value]);
            }
            self.end(&func.blocks[block].end);
        }
        self.builder.seal_all_blocks();
    }

    fn block(&self, block: Block) -> clif::Block {
        self.blocks[block].expect("a reachable block")
    }

    fn value(&mut self, value: Value) -> clif::Value {
        match self.func[value] {
            Inst { op: Op::Const(bits), ty: Ty::Float, .. } => self.builder.ins().f64const(f64::from_bits(bits)),
            Inst { op: Op::Const(bits), ty, .. } => self.builder.ins().iconst(machine_type(ty), bits.cast_signed()),
            Inst { op: Op::Context, .. } => self.builder.block_params(self.block(Func::ENTRY))[0],
            Inst { op: Op::Argument(index), .. } => {
                self.builder.block_params(self.block(Func::ENTRY))[1 + index as usize]
            }
            _ => self.values[value].expect("a value is defined before its uses"),
        }
    }

    fn end(&mut self, end: &End) {
        let values: Vec<_> = end.values().iter().map(|&value| self.value(value)).collect();
        match *end {
            End::Jump(target, _) => {
                let (target, args) = (self.block(target), values.into_iter().map(Into::into).collect::<Vec<_>>());
                self.builder.ins().jump(target, &args)
            }
            End::Branch(condition, yes, no) => {
                let (condition, yes, no) = match &self.func[condition] {
                    Inst { op: Op::Unary(Unary::Not), args, .. } => {
                        (self.value(args[0]), self.block(no), self.block(yes))
                    }
                    _ => (values[0], self.block(yes), self.block(no)),
                };
                self.builder.ins().brif(condition, yes, &[], no, &[])
            }
            End::Return(_) => self.builder.ins().return_(&values),
            End::Open | End::Exit(_) => unreachable!("lowering leaves no such end"),
        };
    }

    fn inst(&mut self, inst: &Inst) -> Option<clif::Value> {
        let args: smallvec::SmallVec<[_; 4]> = inst.args.iter().map(|&arg| self.value(arg)).collect();
        Some(match inst.op {
            Op::Unary(op) => self.unary(op, args[0]),
            Op::Binary(op) => self.binary(op, args[0], args[1]),
            Op::Select => self.builder.ins().select(args[0], args[1], args[2]),
            Op::Fma => self.builder.ins().fma(args[0], args[1], args[2]),
            Op::Watch => self.builder.ins().atomic_load(types::I64, MemFlagsData::trusted(), args[0]),
            Op::Read(storage) => self.read(storage, args[0], args[1]),
            Op::Write(storage) => return self.write(storage, args[0], args[1], args[2]),
            Op::Call(address) => return self.call(address, &args, inst.ty),
            Op::Enter(index) => {
                let call = self.builder.ins().call(self.callees[usize::from(index)], &args);
                self.builder.inst_results(call)[0]
            }
            Op::Second => self.builder.inst_results(self.builder.func.dfg.value_def(args[0]).unwrap_inst())[1],
            Op::Frame(words) => {
                let data = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, 8 * words, 3);
                let slot = self.builder.create_sized_stack_slot(data);
                self.builder.ins().stack_addr(types::I64, slot, 0)
            }
            op => unreachable!("{op:?} is not scalar, lowered IR"),
        })
    }

    fn unary(&mut self, op: Unary, a: clif::Value) -> clif::Value {
        let ins = self.builder.ins();
        match op {
            Unary::Not => ins.icmp_imm_u(IntCC::Equal, a, 0),
            Unary::FromBool => ins.uextend(types::I64, a),
            Unary::CountOnes => ins.popcnt(a),
            Unary::LeadingZeros => ins.clz(a),
            Unary::ToFloat => ins.fcvt_from_sint(types::F64, a),
            Unary::UnsignedToFloat => ins.fcvt_from_uint(types::F64, a),
            Unary::ToInt => ins.fcvt_to_sint_sat(types::I64, a),
            Unary::Bits => ins.bitcast(types::I64, MemFlagsData::new(), a),
            Unary::FromBits => ins.bitcast(types::F64, MemFlagsData::new(), a),
            Unary::FNeg => ins.fneg(a),
            Unary::FAbs => ins.fabs(a),
            Unary::Sqrt => ins.sqrt(a),
            Unary::Floor => ins.floor(a),
            Unary::Ceil => ins.ceil(a),
            Unary::Nearest => ins.nearest(a),
            Unary::Trunc => ins.trunc(a),
            Unary::Single => {
                let narrow = ins.fdemote(types::F32, a);
                self.builder.ins().fpromote(types::F64, narrow)
            }
            Unary::Half | Unary::IsFinite => unreachable!("{op} is lowered"),
        }
    }

    fn binary(&mut self, op: Binary, a: clif::Value, b: clif::Value) -> clif::Value {
        let ins = self.builder.ins();
        match op {
            Binary::Add => ins.iadd(a, b),
            Binary::Sub => ins.isub(a, b),
            Binary::Mul => ins.imul(a, b),
            Binary::Div => ins.sdiv(a, b),
            Binary::UDiv => ins.udiv(a, b),
            Binary::URem => ins.urem(a, b),
            Binary::And => ins.band(a, b),
            Binary::Or => ins.bor(a, b),
            Binary::Xor => ins.bxor(a, b),
            Binary::Shl => ins.ishl(a, b),
            Binary::Shr => ins.sshr(a, b),
            Binary::UShr => ins.ushr(a, b),
            Binary::Min => ins.smin(a, b),
            Binary::Max => ins.smax(a, b),
            Binary::Eq => ins.icmp(IntCC::Equal, a, b),
            Binary::Ne => ins.icmp(IntCC::NotEqual, a, b),
            Binary::Lt => ins.icmp(IntCC::SignedLessThan, a, b),
            Binary::Le => ins.icmp(IntCC::SignedLessThanOrEqual, a, b),
            Binary::ULt => ins.icmp(IntCC::UnsignedLessThan, a, b),
            Binary::AddOverflows => ins.sadd_overflow(a, b).1,
            Binary::SubOverflows => ins.ssub_overflow(a, b).1,
            Binary::MulOverflows => ins.smul_overflow(a, b).1,
            Binary::FAdd => ins.fadd(a, b),
            Binary::FSub => ins.fsub(a, b),
            Binary::FMul => ins.fmul(a, b),
            Binary::FDiv => ins.fdiv(a, b),
            Binary::CopySign => ins.fcopysign(a, b),
            Binary::FEq => ins.fcmp(FloatCC::Equal, a, b),
            Binary::FNe => ins.fcmp(FloatCC::NotEqual, a, b),
            Binary::FLt => ins.fcmp(FloatCC::LessThan, a, b),
            Binary::FLe => ins.fcmp(FloatCC::LessThanOrEqual, a, b),
            Binary::FloorDiv | Binary::FloorMod => unreachable!("{op} is lowered"),
        }
    }

    fn address(&mut self, storage: Storage, base: clif::Value, index: clif::Value) -> clif::Value {
        let shift = self.builder.ins().iconst(types::I64, i64::from(storage.size().ilog2()));
        let offset = self.builder.ins().ishl(index, shift);
        self.builder.ins().iadd(base, offset)
    }

    fn read(&mut self, storage: Storage, base: clif::Value, index: clif::Value) -> clif::Value {
        let address = self.address(storage, base, index);
        let stored = self.builder.ins().load(stored_type(storage), MemFlagsData::trusted(), address, 0);
        match storage {
            Storage::I8 | Storage::I16 | Storage::I32 => self.builder.ins().sextend(types::I64, stored),
            Storage::U8 | Storage::U16 | Storage::U32 => self.builder.ins().uextend(types::I64, stored),
            Storage::F32 => self.builder.ins().fpromote(types::F64, stored),
            _ => stored,
        }
    }

    fn write(
        &mut self,
        storage: Storage,
        base: clif::Value,
        index: clif::Value,
        value: clif::Value,
    ) -> Option<clif::Value> {
        let address = self.address(storage, base, index);
        let stored = match stored_type(storage) {
            types::F32 => self.builder.ins().fdemote(types::F32, value),
            narrow if narrow != machine_type(storage.ty()) => self.builder.ins().ireduce(narrow, value),
            _ => value,
        };
        self.builder.ins().store(MemFlagsData::trusted(), stored, address, 0);
        None
    }

    fn call(&mut self, address: usize, args: &[clif::Value], result: Ty) -> Option<clif::Value> {
        let mut signature = clif::Signature::new(self.builder.func.signature.call_conv);
        signature.params.extend(args.iter().map(|&arg| AbiParam::new(self.builder.func.dfg.value_type(arg))));
        signature.returns.extend((result != Ty::Unit).then(|| AbiParam::new(machine_type(result))));
        let signature = self.builder.import_signature(signature);
        let callee = self.builder.ins().iconst(types::I64, address as i64);
        let call = self.builder.ins().call_indirect(signature, callee, args);
        self.builder.inst_results(call).first().copied()
    }
}

fn machine_type(ty: Ty) -> clif::Type {
    stored_type(Storage::of(ty))
}

fn stored_type(storage: Storage) -> clif::Type {
    match storage {
        Storage::F32 => types::F32,
        Storage::F64 => types::F64,
        _ => clif::Type::int_with_byte_size(storage.size() as u16).expect("a machine's integer size"),
    }
}

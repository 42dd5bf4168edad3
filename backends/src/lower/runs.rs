//! Reads and writes a run without its mask where that does the same, for processors on which masks are dear.

use pyp_analyzer::ir::{Binary, Emit, End, Inst, Op, Storage, Ty, Value};

use super::Lowering;

/// No system has smaller pages.
const PAGE: i64 = 4096;

impl Lowering {
    /// Bytes under a mask would be read one by one. Reading all of them cannot fault if they share a page with one that is wanted.
    pub(super) fn read_run(&mut self, storage: Storage, args: &[Value], ty: Ty) -> Value {
        let (op, &[base, first, mask]) = (Op::ReadRun(storage), args) else { unreachable!("a run has three operands") };
        if storage.size() >= 4 || self.is_free(mask) {
            return self.emit(op, args, ty);
        }
        let offset = self.with_int(Binary::Mul, first, storage.size() as i64);
        let address = self.add(base, offset);
        let in_page = self.with_int(Binary::And, address, PAGE - 1);
        let fits = self.with_int(Binary::Le, in_page, PAGE - i64::from(self.func.lanes) * storage.size() as i64);
        let is_wanted = self.emit(Op::Any, &[mask], Ty::Bool);
        let is_safe = self.and(fits, is_wanted);
        self.unmasked_if(is_safe, Inst { op, args: args.into(), ty, wide: true })
    }

    pub(super) fn write_run(&mut self, storage: Storage, args: &[Value]) -> Value {
        let (op, mask) = (Op::WriteRun(storage), args[3]);
        if self.is_free(mask) {
            return self.emit(op, args, Ty::Unit);
        }
        let idle = self.not(mask);
        let has_idle = self.emit(Op::Any, &[idle], Ty::Bool);
        let is_full = self.not(has_idle);
        self.unmasked_if(is_full, Inst { op, args: args.into(), ty: Ty::Unit, wide: true })
    }

    /// Whether the mask costs nothing, as one does that LLVM can see to be full.
    fn is_free(&self, mask: Value) -> bool {
        let is_constant = |&value: &Value| matches!(self.func[value].op, Op::Const(_) | Op::Lane);
        let inst = &self.func[mask];
        crate::llvm::vectors().is_avx512 || inst.op != Op::Param && inst.args.iter().all(is_constant)
    }

    fn unmasked_if(&mut self, condition: Value, masked: Inst) -> Value {
        let mut whole = masked.clone();
        *whole.args.last_mut().expect("the mask") = self.bool(true);
        let ((usual, rare), join) = (self.branch(condition), self.func.new_block());
        let result = (masked.ty != Ty::Unit).then(|| self.func.new_param(join, masked.ty, true));
        for (block, inst) in [(usual, whole), (rare, masked)] {
            self.block = block;
            let value = self.emit_inst(inst);
            self.end(End::Jump(join, Vec::from_iter(result.map(|_| value))));
        }
        self.block = join;
        result.unwrap_or(condition)
    }
}

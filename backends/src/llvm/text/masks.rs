//! Keeps each lane of a mask as a word of ones or zeros, where the processor has no registers for masks.
//!
//! Left to itself, LLVM packs a vector of `i1` into narrow integers, and unpacks it again for each use. With AVX2 that
//! takes longer than the work that the mask guards.

use std::mem::offset_of;

use pyp_analyzer::ir::{Binary, Inst, Op, Ty, Unary, Value};

use super::{Operand, Writer, is_single, join, operand};
use crate::context::Context;

/// Masks that are combined from more levels than this are not followed.
const DEPTH: u32 = 4;

impl Writer<'_> {
    pub(super) fn is_in_words(&self, inst: &Inst) -> bool {
        inst.wide && inst.ty == Ty::Bool && !crate::llvm::vectors().is_avx512 && !self.is_better_as_bits(inst, DEPTH)
    }

    /// A constant must fold, and tests of `f32`s fit in one register.
    fn is_better_as_bits(&self, inst: &Inst, depth: u32) -> bool {
        let mut args = inst.args.iter().map(|&arg| (arg, &self.func[arg]));
        match inst.op {
            Op::Unary(Unary::Not) | Op::Binary(Binary::And | Binary::Or) => {
                depth > 0 && args.all(|(_, mask)| self.is_better_as_bits(mask, depth - 1))
            }
            Op::Binary(_) => {
                args.all(|(arg, it)| matches!(it.op, Op::Const(_) | Op::Lane) || is_single(self.func, arg))
            }
            _ => false,
        }
    }

    /// The instruction, if it can work on the words themselves.
    pub(super) fn on_words(&mut self, inst: &Inst) -> Option<Operand> {
        let ty = self.shaped("i64", true);
        match inst.op {
            Op::Unary(Unary::Not) if self.is_in_words(inst) => {
                let words = self.words(inst.args[0]);
                Some(self.inverse(&words))
            }
            Op::Binary(op @ (Binary::And | Binary::Or | Binary::Xor)) if self.is_in_words(inst) => {
                let [a, b] = [0, 1].map(|index| self.words(inst.args[index]));
                Some(self.binary(op, &a, &b, &ty))
            }
            Op::Select if self.is_in_words(inst) => {
                let [condition, yes, no] = [0, 1, 2].map(|index| self.words(inst.args[index]));
                let condition = self.bits_of(&condition);
                Some(self.put(&ty, format!("select {condition}, {yes}, {no}")))
            }
            // LLVM would turn a later comparison with the zero into a test of the bits.
            Op::Select if inst.ty == Ty::Int && self.is_in_words(&self.func[inst.args[0]]) => {
                let zero = (1..3).find(|&arm| self.func.constant(inst.args[arm]) == Some(0))?;
                let (kept, mask) = (self.value(inst.args[3 - zero], true), self.words(inst.args[0]));
                let mask = if zero == 1 { self.inverse(&mask) } else { mask };
                Some(self.binary(Binary::And, &kept, &mask, &ty))
            }
            Op::Pick if self.is_in_words(&self.func[inst.args[0]]) => {
                let (words, mask) = (self.words(inst.args[0]), self.value(inst.args[1], true));
                let word = self.pick(&words, &mask, "i64");
                Some(self.bits_of(&word))
            }
            Op::Any if self.is_in_words(&self.func[inst.args[0]]) => {
                // Each half fills one register.
                let (words, half) = (self.words(inst.args[0]), self.func.lanes / 2);
                let [low, high] = [0, half].map(|first| {
                    let lanes = join((first..first + half).map(|lane| format!("i32 {lane}")));
                    self.put(
                        &format!("<{half} x i64>"),
                        format!("shufflevector {words}, {words}, <{half} x i32> <{lanes}>"),
                    )
                });
                let either = self.binary(Binary::Or, &low, &high, &low.ty);
                let bits = self.bits_of(&either);
                Some(self.intrinsic("vector.reduce.or", "i1", &[bits]))
            }
            _ => None,
        }
    }

    /// A gather or a scatter under a mask would have a branch for each lane. Instead, idle lanes use some scratch memory.
    pub(super) fn divert_idle_lanes(&mut self, addresses: &mut Operand, mask: &mut Operand) {
        if !crate::llvm::vectors().is_avx512 {
            let scratch = self.put("i64", format!("add i64 %context, {}", offset_of!(Context, lanes)));
            let scratch = self.cast("inttoptr", &scratch, "ptr");
            let scratch = self.broadcast(&scratch);
            *addresses = self.put(&scratch.ty, format!("select {mask}, {addresses}, {scratch}"));
            mask.name = format!("<{}>", join((0..self.func.lanes).map(|_| "i1 true")));
        }
    }

    pub(super) fn words(&mut self, mask: Value) -> Operand {
        match &self.func[mask] {
            inst if self.is_in_words(inst) => self.names[&mask].clone(),
            inst if inst.wide || self.func.constant(mask).is_some() => {
                let bits = self.value(mask, true);
                self.cast("sext", &bits, &self.shaped("i64", true))
            }
            _ => {
                let bit = self.value(mask, false);
                let word = self.cast("sext", &bit, "i64");
                let words = self.broadcast(&word);
                self.words_of(&words)
            }
        }
    }

    /// The fence costs nothing, and keeps LLVM from going back to the bits.
    pub(super) fn words_of(&mut self, bits: &Operand) -> Operand {
        let words = self.cast("sext", bits, &self.shaped("i64", true));
        let floats = self.cast("bitcast", &words, &self.shaped("double", true));
        let fenced = self.intrinsic("arithmetic.fence", &floats.ty.clone(), &[floats]);
        self.cast("bitcast", &fenced, &words.ty)
    }

    fn inverse(&mut self, words: &Operand) -> Operand {
        let ones = join((0..self.func.lanes).map(|_| "i64 -1"));
        self.put(&words.ty, format!("xor {words}, <{ones}>"))
    }

    pub(super) fn bits_of(&mut self, words: &Operand) -> Operand {
        let zero = operand(&words.ty, "zeroinitializer");
        self.binary(Binary::Lt, words, &zero, &words.ty.replace("i64", "i1"))
    }
}

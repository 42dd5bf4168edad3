//! Dispatches on the opcode, and does the instructions that only move values or jump.

use std::rc::Rc;

use pyp_analyzer::ir::{Emit, Op, Ty};
use rustpython_compiler_core::bytecode::oparg::COMPARE_OP_BOOL_MASK;
use rustpython_compiler_core::bytecode::{
    BinaryOperator, CommonConstant, ComparisonOperator, ConvertValueOparg, IntrinsicFunction1, Opcode,
};

use crate::builtin::Builtin;
use crate::calls::Arguments;
use crate::code::{Constant, Instr};
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, unsupported};
use crate::live::Step;
use crate::region::HostOp;
use crate::state::Link;
use crate::types::{LONGEST_TUPLE, SeqKind, Type};
use crate::value::Val;

impl Lifter<'_> {
    pub(crate) fn execute(&mut self, instr: Instr) -> Flow {
        use Opcode::*;
        let (arg, count) = (instr.arg, instr.arg as usize);
        let (high, low) = (count >> 4, count & 15);
        if !self.leaves_vectors_alone(instr) {
            self.store_vectors()?;
        }
        if self.execute_in_levels(instr)? {
            return Ok(());
        }
        self.execute_on_gathered(instr)?;
        if self.execute_on_instances(instr)? {
            return Ok(());
        }
        self.execute_on_tables(instr)?;
        match instr.op {
            Nop | NotTaken | Resume => Ok(()),
            PopTop | PopIter | EndFor => self.replace(1, []),
            PushNull => self.replace(0, [Val::Unbound]),
            Copy => self.replace(0, [self.peek(count - 1)]),
            Swap => {
                let stack = &mut self.state.top_mut().stack;
                let top = stack.len() - 1;
                stack.swap(top, top + 1 - count);
                Ok(())
            }
            LoadSmallInt | LoadConst | LoadCommonConstant => {
                let val = self.load_constant(instr)?;
                self.replace(0, [val])
            }

            LoadFast | LoadFastBorrow | LoadFastCheck => self.load_locals(&[count]),
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => self.load_locals(&[high, low]),
            LoadFastAndClear => self.take_local(count),
            StoreFast => self.store_local(count),
            StoreFastStoreFast => self.store_local(high).and_then(|()| self.store_local(low)),
            StoreFastLoadFast => self.store_and_load(high, low),
            DeleteFast => self.delete_local(count),
            MakeCell => self.make_cell(count),
            CopyFreeVars => self.copy_free_variables(count),
            LoadDeref => self.load_cell(count),
            StoreDeref => self.store_cell(count),
            LoadGlobal => self.load_global(count >> 1, arg & 1 == 1),
            LoadName => self.load_name(count),
            StoreGlobal => self.store_global(count, false),
            StoreName => self.store_global(count, true),
            LoadAttr => self.load_attribute(count >> 1, arg & 1 == 1),
            StoreAttr => self.store_attribute(count),

            JumpForward | JumpBackward | JumpBackwardNoInterrupt => self.jump(decoded(instr.target().ok_or(()))?),
            PopJumpIfFalse | PopJumpIfTrue | PopJumpIfNone | PopJumpIfNotNone => self.jump_if(instr),
            GetIter => self.apply(1, |this, operands| this.iterator(&operands[0], true)),
            GetYieldFromIter => self.apply(1, |this, operands| this.iterator(&operands[0], false)),
            ForIter => self.for_iter(instr),
            Send => self.send(instr),
            EndSend => self.replace(2, [self.peek(0)]),
            Call => self.call_instruction(count, false),
            CallKw => self.call_instruction(count, true),
            CallFunctionEx => self.call_unpacked(),
            ReturnValue => self.return_value(),
            ReturnGenerator => self.replace(0, [Val::None]),
            YieldValue => self.yield_value(instr),
            MakeFunction => self.make_function(),
            SetFunctionAttribute => self.set_function_attribute(arg),

            BinaryOp => match decoded(BinaryOperator::try_from(arg))? {
                BinaryOperator::Subscr => {
                    let key = self.subscript_key()?;
                    let item = self.operand(1).and_then(|container| self.subscript(&container, &key))?;
                    self.replace(2, [item])
                }
                op => {
                    let [a, b] = self.operator_operands(false)?;
                    let result = self.binary_operator(op, &a, &b)?;
                    self.replace(2, [result])
                }
            },
            UnaryNegative
                if let long = self.resolve(&self.peek(0))
                    && long.is_long() =>
            {
                let zero = Val::Int(self.int(0));
                self.binary_operator(BinaryOperator::Subtract, &zero, &long).and_then(|it| self.replace(1, [it]))
            }
            UnaryNegative => self.apply(1, |this, operands| this.unary_operator(HostOp::Negative, &operands[0])),
            UnaryInvert => self.apply(1, |this, operands| this.unary_operator(HostOp::Invert, &operands[0])),
            ToBool | UnaryNot => {
                let truth = self.truth(&self.peek(0))?;
                let result = if instr.op == UnaryNot { self.not(truth) } else { truth };
                self.replace(1, [Val::Bool(result)])
            }
            CompareOp => {
                let op = decoded(ComparisonOperator::try_from(arg))?;
                let wants_truth = arg & COMPARE_OP_BOOL_MASK != 0;
                let result = match self.operator_operands(wants_truth)? {
                    [a, b] if !wants_truth && (a.is_numpy() || b.is_numpy()) => self.numpy_comparison(op, &a, &b)?,
                    [a, b] if let Some(name) = self.comparison_in_prelude(op, &a, &b) => {
                        self.call_prelude(name, Arguments::positional(vec![a, b]), Link::Result(2))?
                    }
                    [a, b] => Val::Bool(self.compare(op, &a, &b)?),
                };
                self.replace(2, [result])
            }
            // The bytecode of `tuple(x for ...)` has a loop that fills a list. Its other way, the call, may need none.
            IsOp if self.follows_common_constant() && self.is_builtin(&self.peek(0), Builtin::Tuple) => {
                let same = self.bool(false);
                self.replace(2, [Val::Bool(same)])
            }
            IsOp => {
                let same = self.is(&self.peek(1), &self.peek(0))?;
                let result = if arg == 1 { self.not(same) } else { same };
                self.replace(2, [Val::Bool(result)])
            }
            ContainsOp => self.contains(arg == 1),
            CallIntrinsic1 => match decoded(IntrinsicFunction1::try_from(arg))? {
                IntrinsicFunction1::UnaryPositive => {
                    self.apply(1, |this, it| this.unary_operator(HostOp::Positive, &it[0]))
                }
                IntrinsicFunction1::ListToTuple => self.apply(1, |this, it| this.copy_as(SeqKind::Tuple, &it[0])),
                _ => unsupported("an intrinsic of the compiler"),
            },

            BuildList if let Some(tally) = self.new_tally(instr) => self.replace(0, [tally]),
            BuildTuple | BuildList => self.build_sequence(count, instr.op == BuildList),
            BuildSlice => {
                let mut parts = self.peek_many(count).into_iter().chain([Val::None]);
                self.replace(count, [Val::Slice(Rc::new([(); 3].map(|()| parts.next().expect("two or three parts"))))])
            }
            BinarySlice => {
                let result = self.operand(2).and_then(|seq| self.subscript(&seq, &self.slice_on_stack()))?;
                self.replace(3, [result])
            }
            StoreSubscr => {
                self.store_subscript(&self.peek(1), &self.peek(0), &self.peek(2)).and_then(|()| self.replace(3, []))
            }
            StoreSlice => self
                .store_subscript(&self.peek(2), &self.slice_on_stack(), &self.peek(3))
                .and_then(|()| self.replace(4, [])),
            DeleteSubscr => self.delete_subscript(&self.peek(1), &self.peek(0)).and_then(|()| self.replace(2, [])),
            UnpackSequence => self.unpack(count),
            UnpackEx => self.unpack_with_star(arg),
            MatchSequence => self.match_sequence(),
            GetLen => {
                let len = self.operand(0).and_then(|subject| self.length(&subject))?;
                self.replace(0, [Val::Int(len)])
            }
            ListAppend if let Some(id) = self.tally(&self.peek(count)) => {
                self.add_to_tally(id, count - 1).and_then(|()| self.replace(1, []))
            }
            ListAppend => self.append(&self.peek(count), &self.peek(0)).and_then(|()| self.replace(1, [])),
            ListExtend => {
                let (list, items) = (self.operand(count)?, self.operand(0)?);
                if self.extend(&list, &items)? {
                    self.replace(1, [])
                } else {
                    unsupported("`*` on this kind of iterable")
                }
            }

            BuildMap => self.build_with_host(HostOp::BuildDict, 2 * count),
            BuildSet => self.build_with_host(HostOp::BuildSet, count),
            MapAdd => self
                .host_statement(HostOp::SetItem, &[self.peek(count + 1), self.peek(1), self.peek(0)])
                .and_then(|()| self.replace(2, [])),
            SetAdd => self
                .host_statement(HostOp::SetAdd, &[self.peek(count), self.peek(0)])
                .and_then(|()| self.replace(1, [])),
            SetUpdate => self
                .host_statement(HostOp::SetUpdate, &[self.peek(count), self.peek(0)])
                .and_then(|()| self.replace(1, [])),
            FormatSimple => self.make_text(HostOp::Format, 1),
            FormatWithSpec => self.make_text(HostOp::Format, 2),
            ConvertValue => self.make_text(HostOp::Stringify(decoded(ConvertValueOparg::try_from(arg))?), 1),
            BuildString => self.make_text(HostOp::Join, count),

            RaiseVarargs | Reraise | PushExcInfo | CheckExcMatch | PopExcept => self.execute_in_handler(instr),
            LoadSpecial => unsupported("a `with` statement on this kind of object"),
            ImportName => unsupported("an import"),
            LoadBuildClass => unsupported("a class definition"),
            GetAwaitable => unsupported("`await`"),
            MatchMapping
                if matches!(self.operand(0)?, Val::None | Val::Seq(..) | Val::Tuple(_) | Val::Char(_))
                    || self.operand(0)?.is_number() =>
            {
                let matches = Val::Bool(self.bool(false));
                self.replace(0, [matches])
            }
            MatchClass | MatchKeys | MatchMapping => unsupported("this pattern"),
            _ => unsupported("a rare instruction"),
        }
    }

    /// Replaces the top `count` operands, each with one type, by what `work` makes of them.
    fn apply(&mut self, count: usize, work: impl FnOnce(&mut Self, &[Val]) -> Flow<Val>) -> Flow {
        let operands = self.peek_many(count).iter().map(|val| self.narrow(val)).collect::<Flow<Vec<_>>>()?;
        let result = work(self, &operands)?;
        self.replace(count, [result])
    }

    /// The top two operands, with one type each.
    fn operator_operands(&mut self, only_compared: bool) -> Flow<[Val; 2]> {
        let [a, b] = self.without_blends(&self.peek(1), &self.peek(0), only_compared);
        let whole = [self.resolve(&a), self.resolve(&b)];
        if self.are_long(&whole) {
            return Ok(whole);
        }
        Ok([self.narrow(&a)?, self.narrow(&b)?])
    }

    /// The top operand. Python's int and NumPy's are the same as an index.
    fn subscript_key(&mut self) -> Flow<Val> {
        match self.resolve(&self.peek(0)) {
            key @ Val::Blend(blend, ..) if blend.dtype.is_integer() => Ok(key),
            key => self.narrow(&key),
        }
    }

    /// Whether the instruction can neither copy a vector on the stack nor put it anywhere else.
    fn leaves_vectors_alone(&self, instr: Instr) -> bool {
        use Opcode::*;
        match instr.op {
            Nop | PushNull | Swap | PopTop | ReturnValue | Call | CallKw | StoreSubscr | StoreSlice => true,
            BinaryOp | CompareOp | UnaryNegative | UnaryInvert => true,
            LoadSmallInt | LoadConst | LoadGlobal | LoadName | LoadDeref | LoadFast | LoadFastBorrow
            | LoadFastCheck => true,
            LoadFastLoadFast | LoadFastBorrowLoadFastBorrow => true,
            LoadAttr => instr.arg & 1 == 1 || !matches!(self.peek(0), Val::Vector(..)),
            BuildTuple | BuildSlice => !self.peek_many(instr.arg as usize).iter().any(Val::is_array),
            _ => false,
        }
    }

    fn store_vectors(&mut self) -> Flow {
        for index in 0..self.state.top().stack.len() {
            if let vector @ Val::Vector(..) = &self.state.top().stack[index] {
                self.state.top_mut().stack[index] = self.settle(&vector.clone())?;
            }
        }
        Ok(())
    }

    pub(crate) fn slice_on_stack(&self) -> Val {
        Val::Slice(Rc::new([self.peek(1), self.peek(0), Val::None]))
    }

    fn load_constant(&mut self, instr: Instr) -> Flow<Val> {
        let builtin = match instr.op {
            Opcode::LoadSmallInt => return Ok(Val::Int(self.int(instr.arg.into()))),
            Opcode::LoadConst => {
                let unboxed = self
                    .current_code()
                    .constants
                    .get(instr.arg as usize)
                    .and_then(|constant| self.constant(constant, true));
                return Ok(
                    unboxed.unwrap_or_else(|| Val::Entry(self.path(Step::Constant(self.state.top().code, instr.arg))))
                );
            }
            _ => match decoded(CommonConstant::try_from(instr.arg))? {
                CommonConstant::AssertionError => Builtin::AssertionError,
                CommonConstant::NotImplementedError => Builtin::NotImplementedError,
                CommonConstant::BuiltinTuple => Builtin::Tuple,
                CommonConstant::BuiltinAll => Builtin::All,
                CommonConstant::BuiltinAny => Builtin::Any,
                CommonConstant::BuiltinList => Builtin::List,
                CommonConstant::BuiltinSet => Builtin::Set,
            },
        };
        Ok(Val::Entry(self.path(Step::Known(builtin))))
    }

    /// A tuple of strings stays an object, since it may be the names of a call's keywords.
    fn constant(&mut self, constant: &Constant, with_text: bool) -> Option<Val> {
        Some(match *constant {
            Constant::None => Val::None,
            Constant::Bool(truth) => Val::Bool(self.bool(truth)),
            Constant::Int(value) => match i64::try_from(value) {
                Ok(value) => Val::Int(self.int(value)),
                Err(_) => Val::Word(self.func.floating(Op::Const(u64::try_from(value).ok()?), Ty::Int)),
            },
            Constant::Float(value) if !value.is_nan() => Val::Float(self.float(value)),
            Constant::Complex(real, imaginary) => Val::Complex(self.float(real), self.float(imaginary)),
            Constant::Text(ref text) if with_text && text.chars().count() == 1 => {
                Val::Char(self.int(u32::from(text.chars().next()?).into()))
            }
            Constant::Tuple(ref items) if items.len() <= LONGEST_TUPLE => {
                Val::Tuple(items.iter().map(|item| self.constant(item, false)).collect::<Option<_>>()?)
            }
            Constant::Slice(ref parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.constant(part, false));
                Val::Slice(Rc::new([start?, stop?, step?]))
            }
            _ => return None,
        })
    }

    fn follows_common_constant(&mut self) -> bool {
        self.current_code().at(self.state.top().pc - 1).is_some_and(|before| before.op == Opcode::LoadCommonConstant)
    }

    fn jump_if(&mut self, instr: Instr) -> Flow {
        let holds = match instr.op {
            Opcode::PopJumpIfNone | Opcode::PopJumpIfNotNone => self.is(&self.peek(0), &Val::None)?,
            _ => self.truth(&self.peek(0))?,
        };
        let stays =
            if matches!(instr.op, Opcode::PopJumpIfTrue | Opcode::PopJumpIfNone) { self.not(holds) } else { holds };
        let target = decoded(instr.target().ok_or(()))?;
        self.replace(1, [])?;
        self.unless(stays, |this| this.jump(target))
    }

    fn build_with_host(&mut self, op: HostOp, count: usize) -> Flow {
        let example = self.live.example_of_builtin(if op == HostOp::BuildDict { "dict" } else { "set" });
        let made = self.host_with_result(op, &self.peek_many(count), Type::Object(example))?;
        self.replace(count, [made])
    }

    fn make_text(&mut self, op: HostOp, count: usize) -> Flow {
        let operands = self.peek_many(count);
        let native = match op {
            HostOp::Join => self.build_text(&operands)?,
            HostOp::Stringify(ConvertValueOparg::Repr | ConvertValueOparg::Ascii) if self.operand(0)?.is_text() => None,
            _ => self.format_value(&operands[0], operands.get(1))?,
        };
        let text =
            native.map_or_else(|| self.host(op, &operands, Guess::Type(self.text_type()), Doing::Nothing), Ok)?;
        self.replace(count, [text])
    }
}

fn decoded<T, E>(argument: Result<T, E>) -> Flow<T> {
    argument.or_else(|_| unsupported("an instruction that does not decode"))
}

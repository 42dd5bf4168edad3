//! Corrects constant folding in code that was compiled from text.

use std::cell::Cell;

use malachite_bigint::BigInt;
use num_complex::Complex64;
use num_traits::{Num, Signed, ToPrimitive};
use ruff_python_ast::visitor::transformer::{Transformer, walk_expr};
use ruff_python_ast::{self as ast, Expr, Number, Operator, UnaryOp};
use ruff_source_file::SourceFileBuilder;
use ruff_text_size::{Ranged, TextRange};
use rustpython_compiler_core::Mode;
use rustpython_vm::builtins::{PyCode, PyComplex, PyFloat, PyInt, PyStr};
use rustpython_vm::bytecode::CodeFlags;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObject, PyObjectRef, PyRef, PyResult, VirtualMachine};

use super::{Foldable, HUGE_BITS, annotations_are_text, argument};

/// `ast.PyCF_ALLOW_TOP_LEVEL_AWAIT`.
const ALLOW_TOP_LEVEL_AWAIT: i32 = 0x2000;

/// Gives `None` if nothing in `source` is at risk.
pub(super) fn recompile(
    code: &PyRef<PyCode>,
    source: &PyObjectRef,
    args: &FuncArgs,
    vm: &VirtualMachine,
) -> PyResult<Option<PyRef<PyCode>>> {
    let text = decode(source, vm)?.replace("\r\n", "\n");
    let mode = argument(args, 2, "mode").and_then(|mode| mode.downcast_ref::<PyStr>()?.to_str()?.parse().ok());
    let mode = mode.unwrap_or(Mode::Exec);
    let grammar = match mode {
        Mode::Eval => ruff_python_parser::Mode::Expression,
        _ => ruff_python_parser::Mode::Module,
    };
    let barry = code.flags.contains(CodeFlags::FUTURE_BARRY_AS_BDFL);
    let prepared = rustpython_compiler::prepare_barry_as_flufl_source(&text, grammar.into(), barry);
    let Ok(parsed) = ruff_python_parser::parse(prepared.source(), grammar.into()) else { return Ok(None) };

    let mut tree = parsed.into_syntax();
    let folder = Folder { vm, skip_annotations: annotations_are_text(code), changed: Cell::new(false) };
    match &mut tree {
        ast::Mod::Module(module) => folder.visit_body(&mut module.body),
        ast::Mod::Expression(expression) => folder.visit_expr(&mut expression.body),
    }
    if !folder.changed.get() {
        return Ok(None);
    }

    let number = |position, name| argument(args, position, name).map(|value| value.try_index(vm)?.try_to_primitive(vm));
    let mut options = vm.compile_opts();
    options.future_features = code.flags & CodeFlags::FUTURE_MASK;
    options.allow_top_level_await = number(3, "flags").unwrap_or(Ok(0))? & ALLOW_TOP_LEVEL_AWAIT != 0;
    options.optimize = u8::try_from(number(5, "optimize").unwrap_or(Ok(-1))?).unwrap_or(options.optimize);
    let file = SourceFileBuilder::new(code.source_path().as_str(), text.as_str()).finish();
    match rustpython_codegen::compile::compile_top(tree, file, mode, options) {
        Ok(bytecode) => Ok(Some(PyCode::new_ref_from_bytecode(vm, bytecode))),
        Err(error) => Err(vm.new_syntax_error(&error.into(), Some(&text))),
    }
}

fn decode(source: &PyObjectRef, vm: &VirtualMachine) -> PyResult<String> {
    if let Some(text) = source.downcast_ref::<PyStr>() {
        return Ok(text.to_string_lossy().into_owned());
    }
    let bytes = source.try_bytes_like(vm, <[u8]>::to_vec)?;
    let text = String::from_utf8_lossy(&bytes);
    // Honouring a coding line imports `tokenize`, which is too slow for every file.
    let names_other_coding = |line: &str| line.contains("coding") && !line.to_ascii_lowercase().contains("utf-8");
    if text.lines().take(2).any(names_other_coding) {
        let importlib = vm.import("_frozen_importlib_external", 0)?;
        return vm.call_method(&importlib, "decode_source", (vm.ctx.new_bytes(bytes),))?.try_into_value(vm);
    }
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).to_owned())
}

struct Folder<'vm> {
    vm: &'vm VirtualMachine,
    skip_annotations: bool,
    changed: Cell<bool>,
}

/// What is known of an expression: its value if it is plain arithmetic on numbers, and how it might fold.
struct Known(Option<PyObjectRef>, Foldable);

impl Transformer for Folder<'_> {
    fn visit_expr(&self, expr: &mut Expr) {
        self.fold(expr);
    }

    fn visit_annotation(&self, expr: &mut Expr) {
        if !self.skip_annotations {
            self.fold(expr);
        }
    }

    /// A pattern may hold `1 + 2j`, but no other arithmetic, and only in that form.
    fn visit_pattern(&self, _: &mut ast::Pattern) {}
}

impl Folder<'_> {
    fn fold(&self, expr: &mut Expr) -> Known {
        let vm = self.vm;
        let maybe = |foldable| Known(None, foldable);
        let parts = |parts: &mut [Expr]| parts.iter_mut().map(|part| self.fold(part).1).collect::<Vec<_>>();
        match expr {
            Expr::BinOp(_) => self.fold_operation(expr),
            Expr::NumberLiteral(literal) => known(match &literal.value {
                Number::Int(int) => integer(int).map(|int| vm.ctx.new_int(int).into()),
                Number::Float(float) => Some(vm.ctx.new_float(*float).into()),
                Number::Complex { real, imag } => Some(vm.ctx.new_complex(Complex64::new(*real, *imag)).into()),
            }),
            Expr::BooleanLiteral(literal) => known(Some(vm.ctx.new_bool(literal.value).into())),
            Expr::UnaryOp(unary) => match (unary.op, self.fold(&mut unary.operand)) {
                (UnaryOp::USub, Known(Some(value), _)) => known(vm._neg(&value).ok()),
                (UnaryOp::UAdd, Known(Some(value), _)) => known(vm._pos(&value).ok()),
                (_, Known(_, foldable)) => maybe(foldable),
            },
            Expr::StringLiteral(_) | Expr::BytesLiteral(_) | Expr::NoneLiteral(_) | Expr::EllipsisLiteral(_) => {
                maybe(Foldable::Plain)
            }
            Expr::Name(name) if name.id == "__debug__" => maybe(Foldable::Plain),
            Expr::Tuple(tuple) => maybe(Foldable::all(parts(&mut tuple.elts))),
            Expr::BoolOp(choice) => maybe(Foldable::any(parts(&mut choice.values))),
            Expr::If(choice) => {
                self.fold(&mut choice.test);
                maybe(Foldable::any([self.fold(&mut choice.body).1, self.fold(&mut choice.orelse).1]))
            }
            Expr::Subscript(item) => maybe(Foldable::all([self.fold(&mut item.value).1, self.fold(&mut item.slice).1])),
            _ => {
                walk_expr(self, expr);
                maybe(if expr.is_slice_expr() { Foldable::Plain } else { Foldable::Never })
            }
        }
    }

    fn fold_operation(&self, expr: &mut Expr) -> Known {
        let Expr::BinOp(operation) = expr else { unreachable!("the caller has matched it") };
        let (op, range) = (operation.op, operation.range);
        let (left, right) = (self.fold(&mut operation.left), self.fold(&mut operation.right));
        let foldable = Foldable::all([left.1, right.1]);
        if let (Some(left), Some(right)) = (&left.0, &right.0) {
            if is_costly(op, left, right) {
                // The stock folder leaves these alone too.
                return Known(None, Foldable::Never);
            }
            if let Ok(value) = self.apply(op, left, right) {
                if !stock_is_right(op, left, right)
                    && let Some(number) = inexact_number(&value)
                {
                    *expr = literal(number, range);
                    self.changed.set(true);
                }
                return known(Some(value));
            }
        } else if !foldable.must_hide(matches!(op, Operator::Div | Operator::FloorDiv | Operator::Pow)) {
            return Known(None, foldable);
        }
        hide(&mut operation.left);
        self.changed.set(true);
        Known(None, Foldable::Never)
    }

    fn apply(&self, op: Operator, a: &PyObject, b: &PyObject) -> PyResult {
        let vm = self.vm;
        match op {
            Operator::Add => vm._add(a, b),
            Operator::Sub => vm._sub(a, b),
            Operator::Mult => vm._mul(a, b),
            Operator::MatMult => vm._matmul(a, b),
            Operator::Div => vm._truediv(a, b),
            Operator::Mod => vm._mod(a, b),
            Operator::Pow => vm._pow(a, b, &vm.ctx.none()),
            Operator::LShift => vm._lshift(a, b),
            Operator::RShift => vm._rshift(a, b),
            Operator::BitOr => vm._or(a, b),
            Operator::BitXor => vm._xor(a, b),
            Operator::BitAnd => vm._and(a, b),
            Operator::FloorDiv => vm._floordiv(a, b),
        }
    }
}

fn known(value: Option<PyObjectRef>) -> Known {
    let plain = |value: &PyObjectRef| !value.downcastable::<PyComplex>() && bits(value).unwrap_or(0) <= HUGE_BITS;
    let foldable = if value.as_ref().is_some_and(plain) { Foldable::Plain } else { Foldable::Risky };
    Known(value, foldable)
}

fn bits(value: &PyObject) -> Option<u64> {
    value.downcast_ref::<PyInt>().map(|int| int.as_bigint().bits())
}

/// Whether an integer result could be too large to work out while compiling.
fn is_costly(op: Operator, left: &PyObject, right: &PyObject) -> bool {
    let (Some(size), Some(right)) = (bits(left), right.downcast_ref::<PyInt>()) else { return false };
    let count = if right.as_bigint().is_negative() { 0 } else { right.as_bigint().to_u64().unwrap_or(u64::MAX) };
    match op {
        Operator::Pow => size.saturating_mul(count) > HUGE_BITS,
        Operator::LShift => count > HUGE_BITS,
        _ => false,
    }
}

/// The common cases such as `1 / 3`, which are not worth a second compilation.
fn stock_is_right(op: Operator, left: &PyObject, right: &PyObject) -> bool {
    let exact = |value: &PyObject| value.downcastable::<PyFloat>() || bits(value).is_some_and(|bits| bits <= 53);
    matches!(op, Operator::Add | Operator::Sub | Operator::Mult | Operator::Div) && exact(left) && exact(right)
}

fn integer(int: &ast::Int) -> Option<BigInt> {
    // One that needs more than 64 bits is kept as it was written.
    let text = int.to_string().replace('_', "").to_ascii_lowercase();
    let prefixed =
        [("0x", 16), ("0o", 8), ("0b", 2)].iter().find_map(|&(mark, radix)| Some((text.strip_prefix(mark)?, radix)));
    let (digits, radix) = prefixed.unwrap_or((&text, 10));
    BigInt::from_str_radix(digits, radix).ok()
}

/// Integer results are left to the stock folder, which gets them right.
fn inexact_number(value: &PyObject) -> Option<Number> {
    let complex = value.downcast_ref::<PyComplex>().map(|complex| complex.as_complex());
    let complex = complex.map(|z| Number::Complex { real: z.re, imag: z.im });
    complex.or_else(|| value.downcast_ref::<PyFloat>().map(|float| Number::Float(float.to_f64())))
}

fn literal(value: Number, range: TextRange) -> Expr {
    ast::ExprNumberLiteral { node_index: Default::default(), range, value }.into()
}

/// Turns `x` into `[x][0]`.
fn hide(operand: &mut Expr) {
    let (range, ctx) = (operand.range(), ast::ExprContext::Load);
    let zero = literal(Number::Int(ast::Int::ZERO), range);
    let elts = vec![std::mem::replace(operand, zero.clone())];
    let list = ast::ExprList { node_index: Default::default(), range, elts, ctx, runtime_elts: None };
    let (value, slice) = (Box::new(list.into()), Box::new(zero));
    *operand = ast::ExprSubscript { node_index: Default::default(), range, value, slice, ctx }.into();
}

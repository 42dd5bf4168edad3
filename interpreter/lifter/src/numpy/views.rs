//! Subscripts of arrays. An element is a load or a store on the array's own memory, and a view is a few integers.

use std::rc::Rc;

use pyp_analyzer::ir::{Binary, Emit, Math, Op, Ty, Unary, Value};
use pyp_ufuncs::{DType, Element, Kind};

use super::form::{ArrayType, Axis, LONGEST_AXIS, MOST_AXES, View, element_words, parts};
use crate::builtin::{Builtin, Numpy};
use crate::code::Constant;
use crate::host::{Doing, Guess};
use crate::lifter::{Flow, Lifter, unsupported};
use crate::live::Step;
use crate::profile::Doubt;
use crate::region::HostOp;
use crate::types::Type;
use crate::value::Val;

/// Operations on arrays of one axis and at most this many elements are unrolled. NumPy sums so few in order.
pub(super) const SHORT: i64 = 7;

impl Lifter<'_> {
    /// The axes, with what the type says of them as constants.
    pub(crate) fn axes(&mut self, view: &View) -> Vec<Axis> {
        let mut axes = view.axes.clone();
        let last = axes.last_mut().expect("an array has an axis");
        if view.ty.dense {
            last.stride = self.int(parts(view.ty.dtype));
        }
        if let Some(len) = view.ty.short {
            last.len = self.int(len.into());
        }
        axes
    }

    /// In a form that shows its range, so that arithmetic on it needs no checks.
    pub(crate) fn axis_length(&mut self, axis: &Axis) -> Value {
        self.with_int(Binary::And, axis.len, LONGEST_AXIS)
    }

    /// Other elements of the same memory. With no axes, it is the one at `offset`.
    pub(super) fn view_of(&mut self, view: &View, offset: Value, axes: Vec<Axis>) -> Val {
        let Some(last) = axes.last() else { return Val::Scalar(view.ty.dtype, self.load_element(view, offset)) };
        let dense = self.func.int_constant(last.stride) == Some(parts(view.ty.dtype));
        let short = self.func.int_constant(last.len).filter(|len| (1..=SHORT).contains(len)).map(|len| len as u8);
        let ty = ArrayType { ndim: axes.len(), dense, short, ..view.ty };
        let identity = self.float(self.func.values.len() as f64);
        Val::Array(Rc::new(View { ty, memory: view.memory, identity, offset, axes }))
    }

    /// A loop may put the same elements in a list again and again, and each time they are another view.
    pub(crate) fn identified_view(&mut self, view: &Rc<View>) -> Val {
        let (zero, nan) = (self.float(0.0), self.float(f64::NAN));
        let is_new = self.binary(Binary::FLt, zero, view.identity);
        let is_known = self.not(is_new);
        let identity = self.emit(Op::Patch(Math::Identify), &[is_known, view.identity, nan], Ty::Float);
        let (old, new) = (Val::Array(view.clone()), Val::Array(Rc::new(View { identity, ..View::clone(view) })));
        if self.func.constant(view.identity).is_some() {
            self.state.visit(&mut |_, val| {
                if *val == old {
                    *val = new.clone();
                }
            });
        }
        new
    }

    /// `offset`, moved along an axis by an index that is known to be in range.
    pub(super) fn moved(&mut self, offset: Value, index: Value, stride: Value) -> Value {
        // No guard ties a constant to this place, and a load must not move to where the array may not be.
        let index = if self.func.constant(index).is_some() {
            self.emit(Op::Within(0, i64::MAX), &[index], Ty::Int)
        } else {
            index
        };
        let distance = self.mul(index, stride);
        self.add(offset, distance)
    }

    /// What iterating gives, at an index that is known to be in range.
    pub(crate) fn array_item(&mut self, view: &View, index: Value) -> Val {
        let mut axes = self.axes(view);
        let offset = self.moved(view.offset, index, axes.remove(0).stride);
        self.view_of(view, offset, axes)
    }

    pub(super) fn load_element(&mut self, view: &View, offset: Value) -> Element {
        let first = self.load(view.ty.class, view.memory, offset)[0];
        match view.ty.dtype.kind() {
            Kind::Bool => Element::Real(self.with_int(Binary::Ne, first, 0)),
            Kind::Complex => {
                let next = self.with_int(Binary::Add, offset, 1);
                Element::Complex(first, self.load(view.ty.class, view.memory, next)[0])
            }
            _ => Element::Real(first),
        }
    }

    pub(super) fn store_element(&mut self, view: &View, offset: Value, element: Element) {
        for (word, part) in element_words(element).into_iter().zip(0..) {
            let word = if view.ty.dtype == DType::Bool { self.unary(Unary::FromBool, word) } else { word };
            let index = self.with_int(Binary::Add, offset, part);
            self.store(view.ty.class, view.memory, index, &[word]);
        }
    }

    /// The host has any key that is more than integers, slices, new axes and an ellipsis.
    pub(crate) fn subscript_array(&mut self, array: &Val, key: &Val) -> Flow<Val> {
        let Val::Array(view) = self.settle(array)? else { unreachable!("{array:?} is an array") };
        match if self.generic { None } else { self.select_elements(&view, key)? } {
            Some((offset, axes)) => Ok(self.view_of(&view, offset, axes)),
            None => {
                self.host(HostOp::GetItem, &[Val::Array(view), key.clone()], Guess::Type(Type::Never), Doing::Nothing)
            }
        }
    }

    pub(crate) fn store_in_array(&mut self, view: &View, key: &Val, val: &Val) -> Flow {
        const OTHER: &str = "this assignment to an array";
        let selected = if self.generic || !view.ty.writable { None } else { self.select_elements(view, key)? };
        let Some((offset, axes)) = selected else { return unsupported(OTHER) };
        if axes.is_empty() {
            let Some(element) = self.stored_element(val, view.ty.dtype)? else { return unsupported(OTHER) };
            self.store_element(view, offset, element);
            self.changed(view.ty.class, false);
            return Ok(());
        }
        let Val::Array(target) = self.view_of(view, offset, axes) else { unreachable!("it has axes") };
        self.assign_array(&target, val)?.map_or_else(|| unsupported(OTHER), Ok)
    }

    fn select_elements(&mut self, view: &View, key: &Val) -> Flow<Option<(Value, Vec<Axis>)>> {
        let keys = match self.resolve(key) {
            Val::Tuple(keys) => keys.to_vec(),
            key => vec![key],
        };
        let (mut offset, mut kept, mut axes) = (view.offset, Vec::new(), self.axes(view).into_iter());
        let mut has_ellipsis = false;
        for (position, key) in keys.iter().enumerate() {
            if matches!(self.constant_of(key), Some(Constant::Ellipsis)) && !std::mem::replace(&mut has_ellipsis, true)
            {
                let later = keys[position + 1..].iter().filter(|key| self.resolve(key) != Val::None).count();
                let skipped = axes.len().saturating_sub(later);
                kept.extend(axes.by_ref().take(skipped));
                continue;
            }
            let key = self.resolve(key);
            if key == Val::None {
                kept.push(Axis { len: self.int(1), stride: self.int(0) });
                continue;
            }
            let Some(Axis { len, stride }) = axes.next() else { return Ok(None) };
            let first = match &key {
                Val::Slice(bounds) => {
                    let Some((start, step, count)) = self.slice_of_axis(len, bounds)? else { return Ok(None) };
                    kept.push(Axis { len: count, stride: self.mul(stride, step) });
                    let distance = self.mul(start, stride);
                    offset = self.add(offset, distance);
                    continue;
                }
                // A boolean is a mask.
                Val::Bool(_) => return Ok(None),
                _ if let Some(index) = self.as_index(&key)? => self.position(index, len, false)?,
                _ => return Ok(None),
            };
            offset = self.moved(offset, first, stride);
        }
        kept.extend(axes);
        // With an ellipsis, one element is an array with no axes.
        Ok((usize::from(has_ellipsis)..=MOST_AXES).contains(&kept.len()).then_some((offset, kept)))
    }

    /// The start, step and count. Bounds are taken to need no clamping until one has, which keeps subscripts affine
    /// and shows that `a[i - 1:i + 2]` has three elements.
    fn slice_of_axis(&mut self, len: Value, bounds: &[Val; 3]) -> Flow<Option<(Value, Value, Value)>> {
        let Some(numbers) = self.slice_numbers(bounds)? else { return Ok(None) };
        let (zero, one) = (self.int(0), self.int(1));
        if numbers == [None; 3] {
            return Ok(Some((zero, one, len)));
        }
        if numbers[2].is_some_and(|step| step != one) || self.learned(Doubt::Index) {
            let stretch = self.stretch_of(len, numbers)?;
            // An empty view starts where its array does.
            let (is_empty, start) = (self.eq(stretch.count, zero), stretch.start);
            return Ok(Some((self.select(is_empty, zero, start), stretch.step, stretch.count)));
        }
        let [start, stop] = [(numbers[0], zero), (numbers[1], len)].map(|(bound, default)| match bound {
            Some(bound) if self.func.int_constant(bound).is_some_and(|bound| bound < 0) => self.add(len, bound),
            _ => bound.unwrap_or(default),
        });
        let beyond = self.with_int(Binary::Add, len, 1);
        let [starts_inside, stops_inside] = [start, stop].map(|bound| self.binary(Binary::ULt, bound, beyond));
        let ordered = self.le(start, stop);
        let rest = self.and(stops_inside, ordered);
        let checked = self.guard_value(starts_inside, start, Doubt::Index)?;
        let checked = self.guard_value(rest, checked, Doubt::Index)?;
        let count = match (self.less_constant(start), self.less_constant(stop)) {
            ((from, low), (to, high)) if self.is_same(from, to) => self.int(high.wrapping_sub(low)),
            _ => self.sub(stop, checked),
        };
        Ok(Some((checked, one, count)))
    }

    /// `value` as another plus a constant.
    fn less_constant(&mut self, value: Value) -> (Value, i64) {
        let inst = self.func[value].clone();
        match (inst.op, inst.args.get(1).and_then(|&it| self.func.int_constant(it))) {
            (Op::Const(bits), _) => (self.int(0), bits.cast_signed()),
            (
                Op::Binary(op @ (Binary::Add | Binary::Sub)) | Op::Checked(op @ (Binary::Add | Binary::Sub), _),
                Some(term),
            ) => {
                let (rest, more) = self.less_constant(inst.args[0]);
                (rest, if op == Binary::Add { more.wrapping_add(term) } else { more.wrapping_sub(term) })
            }
            _ => (value, 0),
        }
    }

    /// Whether the two are computed in the same way. False may only mean that this was not seen.
    pub(super) fn is_same(&self, a: Value, b: Value) -> bool {
        fn within(func: &pyp_analyzer::ir::Func, a: Value, b: Value, depth: u32) -> bool {
            let (a, b) = (func.plain(a), func.plain(b));
            let op = |value: Value| func[value].op.with_exit(Default::default());
            let is_arithmetic = matches!(op(a), Op::Binary(_) | Op::Checked(..) | Op::Select);
            a == b
                || depth > 0
                    && is_arithmetic
                    && op(a) == op(b)
                    && func[a].args.iter().zip(&func[b].args).all(|(&a, &b)| within(func, a, b, depth - 1))
        }
        within(&self.func, a, b, 6)
    }

    /// `None` if it has no fast form.
    pub(crate) fn numpy_attribute(&mut self, owner: &Val, name: &str) -> Option<Val> {
        match (owner, name) {
            (_, "dtype") => {
                let dtype = Builtin::Numpy(Numpy::DType(owner.dtype()?));
                Some(Val::Entry(self.path(Step::Known(dtype))))
            }
            (&Val::Scalar(dtype, Element::Complex(x, y)), "real" | "imag") => {
                Some(Val::Scalar(dtype.part(), Element::Real(if name == "real" { x } else { y })))
            }
            (Val::Array(view), _) => {
                let mut axes = self.axes(view);
                Some(match name {
                    "shape" => Val::tuple(axes.iter().map(|axis| Val::Int(self.axis_length(axis)))),
                    "ndim" => Val::Int(self.int(axes.len() as i64)),
                    "size" => Val::Int(self.size(axes.iter().map(|axis| axis.len))),
                    "T" => {
                        axes.reverse();
                        self.view_of(view, view.offset, axes)
                    }
                    _ => return None,
                })
            }
            _ => None,
        }
    }

    pub(super) fn size(&mut self, shape: impl IntoIterator<Item = Value>) -> Value {
        let one = self.int(1);
        shape.into_iter().fold(one, |size, len| self.mul(size, len))
    }
}

//! The methods that draw integers: `integers` and `randint`, and what shuffles, choices and multinomials are made of.

use num_traits::{Signed, ToPrimitive};
use pyp_arrays::{Array, MAX_AXES, Shape, for_each_run, pairwise_sum};
use pyp_numerics::random::Bounded;
use pyp_ufuncs::{DType, Kind, Scalar};
use rustpython_vm::builtins::{PyInt, PyList};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyResult, VirtualMachine};
use smallvec::{SmallVec, smallvec};

use super::distributions::result_shape;
use super::stream::{PyStream, filled, to_count, to_packed};
use crate::convert::{as_index, with_dtype};
use crate::module::Class;
use crate::{Names, OrRaise, bind, new_array, new_item, new_scalar, to_array, to_dtype, to_flag, to_shape};

pub(super) fn define(names: &mut Names, class: Class) {
    names.method_of(class, "_orders", orders);
    names.method_of(class, "_shuffle_list", shuffle_list);
    names.method_of(class, "_sample", sample);
    names.method_of(class, "_multinomial", multinomial);
}

/// A lower or an upper limit: one integer, or an array of them.
enum Limit {
    One(i128),
    Many(Array),
}

pub(super) fn draw(legacy: bool, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let name = if legacy { "randint" } else { "integers" };
    let ([this, low], [high, size, class, endpoint]) = if legacy {
        let (required, [high, size, dtype]) = bind(name, ["self", "low"], ["high", "size", "dtype"], args, vm)?;
        (required, [high, size, dtype, None])
    } else {
        bind(name, ["self", "low"], ["high", "size", "dtype", "endpoint"], args, vm)?
    };
    let (this, closed) = (PyStream::of(&this, vm)?, to_flag(endpoint, false, vm)?);
    let dtype = class.as_ref().map_or(Ok(DType::Int64), |class| to_dtype(class, vm))?;
    if dtype.is_inexact() {
        return Err(vm.new_type_error(format!("Unsupported dtype dtype('{dtype}') for {name}")));
    }
    let size = size.map(|size| to_shape(&size, vm)).transpose()?;
    if let Some(size) = size.as_ref().filter(|size| size.contains(&0)) {
        return Ok(new_array(Array::zeros(size, dtype).or_raise(vm)?, vm));
    }
    let (low, high) = match high {
        Some(high) => (Limit::of(&low, vm)?, Limit::of(&high, vm)?),
        None => (Limit::One(0), Limit::of(&low, vm)?),
    };
    let mut bounded = Bounded::new(if dtype == DType::Bool { 1 } else { 8 * dtype.size() as u32 }, legacy);
    let (shape, ranges): (Shape, SmallVec<[_; 1]>) = match (&low, &high, size) {
        (&Limit::One(low), &Limit::One(high), None) => {
            let (least, span) = range(low, high, closed, dtype, vm)?;
            let word = least.wrapping_add(this.with(legacy, |stream| bounded.draw(stream, span)));
            let types = &vm.ctx.types;
            let is_python = class.map_or(legacy, |class| class.is(types.int_type) || class.is(types.bool_type));
            return Ok(if is_python { new_item } else { new_scalar }(Scalar { dtype, words: [word, 0] }, vm));
        }
        (&Limit::One(low), &Limit::One(high), Some(size)) => (size, smallvec![range(low, high, closed, dtype, vm)?]),
        (_, _, size) => {
            let shape = result_shape(size.as_ref(), &[low.shape(), high.shape()], 2, vm)?;
            // Before the limits are spread out, so that an impossible size is an error.
            Array::unfilled(&shape, DType::Complex128).or_raise(vm)?;
            let pairs = low.spread(&shape, vm)?.into_iter().zip(high.spread(&shape, vm)?);
            (shape, pairs.map(|(low, high)| range(low, high, closed, dtype, vm)).collect::<PyResult<_>>()?)
        }
    };
    let fill = |out: &mut [u64]| {
        this.with(legacy, |stream| match ranges[..] {
            [(least, span)] => out.fill_with(|| least.wrapping_add(bounded.draw(stream, span))),
            _ => out.iter_mut().zip(&ranges).for_each(|(out, it)| *out = it.0.wrapping_add(bounded.draw(stream, it.1))),
        });
    };
    Ok(new_array(with_dtype(filled(&shape, DType::Int64, fill, vm)?, Some(dtype), vm)?, vm))
}

/// The least value, as a word, and how far above it the greatest is.
fn range(low: i128, high: i128, closed: bool, dtype: DType, vm: &VirtualMachine) -> PyResult<(u64, u64)> {
    let (floor, ceiling) = if dtype == DType::Bool { (0, 1) } else { dtype.range() };
    let most = high.saturating_sub((!closed).into());
    let refuse = |why: String| Err(vm.new_value_error(why));
    match (low, closed) {
        _ if low < floor => refuse(format!("low is out of bounds for {dtype}")),
        _ if most > ceiling => refuse(format!("high is out of bounds for {dtype}")),
        _ if low <= most => Ok((low as u64, (most - low) as u64)),
        (0, true) => refuse("high < 0".into()),
        (0, false) => refuse("high <= 0".into()),
        (_, true) => refuse("low > high".into()),
        (_, false) => refuse("low >= high".into()),
    }
}

impl Limit {
    fn of(object: &PyObject, vm: &VirtualMachine) -> PyResult<Self> {
        if let Some(value) = as_index(object, vm) {
            return Ok(Self::One(value as i128));
        }
        if let Some(int) = object.downcast_ref::<PyInt>().map(|int| int.as_bigint()) {
            return Ok(Self::One(int.to_i128().unwrap_or(if int.is_negative() { i128::MIN } else { i128::MAX })));
        }
        let array = to_array(object, None, vm)?;
        array.first().filter(|_| array.ndim() == 0).map_or(Ok(Self::Many(array)), |it| whole(it, vm).map(Self::One))
    }

    fn shape(&self) -> &[usize] {
        match self {
            Self::One(_) => &[],
            Self::Many(array) => &array.shape,
        }
    }

    fn spread(&self, shape: &[usize], vm: &VirtualMachine) -> PyResult<Vec<i128>> {
        let array = match self {
            Self::One(value) => return Ok(vec![*value; shape.iter().product()]),
            Self::Many(array) => array.broadcast_to(shape).or_raise(vm)?,
        };
        let (start, mut values) = (array.to_read(), Vec::with_capacity(array.size()));
        for_each_run(shape, &[&array.strides], |offsets: &[isize], len: usize, steps: &[isize]| {
            // SAFETY: the walk visits only the array's elements.
            let read =
                |at: usize| unsafe { Scalar::read(array.dtype, start.offset(offsets[0] + at as isize * steps[0])) };
            values.extend((0..len).map(read));
        });
        values.into_iter().map(|value| whole(value, vm)).collect()
    }
}

/// As `int(value)`.
fn whole(value: Scalar, vm: &VirtualMachine) -> PyResult<i128> {
    let (word, float) = (value.words[0], f64::from_bits(value.words[0]));
    match value.dtype.kind() {
        Kind::Bool | Kind::Unsigned => Ok(word.into()),
        Kind::Signed => Ok(word.cast_signed().into()),
        Kind::Complex => Err(vm.new_type_error("the limits of random integers cannot be complex")),
        Kind::Float if float.is_nan() => Err(vm.new_value_error("cannot convert float NaN to integer")),
        Kind::Float if float.is_infinite() => Err(vm.new_overflow_error("cannot convert float infinity to integer")),
        Kind::Float => Ok(float as i128),
    }
}

/// An array whose every row is a fresh shuffle of its positions.
fn orders(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, shape], []) = bind("_orders", ["self", "shape"], [], args, vm)?;
    let (this, shape) = (PyStream::of(&this, vm)?, to_shape(&shape, vm)?);
    let fill = |out: &mut [i64]| {
        for row in out.chunks_mut(shape.last().map_or(1, |&len| len.max(1))) {
            row.iter_mut().zip(0..).for_each(|(item, position)| *item = position);
            this.with(false, |stream| stream.shuffle(row));
        }
    };
    Ok(new_array(filled(&shape, DType::Int64, fill, vm)?, vm))
}

fn shuffle_list(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, list], []) = bind("_shuffle_list", ["self", "list"], [], args, vm)?;
    let (this, mut items) = (PyStream::of(&this, vm)?, list.try_downcast_ref::<PyList>(vm)?.borrow_vec_mut());
    this.with(false, |stream| stream.shuffle(&mut items));
    Ok(vm.ctx.none())
}

/// Distinct numbers below `population`, as `Generator.choice` picks them.
fn sample(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, population, count, shuffle], []) =
        bind("_sample", ["self", "population", "count", "shuffle"], [], args, vm)?;
    let (this, shuffle) = (PyStream::of(&this, vm)?, shuffle.is_true(vm)?);
    let (population, count) = (to_count(&population, vm)?, to_count(&count, vm)?);
    if count > population {
        return Err(vm.new_value_error("Cannot take a larger sample than population when replace is False"));
    }
    let chosen = if population > 10_000 && count > population / if shuffle { 50 } else { 20 } {
        let fill = |all: &mut [i64]| {
            all.iter_mut().zip(0..).for_each(|(item, position)| *item = position);
            this.with(false, |stream| stream.shuffle_tail(all, (population - count).max(1), false));
        };
        let tail = filled(&[population], DType::Int64, fill, vm)?.sliced(0, population - count, count, 1);
        tail.copy(pyp_arrays::Order::C).or_raise(vm)?
    } else {
        let fill = |chosen: &mut [i64]| {
            this.with(false, |stream| {
                stream.sample(population as u64, chosen);
                stream.shuffle_tail(chosen, if shuffle { 1 } else { count }, false);
            });
        };
        filled(&[count], DType::Int64, fill, vm)?
    };
    Ok(new_array(chosen, vm))
}

/// `trials` has an element for each vector drawn, and `chances` has a row for each, or one row for them all.
fn multinomial(args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let ([this, trials, chances], [legacy]) =
        bind("_multinomial", ["self", "trials", "chances"], ["legacy"], args, vm)?;
    let (this, legacy) = (PyStream::of(&this, vm)?, to_flag(legacy, false, vm)?);
    let (trials, chances) = (to_packed(&trials, DType::Int64, vm)?, to_packed(&chances, DType::Float64, vm)?);
    if trials.ndim() >= MAX_AXES {
        return Err(vm.new_value_error(format!("an array can have at most {MAX_AXES} dimensions")));
    }
    let kinds = chances.shape.last().copied().unwrap_or(1);
    let rows = chances.as_slice::<f64>().chunks(kinds.max(1));
    if !rows.clone().flatten().all(|chance| (0.0..=1.0).contains(chance)) {
        return Err(vm.new_value_error("pvals < 0, pvals > 1 or pvals contains NaNs"));
    }
    if rows.clone().any(|row| pairwise_sum(&row[..kinds - 1]) > 1.0 + 1e-12) {
        return Err(
            vm.new_value_error(format!("sum(pvals[{}:-1]) > 1.0", if chances.ndim() > 1 { "...," } else { "" }))
        );
    }
    if trials.as_slice::<i64>().iter().any(|&count| count < 0) {
        return Err(vm.new_value_error("n < 0"));
    }
    let fill = |out: &mut [i64]| {
        let rows = rows.cycle().chain(std::iter::repeat(&[][..]));
        for ((counts, &trials), chances) in out.chunks_mut(kinds.max(1)).zip(trials.as_slice()).zip(rows) {
            this.with(legacy, |stream| stream.multinomial(trials, chances, counts));
        }
    };
    Ok(new_array(filled(&[&trials.shape[..], &[kinds]].concat(), DType::Int64, fill, vm)?, vm))
}

//! The methods that draw from a [`Distribution`]: their arguments, broadcasting, `size`, `dtype` and `out`.

use pyp_arrays::{Array, Shape, broadcast_shapes};
use pyp_numerics::random::{Arguments, Distribution, Draw, EXPONENTIAL_BY_INVERSION, Rule, Stream};
use pyp_ufuncs::{Casting, DType};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use super::stream::{PyStream, to_count, to_packed};
use crate::arguments::fill;
use crate::convert::{as_element, sequence_items};
use crate::dtype::relations::check_cast;
use crate::{OrRaise, as_array, drop_nones, new_array, to_element, to_optional_dtype, to_shape, to_text};

/// The parameters of one call. One that is an array has a word for each of its elements, and the others have one.
#[derive(Default)]
struct Given {
    single: Arguments,
    arrays: SmallVec<[(usize, Array); 1]>,
}

/// How the numbers are to be returned.
#[derive(Default)]
struct Wanted {
    size: Option<Shape>,
    narrow: bool,
    out: Option<PyObjectRef>,
}

pub(super) fn draw(distribution: &Distribution, legacy: bool, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let parameters = distribution.parameters;
    let extras: &[&str] = match distribution.name {
        _ if legacy || distribution.single.is_none() => &["size"],
        "standard_exponential" => &["size", "dtype", "method", "out"],
        _ => &["size", "dtype", "out"],
    };
    let (mut names, mut values) = (["self"; 6], [const { None }; 6]);
    let (after, end) = (1 + parameters.len(), 1 + parameters.len() + extras.len());
    names[1..].iter_mut().zip(parameters).for_each(|(name, parameter)| *name = parameter.name);
    names[after..end].copy_from_slice(extras);
    let required = 1 + parameters.iter().filter(|parameter| parameter.default.is_none()).count();
    let (first, rest) = values[..end].split_at_mut(required);
    fill(distribution.name, (&names[..required], first), (&names[required..end], rest), args, vm)?;
    drop_nones(&mut values[after..end], vm);

    let (mut wanted, mut by_inversion) = (Wanted::default(), false);
    for (&name, value) in extras.iter().zip(&mut values[after..end]) {
        let Some(value) = value.take() else { continue };
        match name {
            "size" => wanted.size = Some(to_shape(&value, vm)?),
            "out" => wanted.out = Some(value),
            "method" => by_inversion = to_text(&value, "method", vm)? != "zig",
            _ => match to_optional_dtype(Some(value), vm)? {
                Some(DType::Float32) => wanted.narrow = true,
                Some(DType::Float64) | None => {}
                Some(other) => {
                    return Err(
                        vm.new_type_error(format!("Unsupported dtype dtype('{other}') for {}", distribution.name))
                    );
                }
            },
        }
    }
    let mut given = Given::default();
    for (at, (parameter, value)) in parameters.iter().zip(&values[1..]).enumerate() {
        let dtype = if matches!(parameter.rule, Rule::Whole | Rule::Sample) { DType::Int64 } else { DType::Float64 };
        match value {
            Some(value) => given.read(at, value, dtype, vm)?,
            None => given.single.0[at] = parameter.default.unwrap_or_default().to_bits(),
        }
    }
    let this = PyStream::of(values[0].as_ref().expect("`fill` has checked"), vm)?;
    let distribution = if by_inversion { &EXPONENTIAL_BY_INVERSION } else { distribution };
    run(this, distribution, legacy, given, wanted, vm)
}

/// For `rand` and `randn`, whose arguments are the lengths of the axes.
pub(super) fn draw_lengths(name: &str, distribution: &Distribution, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    if let Some(keyword) = args.kwargs.keys().next() {
        return Err(vm.new_type_error(format!("{name}() got an unexpected keyword argument '{keyword}'")));
    }
    let mut wanted = Wanted::default();
    if args.args.len() > 1 {
        let lengths = args.args[1..].iter().map(|len| Ok(vm.new_pyobj(to_count(len, vm)?)));
        wanted.size = Some(to_shape(vm.ctx.new_tuple(lengths.collect::<PyResult<_>>()?).as_object(), vm)?);
    }
    run(PyStream::of(&args.args[0], vm)?, distribution, true, Given::default(), wanted, vm)
}

fn run(
    this: &PyStream,
    distribution: &Distribution,
    legacy: bool,
    mut given: Given,
    wanted: Wanted,
    vm: &VirtualMachine,
) -> PyResult {
    given.check_each(distribution, legacy, vm)?;
    let narrow = distribution.single.filter(|_| wanted.narrow);
    if given.arrays.is_empty() {
        check_together(distribution, legacy, &given.single, false, vm)?;
        if wanted.size.is_none() && wanted.out.is_none() {
            return Ok(match (narrow, distribution.draw) {
                (Some(draw), _) => vm.new_pyobj(f64::from(this.with(legacy, |stream| draw(stream, &given.single)))),
                (_, Draw::Real(draw)) => vm.new_pyobj(this.with(legacy, |stream| draw(stream, &given.single))),
                (_, Draw::Count(draw)) => vm.new_pyobj(this.with(legacy, |stream| draw(stream, &given.single))),
            });
        }
    }
    let dtype = match distribution.draw {
        _ if narrow.is_some() => DType::Float32,
        Draw::Real(_) => DType::Float64,
        Draw::Count(_) => DType::Int64,
    };
    let out = wanted.out.as_deref().map(|out| to_out(out, dtype, &given, wanted.size.as_ref(), vm)).transpose()?;
    let mut shapes: Vec<&[usize]> = vec![&[]; distribution.parameters.len()];
    given.arrays.iter().for_each(|(at, array)| shapes[*at] = &array.shape);
    let shape = result_shape(out.as_ref().map(|out| &out.shape).or(wanted.size.as_ref()), &shapes, 0, vm)?;
    let mut out = out.map_or_else(|| Array::unfilled(&shape, dtype), Ok).or_raise(vm)?;
    for (_, array) in &mut given.arrays {
        let spread = array.broadcast_to(&shape).or_raise(vm)?;
        let spread = if spread.may_overlap(&out) { spread.copy(pyp_arrays::Order::C).or_raise(vm)? } else { spread };
        *array = spread.packed(array.dtype).or_raise(vm)?;
    }
    let columns: Vec<(usize, &[u64])> = given.arrays.iter().map(|(at, array)| (*at, array.as_slice())).collect();
    let arguments = |index: usize| {
        let mut arguments = given.single;
        columns.iter().for_each(|&(at, words)| arguments.0[at] = words[index]);
        arguments
    };
    if !columns.is_empty() {
        (0..out.size()).try_for_each(|index| check_together(distribution, legacy, &arguments(index), true, vm))?;
    }
    this.with(legacy, |stream| match (narrow, distribution.draw) {
        (Some(draw), _) => fill_with(out.as_mut_slice(), stream, draw, &given.single, &columns),
        (_, Draw::Real(draw)) => fill_with(out.as_mut_slice(), stream, draw, &given.single, &columns),
        (_, Draw::Count(draw)) => fill_with(out.as_mut_slice(), stream, draw, &given.single, &columns),
    });
    Ok(wanted.out.unwrap_or_else(|| new_array(out, vm)))
}

fn fill_with<T>(
    out: &mut [T],
    stream: &mut Stream,
    draw: fn(&mut Stream, &Arguments) -> T,
    single: &Arguments,
    columns: &[(usize, &[u64])],
) {
    let mut arguments = *single;
    for (index, item) in out.iter_mut().enumerate() {
        for &(at, words) in columns {
            arguments.0[at] = words[index];
        }
        *item = draw(stream, &arguments);
    }
}

impl Given {
    fn read(&mut self, at: usize, value: &PyObject, dtype: DType, vm: &VirtualMachine) -> PyResult<()> {
        if let Some(element) = as_element(value, Some(dtype), vm) {
            self.single.0[at] = element.words[0];
            return Ok(());
        }
        if vm.is_none(value) {
            return Err(vm.new_type_error("must be real number, not NoneType"));
        }
        match as_array(value) {
            Some(array) => check_cast(array.dtype, dtype, Casting::Safe, array.ndim() == 0, vm)?,
            None if sequence_items(value, vm)?.is_none() => {
                self.single.0[at] = to_element(value, dtype, vm)?.words[0];
                return Ok(());
            }
            None => {}
        }
        match to_packed(value, dtype, vm)? {
            array if array.ndim() == 0 => self.single.0[at] = array.as_slice()[0],
            array => self.arrays.push((at, array)),
        }
        Ok(())
    }

    fn check_each(&self, distribution: &Distribution, legacy: bool, vm: &VirtualMachine) -> PyResult<()> {
        for (at, parameter) in distribution.parameters.iter().enumerate().filter(|(_, it)| it.rule != Rule::Any) {
            let words = self.arrays.iter().find(|it| it.0 == at).map_or(&self.single.0[at..=at], |it| it.1.as_slice());
            if let Some(complaint) =
                words.iter().find_map(|&word| parameter.complaint(word, legacy, !self.arrays.is_empty()))
            {
                return Err(vm.new_value_error(complaint));
            }
        }
        Ok(())
    }
}

fn check_together(
    distribution: &Distribution,
    legacy: bool,
    arguments: &Arguments,
    in_array: bool,
    vm: &VirtualMachine,
) -> PyResult<()> {
    if distribution.name == "uniform" && !(arguments.real(1) - arguments.real(0)).is_finite() {
        let what = if legacy || in_array { "Range" } else { "high - low range" };
        return Err(vm.new_overflow_error(format!("{what} exceeds valid bounds")));
    }
    (distribution.conflict)(arguments, legacy).map_or(Ok(()), |conflict| Err(vm.new_value_error(conflict)))
}

/// The view of `out` that is in the order of its memory.
fn to_out(out: &PyObject, dtype: DType, given: &Given, size: Option<&Shape>, vm: &VirtualMachine) -> PyResult<Array> {
    let out = as_array(out).ok_or_else(|| vm.new_type_error("`out` must be an array"))?;
    let any_order = given.arrays.is_empty();
    if !(out.writable && out.is_aligned() && (out.is_c_contiguous() || (any_order && out.is_f_contiguous()))) {
        let order = if any_order { "" } else { "C-" };
        let message =
            format!("Supplied output array must be {order}contiguous, writable, aligned, and in machine byte-order.");
        return Err(vm.new_value_error(message));
    }
    if out.dtype != dtype {
        let found = out.dtype;
        return Err(
            vm.new_type_error(format!("Supplied output array has the wrong type. Expected {dtype}, got {found}"))
        );
    }
    if size.is_some_and(|size| *size != out.shape) {
        return Err(vm.new_value_error("size must match out.shape when used together"));
    }
    Ok(if out.is_c_contiguous() { out } else { out.transposed() })
}

/// `size` if the parameters broadcast to it, and without one their common shape.
/// Messages number the shapes, and `place` is the number of `size`.
pub(super) fn result_shape(
    size: Option<&Shape>,
    parameters: &[&[usize]],
    place: usize,
    vm: &VirtualMachine,
) -> PyResult<Shape> {
    let mut shapes = parameters.to_vec();
    shapes.splice(place..place, size.map(Shape::as_slice));
    let show = |shape: &[usize]| pyp_arrays::show_shape(shape).replace(',', ", ").replace(" )", ")");
    let common = broadcast_shapes(&shapes).map_err(|_| {
        let mut pairs = (0..shapes.len()).flat_map(|j| (0..j).map(move |i| (i, j)));
        let (i, j) = pairs.find(|&(i, j)| broadcast_shapes(&[shapes[i], shapes[j]]).is_err()).unwrap_or_default();
        vm.new_value_error(format!(
            "shape mismatch: objects cannot be broadcast to a single shape.  Mismatch is between arg {i} with shape {} \
             and arg {j} with shape {}.",
            show(shapes[i]),
            show(shapes[j]),
        ))
    })?;
    match size.filter(|&size| *size != common).map(|size| [show(size), show(&common)]) {
        Some([size, common]) => Err(vm.new_value_error(format!(
            "Output size {size} is not compatible with broadcast dimensions of inputs {common}."
        ))),
        None => Ok(common),
    }
}

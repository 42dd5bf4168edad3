//! Upstream's sort counts a reference for each item that it moves, and follows two pointers for each comparison.
//!
//! Plain items that have a total order have only one stable order, so any stable sort will do.
//!
//! Upstream also refuses a `reverse` that is no integer. That is repaired here, where it costs other calls nothing.

use std::cmp::Ordering;
use std::sync::OnceLock;

use num_traits::ToPrimitive;
use pyp_stdlib_shims::patch::{self, Stock};
use rustpython_vm::builtins::{PyBoundMethod, PyList, PyListRef};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Context, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::plain::{self, Plain};

/// With fewer items and a key, there is less to gain than to lose if the keys are not plain.
const FEW: usize = 32;

static STOCK_SORT: OnceLock<Stock> = OnceLock::new();

pub(crate) fn install_in_types(ctx: &Context) {
    STOCK_SORT.get_or_init(|| Stock::method(ctx.types.list_type, "sort", ctx));
    patch::method(ctx, ctx.types.list_type, "sort", |stock, args, vm| {
        let quick = || {
            // While a key runs, the list must look empty and changes to it must be noticed.
            let request = Request::new(&args, vm).filter(|request| request.key.is_none())?;
            let mut items = request.items.downcast_ref::<PyList>()?.borrow_vec_mut();
            sort(&mut items, |item| item, request.reverse, vm)
        };
        quick().map_or_else(|| stock.call(with_bool_reverse(args, vm)?, vm), |()| Ok(vm.ctx.none()))
    });
}

pub(crate) fn install(vm: &VirtualMachine) -> PyResult<()> {
    patch::function(vm, &vm.builtins, "sorted", sorted)
}

fn sorted(stock: Stock, mut args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let Some(request) = Request::new(&args, vm) else { return stock.call(with_bool_reverse(args, vm)?, vm) };
    let mut items = match request.items.downcast_ref_if_exact::<PyList>(vm) {
        Some(list) => list.borrow_vec().to_vec(),
        None => vm.extract_elements_sized(request.items, &|| 0, Ok)?,
    };
    let is_sorted = if request.key.is_some() && items.len() < FEW {
        false
    } else if let Some(key) = request.key {
        let pairs = items.into_iter().map(|item| Ok((key.call((item.clone(),), vm)?, item)));
        let mut pairs = pairs.collect::<PyResult<Vec<_>>>()?;
        let is_sorted = sort(&mut pairs, |(key, _)| key, request.reverse, vm).is_some();
        let keys;
        (keys, items) = pairs.into_iter().unzip();
        if !is_sorted {
            args.kwargs.insert("key".into(), replay(keys, vm));
        }
        is_sorted
    } else {
        sort(&mut items, |item| item, request.reverse, vm).is_some()
    };
    let list: PyObjectRef = vm.ctx.new_list(items).into();
    if !is_sorted {
        args.args[0] = list.clone();
        STOCK_SORT.wait().call(args, vm)?;
    }
    Ok(list)
}

fn with_bool_reverse(mut args: FuncArgs, vm: &VirtualMachine) -> PyResult<FuncArgs> {
    if let Some(reverse) = args.kwargs.get("reverse") {
        let truth = reverse.try_to_bool(vm)?;
        args.kwargs.insert("reverse".into(), vm.new_pyobj(truth));
    }
    Ok(args)
}

/// A key function that gives these keys in turn, since the user's must not run twice.
fn replay(mut keys: Vec<PyObjectRef>, vm: &VirtualMachine) -> PyObjectRef {
    keys.reverse();
    let next = vm.new_function("key", |keys: PyListRef, _: PyObjectRef| keys.borrow_vec_mut().pop());
    vm.new_pyobj(PyBoundMethod::new(vm.ctx.new_list(keys).into(), next.into()))
}

/// The arguments of `sorted` or `list.sort`.
struct Request<'a> {
    items: &'a PyObject,
    key: Option<&'a PyObjectRef>,
    reverse: bool,
}

impl<'a> Request<'a> {
    fn new(args: &'a FuncArgs, vm: &VirtualMachine) -> Option<Self> {
        let [items] = &args.args[..] else { return None };
        let [key, reverse] = ["key", "reverse"].map(|name| args.kwargs.get(name));
        let is_usual = key.iter().chain(&reverse).count() == args.kwargs.len()
            && reverse.is_none_or(|reverse| reverse.class().is(vm.ctx.types.bool_type));
        let reverse = reverse.is_some_and(|reverse| reverse.is(&vm.ctx.true_value));
        is_usual.then(|| Self { items, key: key.filter(|key| !vm.is_none(key)), reverse })
    }
}

/// `None` if the items are as they were, since their keys are not all alike.
fn sort<T>(items: &mut Vec<T>, key: impl Fn(&T) -> &PyObject, reverse: bool, vm: &VirtualMachine) -> Option<()> {
    let direct = |order: Ordering| if reverse { order.reverse() } else { order };
    if items.is_sorted_by(|a, b| plain::order(key(a), key(b), vm).is_some_and(|order| direct(order).is_le())) {
        return Some(());
    }
    let first = key(items.first()?);
    if !items.iter().all(|item| is_like(key(item), first, true, vm)) {
        return None;
    }
    let is_number = matches!(Plain::of(first, vm)?, Plain::Int(_) | Plain::Float(_));
    let mut ranked: Vec<_> = items.drain(..).map(|item| (rank(key(&item), vm), item)).collect();
    if is_number {
        ranked.sort_by(|a, b| direct(a.0.cmp(&b.0)));
    } else {
        let break_tie = |a: &T, b: &T| plain::order(key(a), key(b), vm).expect("keys that are alike have an order");
        ranked.sort_by(|a, b| direct(a.0.cmp(&b.0).then_with(|| break_tie(&a.1, &b.1))));
    }
    items.extend(ranked.into_iter().map(|(_, item)| item));
    Some(())
}

/// Whether the two have one type, column by column for tuples, and `item` has a place in that type's order.
fn is_like(item: &PyObject, model: &PyObject, may_be_tuple: bool, vm: &VirtualMachine) -> bool {
    match Plain::of(item, vm).zip(Plain::of(model, vm)) {
        Some((Plain::Int(int), Plain::Int(_))) => int.to_i64().is_some(),
        Some((Plain::Float(float), Plain::Float(_))) => !float.is_nan(),
        Some((Plain::Str(_), Plain::Str(_)) | (Plain::Bytes(_), Plain::Bytes(_))) => true,
        Some((Plain::Tuple(items), Plain::Tuple(models))) if may_be_tuple && items.len() == models.len() => {
            items.iter().zip(models).all(|(item, model)| is_like(item, model, false, vm))
        }
        _ => false,
    }
}

/// A word that never contradicts the order of items that are alike. For numbers it is the whole order.
fn rank(item: &PyObject, vm: &VirtualMachine) -> u64 {
    const SIGN: u64 = 1 << 63;
    match Plain::of(item, vm) {
        Some(Plain::Int(int)) => int.to_i64().map_or(0, |int| int as u64 ^ SIGN),
        Some(Plain::Float(float)) if float < 0.0 => !float.to_bits(),
        // This also makes the two zeros equal.
        Some(Plain::Float(float)) => float.to_bits() | SIGN,
        Some(Plain::Str(bytes) | Plain::Bytes(bytes)) => {
            u64::from_be_bytes(std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)))
        }
        Some(Plain::Tuple([first, ..])) => rank(first, vm),
        _ => 0,
    }
}

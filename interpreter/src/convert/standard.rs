//! The conversions of Rust's own types.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, Hash};

use pyp_ufuncs::DType;
use rustpython_vm::builtins::{PyDict, PyFloat, PyStr};
use rustpython_vm::{AsObject, PyObjectRef};

use super::{FromPython, IntoPython, Python, Value};
use crate::{Error, Result};

/// Python's `bytes`. A plain `Vec<u8>` becomes a list of numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes(pub Vec<u8>);

macro_rules! into_python {
    ($($ty:ty => |$this:pat_param, $ctx:ident| $object:expr;)*) => {$(
        impl IntoPython for $ty {
            fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
                let ($this, $ctx) = (self, &py.vm.ctx);
                Ok(py.value($object))
            }
        }
    )*};
}

into_python! {
    () => |(), ctx| ctx.none();
    bool => |truth, ctx| ctx.new_bool(truth);
    f32 => |number, ctx| ctx.new_float(number.into());
    f64 => |number, ctx| ctx.new_float(number);
    char => |character, ctx| ctx.new_str(character.to_string());
    &str => |text, ctx| ctx.new_str(text);
    &String => |text, ctx| ctx.new_str(text.as_str());
    String => |text, ctx| ctx.new_str(text);
    Bytes => |Bytes(bytes), ctx| ctx.new_bytes(bytes);
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        into_python! { $ty => |number, ctx| ctx.new_int(number); }

        impl FromPython for $ty {
            fn from_python(value: &Value<'_>) -> Result<Self> {
                let int = value.py.check(value.object.try_index(value.py.vm))?;
                let overflow = |_| Error::exception("OverflowError", concat!("int does not fit in ", stringify!($ty)));
                int.as_bigint().try_into().map_err(overflow)
            }
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

impl FromPython for () {
    fn from_python(_: &Value<'_>) -> Result<Self> {
        Ok(())
    }
}

impl FromPython for bool {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        match pyp_numpy::as_scalar(&value.object) {
            Some(scalar) if scalar.dtype == DType::Bool => Ok(scalar.words[0] != 0),
            _ if value.object.class().is(value.py.vm.ctx.types.bool_type) => {
                Ok(value.object.is(&value.py.vm.ctx.true_value))
            }
            _ => Err(value.mismatch("bool")),
        }
    }
}

impl FromPython for f64 {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        match value.object.downcast_ref::<PyFloat>() {
            Some(float) => Ok(float.to_f64()),
            None => Ok(value.py.check(value.object.try_float(value.py.vm))?.to_f64()),
        }
    }
}

impl FromPython for f32 {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        f64::from_python(value).map(|wide| wide as f32)
    }
}

impl FromPython for String {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        let text = value.object.downcast_ref::<PyStr>().ok_or_else(|| value.mismatch("str"))?;
        text.to_str().map(Into::into).ok_or_else(|| Error::exception("ValueError", "this str has a lone surrogate"))
    }
}

impl FromPython for char {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        String::from_python(value)?.parse().map_err(|_| Error::exception("ValueError", "expected one character"))
    }
}

impl FromPython for Bytes {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        value.py.check(value.object.try_bytes_like(value.py.vm, <[u8]>::to_vec)).map(Self)
    }
}

impl<T: IntoPython> IntoPython for Option<T> {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        self.map_or_else(|| ().into_python(py), |value| value.into_python(py))
    }
}

impl<T: FromPython> FromPython for Option<T> {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        (!value.py.vm.is_none(&value.object)).then(|| value.extract()).transpose()
    }
}

/// An [`Error`] keeps its class. Any other error is a `RuntimeError`.
impl<T: IntoPython, E: Into<Box<dyn std::error::Error>>> IntoPython for std::result::Result<T, E> {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        match self.map_err(|error| error.into().downcast::<Error>()) {
            Ok(value) => value.into_python(py),
            Err(Ok(own)) => Err(*own),
            Err(Err(other)) => Err(Error::exception("RuntimeError", other.to_string())),
        }
    }
}

fn objects<T: IntoPython>(items: impl IntoIterator<Item = T>, py: Python<'_>) -> Result<Vec<PyObjectRef>> {
    items.into_iter().map(|item| Ok(item.into_python(py)?.object)).collect()
}

fn items<'py>(value: &Value<'py>) -> Result<Vec<Value<'py>>> {
    if value.object.downcastable::<PyStr>() {
        return Err(value.mismatch("a collection"));
    }
    value.py.check(value.py.vm.extract_elements_with(&value.object, |item| Ok(value.py.value(item))))
}

fn exactly<'py, const N: usize>(value: &Value<'py>) -> Result<[Value<'py>; N]> {
    let miscount = |all: Vec<_>| Error::exception("ValueError", format!("expected {N} items, not {}", all.len()));
    items(value)?.try_into().map_err(miscount)
}

fn collect<T: FromPython, C: FromIterator<T>>(value: &Value<'_>) -> Result<C> {
    items(value)?.iter().map(Value::extract).collect()
}

fn new_set<T: IntoPython>(items: impl IntoIterator<Item = T>, py: Python<'_>) -> Result<Value<'_>> {
    py.checked(py.vm.ctx.types.set_type.as_object().call((py.vm.ctx.new_list(objects(items, py)?),), py.vm))
}

fn new_dict<K: IntoPython, V: IntoPython>(pairs: impl Iterator<Item = (K, V)>, py: Python<'_>) -> Result<Value<'_>> {
    let dict = py.vm.ctx.new_dict();
    for (key, value) in pairs {
        py.check(dict.set_item(&*key.into_python(py)?.object, value.into_python(py)?.object, py.vm))?;
    }
    Ok(py.value(dict))
}

fn pairs<K: FromPython, V: FromPython, C: FromIterator<(K, V)>>(value: &Value<'_>) -> Result<C> {
    let dict = value.object.downcast_ref::<PyDict>().ok_or_else(|| value.mismatch("dict"))?;
    let pair =
        |(key, item): (PyObjectRef, PyObjectRef)| Ok((value.py.value(key).extract()?, value.py.value(item).extract()?));
    dict.items_vec().into_iter().map(pair).collect()
}

/// `[generics of both] type, [bounds for reading], how to make it, how to read it`.
macro_rules! collections {
    ($([$($item:ident),* $(; $hasher:ident)?] $ty:ty, [$($bounds:tt)*], $make:expr, $read:expr;)*) => {$(
        impl<$($item: IntoPython,)* $($hasher)?> IntoPython for $ty {
            fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
                $make(self.into_iter(), py)
            }
        }

        impl<$($item: FromPython,)* $($hasher: BuildHasher + Default)?> FromPython for $ty where $($bounds)* {
            fn from_python(value: &Value<'_>) -> Result<Self> {
                $read(value)
            }
        }
    )*};
}

fn new_list<T: IntoPython>(items: impl IntoIterator<Item = T>, py: Python<'_>) -> Result<Value<'_>> {
    Ok(py.value(py.vm.ctx.new_list(objects(items, py)?)))
}

collections! {
    [T] Vec<T>, [], new_list, collect::<T, _>;
    [T] BTreeSet<T>, [T: Ord], new_set, collect::<T, _>;
    [T; S] HashSet<T, S>, [T: Eq + Hash], new_set, collect::<T, _>;
    [K, V] BTreeMap<K, V>, [K: Ord], new_dict, pairs::<K, V, _>;
    [K, V; S] HashMap<K, V, S>, [K: Eq + Hash], new_dict, pairs::<K, V, _>;
}

impl<T: IntoPython, const N: usize> IntoPython for [T; N] {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        new_list(self, py)
    }
}

impl<T: FromPython, const N: usize> FromPython for [T; N] {
    fn from_python(value: &Value<'_>) -> Result<Self> {
        let all: Vec<T> = exactly::<N>(value)?.iter().map(Value::extract).collect::<Result<_>>()?;
        Ok(all.try_into().ok().expect("they were counted"))
    }
}

macro_rules! tuple {
    ($($name:ident: $ty:ident),+) => {
        impl<$($ty: IntoPython),+> IntoPython for ($($ty,)+) {
            fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
                let ($($name,)+) = self;
                Ok(py.value(py.vm.ctx.new_tuple(vec![$($name.into_python(py)?.object),+])))
            }
        }

        impl<$($ty: FromPython),+> FromPython for ($($ty,)+) {
            fn from_python(value: &Value<'_>) -> Result<Self> {
                let [$($name),+] = exactly(value)?;
                Ok(($($name.extract::<$ty>()?,)+))
            }
        }
    };
}

for_each_length!(tuple);

//! What a forecast knows of a value: just enough to tell how long loops are, and how dear their operations.

use std::rc::Rc;

use rustpython_vm::builtins::{PyFloat, PyInt, PyList, PyTuple};
use rustpython_vm::bytecode::BinaryOperator;
use rustpython_vm::{PyObject, PyObjectRef, VirtualMachine};

/// The most levels of lists and tuples that are looked into, and the longest tuple whose items are told apart.
const DEPTH: u32 = 3;
const SHORT: usize = 6;

/// A number's likely value, and a bound on its magnitude, which may be infinite.
#[derive(Clone, Copy, Default)]
pub struct Amount {
    pub likely: f64,
    pub most: f64,
}

#[derive(Clone)]
pub enum Value {
    /// Any use of it ends the forecast.
    Unknown,
    Int(Amount),
    /// The int that this local held when the iteration began, and whether something has been added to it.
    Counter(Amount, u32, bool),
    /// Whether a counter is below a limit, with the distance between them.
    Below(u32, Amount),
    Number,
    /// One of NumPy's scalars.
    Scalar,
    Tuple(Rc<[Value]>),
    /// A list, a range or an iterator: its length, and a typical item.
    Sequence(Amount, Rc<Value>),
    Array(Rc<[Amount]>),
    Object(PyObjectRef),
}

impl Amount {
    pub const UNKNOWN: Amount = Amount { likely: 0.0, most: f64::INFINITY };

    pub fn exact(value: f64) -> Amount {
        Amount { likely: value, most: value.abs() }
    }

    pub fn plus(self, other: Amount) -> Amount {
        Amount { likely: self.likely + other.likely, most: self.most + other.most }
    }

    pub fn minus(self, other: Amount) -> Amount {
        self.plus(Amount { likely: -other.likely, ..other })
    }

    /// A bound is at least 1 here, since nothing times infinity is no number.
    pub fn times(self, other: Amount) -> Amount {
        Amount { likely: self.likely * other.likely, most: self.most.max(1.0) * other.most.max(1.0) }
    }

    fn loose(self) -> Amount {
        Amount { most: f64::INFINITY, ..self }
    }

    fn or(self, other: Amount) -> Amount {
        Amount { likely: self.likely.min(other.likely), most: self.most.max(other.most) }
    }
}

impl Value {
    pub fn of(object: &PyObject, vm: &VirtualMachine) -> Value {
        Value::within(object, DEPTH, vm)
    }

    fn within(object: &PyObject, depth: u32, vm: &VirtualMachine) -> Value {
        let inner = |item: &PyObjectRef| depth.checked_sub(1).map_or(Value::Unknown, |it| Value::within(item, it, vm));
        let sequence = |items: &[PyObjectRef]| {
            let item = items.get(items.len() / 2).map_or(Value::Unknown, inner);
            Value::Sequence(Amount::exact(items.len() as f64), Rc::new(item.loose()))
        };
        if let Some(int) = object.downcast_ref_if_exact::<PyInt>(vm) {
            i64::try_from(int.as_bigint()).map_or(Value::Unknown, |int| Value::Int(Amount::exact(int as f64)))
        } else if object.downcast_ref_if_exact::<PyFloat>(vm).is_some() {
            Value::Number
        } else if let Some(list) = object.downcast_ref_if_exact::<PyList>(vm) {
            sequence(&list.borrow_vec())
        } else if let Some(tuple) = object.downcast_ref_if_exact::<PyTuple>(vm).map(|tuple| tuple.as_slice()) {
            if tuple.len() <= SHORT { Value::Tuple(tuple.iter().map(inner).collect()) } else { sequence(tuple) }
        } else if let Some(array) = pyp_numpy::as_array(object) {
            Value::Array(array.shape.iter().map(|&length| Amount::exact(length as f64)).collect())
        } else if pyp_numpy::as_scalar(object).is_some() {
            Value::Scalar
        } else {
            Value::Object(object.to_owned())
        }
    }

    /// The same, with no bound on any number or length.
    pub fn loose(&self) -> Value {
        match self {
            Value::Int(amount) | Value::Counter(amount, ..) => Value::Int(amount.loose()),
            Value::Below(..) => Value::Number,
            Value::Tuple(items) => Value::Tuple(items.iter().map(Value::loose).collect()),
            Value::Sequence(length, item) => Value::Sequence(length.loose(), Rc::new(item.loose())),
            Value::Array(shape) => Value::Array(shape.iter().map(|length| length.loose()).collect()),
            Value::Object(_) => Value::Unknown,
            other => other.clone(),
        }
    }

    /// What a variable holds where two paths meet.
    pub fn or(&self, other: &Value) -> Value {
        use Value::*;
        match (self, other) {
            (Counter(a, local, grew), Counter(b, same, too)) if local == same => {
                Counter(a.or(*b), *local, *grew && *too)
            }
            _ if let Some((a, b)) = self.int().zip(other.int()) => Int(a.or(b)),
            _ if self.is_number() && other.is_number() => self.with(other),
            (Tuple(a), Tuple(b)) if Rc::ptr_eq(a, b) => self.clone(),
            (Array(a), Array(b)) if a.len() == b.len() => Array(a.iter().zip(&**b).map(|(a, b)| a.or(*b)).collect()),
            (Sequence(a, item), Sequence(b, other)) => Sequence(a.or(*b), Rc::new(item.or(other))),
            (Object(a), Object(b)) if std::ptr::eq(&raw const **a, &raw const **b) => self.clone(),
            _ => Unknown,
        }
    }

    pub fn int(&self) -> Option<Amount> {
        match *self {
            Value::Int(amount) | Value::Counter(amount, ..) => Some(amount),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        self.int().is_some() || matches!(self, Value::Below(..) | Value::Number | Value::Scalar)
    }

    /// The result of arithmetic on two numbers.
    pub fn with(&self, other: &Value) -> Value {
        if matches!(self, Value::Scalar) || matches!(other, Value::Scalar) { Value::Scalar } else { Value::Number }
    }

    /// Its length and a typical item.
    pub fn items(&self) -> Option<(Amount, Value)> {
        match self {
            Value::Sequence(length, item) => Some((*length, Value::clone(item))),
            Value::Tuple(items) => Some((Amount::exact(items.len() as f64), items.first()?.loose())),
            Value::Array(shape) => Some((*shape.first()?, self.item(&Value::Number)?)),
            _ => None,
        }
    }

    pub fn item(&self, key: &Value) -> Option<Value> {
        let keys = if let Value::Tuple(keys) = key { keys } else { std::slice::from_ref(key) };
        keys.iter().all(Value::is_number).then_some(())?;
        match (self, key) {
            (Value::Array(shape), _) if shape.len() == keys.len() => Some(Value::Scalar),
            (Value::Array(shape), _) => Some(Value::Array(shape.get(keys.len()..)?.into())),
            (Value::Tuple(items), Value::Int(index)) if index.likely == index.most => {
                items.get(index.likely as usize).cloned()
            }
            _ => Some(self.items()?.1),
        }
    }

    pub fn binary(&self, op: BinaryOperator, other: &Value) -> Option<Value> {
        use BinaryOperator::*;
        if let (Value::Sequence(length, item), Multiply, Some(times)) = (self, op, other.int()) {
            return Some(Value::Sequence(length.times(times), Rc::clone(item)));
        }
        let Some((a, b)) = self.int().zip(other.int()) else {
            return (self.is_number() && other.is_number()).then(|| self.with(other));
        };
        Some(match (op, self) {
            (Add | InplaceAdd, &Value::Counter(_, local, _)) if b.likely >= 1.0 && b.likely == b.most => {
                Value::Counter(a.plus(b), local, true)
            }
            (Add | InplaceAdd, _) => Value::Int(a.plus(b)),
            (Subtract | InplaceSubtract, _) => Value::Int(a.minus(b)),
            (Multiply | InplaceMultiply, _) => Value::Int(a.times(b)),
            (FloorDivide | InplaceFloorDivide, _) => Value::Int(Amount { likely: a.likely / b.likely.max(1.0), ..a }),
            (Remainder | InplaceRemainder, _) => Value::Int(Amount { likely: a.likely.min(b.likely / 2.0), ..b }),
            (TrueDivide | InplaceTrueDivide, _) => Value::Number,
            _ => Value::Int(Amount::UNKNOWN),
        })
    }

    pub fn range(args: &[Value]) -> Option<Value> {
        let int = |value: &Value| value.int().or(value.is_number().then_some(Amount::UNKNOWN));
        let (start, stop, step) = match args {
            [stop] => (Amount::default(), int(stop)?, 1.0),
            [start, stop] => (int(start)?, int(stop)?, 1.0),
            [start, stop, step] => (int(start)?, int(stop)?, int(step).filter(|it| it.likely.abs() >= 1.0)?.likely),
            _ => return None,
        };
        let span = stop.minus(start);
        let item = Amount { likely: start.likely.midpoint(stop.likely), most: start.most.max(stop.most) };
        Some(Value::Sequence(Amount { likely: (span.likely / step).max(0.0), ..span }, Rc::new(Value::Int(item))))
    }
}

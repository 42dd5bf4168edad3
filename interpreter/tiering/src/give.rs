//! Gives compiled code's values to the VM as objects, and writes twins back.

use malachite_bigint::BigInt;
use num_complex::Complex64;
use pyp_analyzer::ir::table::CHANGES;
use pyp_analyzer::ir::{Class, Value};
use pyp_backends::{Seq, nan};
use pyp_lifter::{BigOp, Builtin, SeqKind, Tag, Type, Val};
use pyp_numpy::new_scalar;
use pyp_ufuncs::{DType, Element, Kind, Scalar};
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::{PyByteArray, PyFloat, PyInt, PyList, PySlice};
use rustpython_vm::common::wtf8::{CodePoint, Wtf8Buf};
use rustpython_vm::{AsObject, PyObjectRef, PyPayload};

use crate::originals::{Originals, wanting_originals};
use crate::session::{Session, Twin, attach, origin, seq};
use crate::take::Words;

/// Makes the virtual object with this number.
pub type Virtuals<'a, 'b> = &'a mut dyn FnMut(&mut Session<'b>, usize) -> PyObjectRef;

impl<'b> Session<'b> {
    /// The object for a value that holds no virtual one. `None` if it is unbound.
    pub fn give(&mut self, val: &Val, words: &[u64]) -> Option<PyObjectRef> {
        self.give_with(val, words, &mut |_, _| unreachable!("only a frame state holds virtual objects"))
    }

    pub fn give_with(&mut self, val: &Val, words: &[u64], virtuals: Virtuals<'_, 'b>) -> Option<PyObjectRef> {
        let (vm, word) = (self.vm, |value: Value| words[value.as_u32() as usize]);
        // A boolean is the low byte of its word.
        let (int, float, truth) =
            (|value| word(value).cast_signed(), |value| f64::from_bits(word(value)), |value| word(value) & 1 == 1);
        let scalar = |dtype, element| match element {
            Element::Real(value) if dtype == DType::Bool => Scalar::bool(truth(value)),
            Element::Real(value) => Scalar { dtype, words: [word(value), 0] },
            Element::Complex(real, imaginary) => Scalar { dtype, words: [word(real), word(imaginary)] },
        };
        Some(match *val {
            Val::Unbound => return None,
            Val::None => vm.ctx.none(),
            Val::Bool(value) => vm.ctx.new_bool(truth(value)).into(),
            Val::Int(value) => vm.ctx.new_int(int(value)).into(),
            Val::Word(value) => vm.ctx.new_int(word(value)).into(),
            Val::Huge(value) => {
                let long = seq(word(value));
                if origin(long).is_none() {
                    attach(long, vm.ctx.new_bigint(long.long().expect("it has a value")).into());
                }
                return origin(long).map(ToOwned::to_owned);
            }
            Val::Number { is_int, value } if truth(is_int) => vm.ctx.new_int(float(value) as i64).into(),
            Val::Float(value) | Val::Number { value, .. } => self.float(float(value)),
            Val::Complex(real, imaginary) => {
                let [real, imaginary] = [real, imaginary].map(float).map(nan::anonymous);
                vm.ctx.new_complex(Complex64::new(real, imaginary)).into()
            }
            Val::Char(code) => match u8::try_from(word(code)) {
                Ok(code) => vm.ctx.latin1_char(code).into(),
                Err(_) => vm.ctx.new_str(text([word(code)].into_iter())).into(),
            },
            Val::Range([start, stop, step]) => self.range([start, stop, step].map(int)),
            Val::Seq(kind, class, value) => self.sequence(kind, class, seq(word(value))),
            Val::Table(table) => self.sequence(SeqKind::Table(table.kind), table.class, seq(word(table.seq))),
            Val::Scalar(dtype, element) => self.give_scalar(scalar(dtype, element)),
            Val::Blend(blend, tag, element) => match (word(tag), element) {
                (tag, _) if tag == Tag::Numpy as u64 => self.give_scalar(scalar(blend.dtype, element)),
                (_, Element::Real(value)) if blend.dtype.is_integer() => vm.ctx.new_int(int(value)).into(),
                (tag, _) if tag == Tag::Int as u64 => vm.ctx.new_int(float(element.real()) as i64).into(),
                (tag, Element::Complex(x, y)) if tag == Tag::Complex as u64 => {
                    return self.give(&Val::Complex(x, y), words);
                }
                _ => self.float(float(element.real())),
            },
            Val::Array(ref view) => self.give_array(view, &word),
            Val::Vector(dtype, ref items) => {
                self.give_vector(&items.iter().map(|&item| scalar(dtype, item)).collect::<Vec<_>>())
            }
            Val::Object(value, _) => {
                return origin(seq(word(value))).map(ToOwned::to_owned).or_else(|| self.give_record(seq(word(value))));
            }
            Val::Entry(path) => return self.found.get(path).map(ToOwned::to_owned),
            Val::Union(tag, ref all) => return self.give_with(&all[word(tag) as usize], words, virtuals),
            Val::Tuple(ref items) => {
                vm.ctx.new_tuple(items.iter().filter_map(|item| self.give_with(item, words, virtuals)).collect()).into()
            }
            Val::Big(..) => vm.ctx.new_bigint(&big(val, words)).into(),
            Val::Slice(ref parts) => {
                let [start, stop, step] = parts.each_ref().map(|part| self.give_with(part, words, virtuals));
                PySlice { start, stop: stop?, step }.into_ref(&vm.ctx).into()
            }
            Val::Virtual(id) => virtuals(self, id),
        })
    }

    pub fn range(&self, [start, stop, step]: [i64; 3]) -> PyObjectRef {
        self.vm.ctx.types.range_type.as_object().call((start, stop, step), self.vm).expect("the step is not zero")
    }

    fn float(&mut self, value: f64) -> PyObjectRef {
        let vm = self.vm;
        if !value.is_nan() {
            return vm.ctx.new_float(value).into();
        }
        self.nan(value, None, || vm.ctx.new_float(nan::ordinary(value)).into())
    }

    fn give_scalar(&mut self, mut scalar: Scalar) -> PyObjectRef {
        // Its parts may have been Python's floats, whose identities mean nothing outside compiled code.
        if scalar.dtype.kind() == Kind::Complex {
            scalar.words = scalar.words.map(|part| nan::anonymous(f64::from_bits(part)).to_bits());
        }
        let (vm, dtype, value) = (self.vm, scalar.dtype, f64::from_bits(scalar.words[0]));
        if dtype.kind() != Kind::Float || !value.is_nan() {
            return new_scalar(scalar, vm);
        }
        self.nan(value, Some(dtype), || new_scalar(Scalar { dtype, ..Scalar::float64(nan::ordinary(value)) }, vm))
    }

    fn nan(&mut self, value: f64, dtype: Option<DType>, new: impl FnOnce() -> PyObjectRef) -> PyObjectRef {
        if !nan::has_identity(value) {
            return new();
        }
        let object = self.nans.entry((value.to_bits(), dtype)).or_insert_with(new).clone();
        self.nan_bits.insert(object.get_id(), value.to_bits());
        object
    }

    /// A new list stays empty until it is written back, so that one that holds itself is no trouble.
    fn sequence(&mut self, kind: SeqKind, class: Class, seq: &mut Seq) -> PyObjectRef {
        let (vm, class) = (self.vm, self.classes.root(class));
        let object = origin(seq).map(ToOwned::to_owned).unwrap_or_else(|| {
            let object: PyObjectRef = match kind {
                SeqKind::List => vm.ctx.new_list(Vec::new()).into(),
                SeqKind::Tuple => {
                    vm.ctx.new_tuple((0..seq.len()).map(|index| self.element(seq, class, index)).collect()).into()
                }
                SeqKind::Str if self.classes.text_is_ascii() => {
                    vm.ctx.new_str(String::from_utf8_lossy(seq.column(0)).into_owned()).into()
                }
                SeqKind::Str => vm.ctx.new_str(text((0..seq.len()).map(|index| seq.get(0, index)))).into(),
                SeqKind::Bytes => vm.ctx.new_bytes(seq.column(0).to_vec()).into(),
                SeqKind::ByteArray => vm.ctx.new_bytearray(Vec::new()).into(),
                SeqKind::Table(kind) => self.new_table(seq, kind, class).expect("its keys can be hashed"),
                SeqKind::Array(code) => {
                    let class = self.world.builtin(Builtin::Array).expect("an array has been seen");
                    class.call((char::from(code).to_string(),), vm).expect("a valid type code")
                }
            };
            attach(seq, object.clone());
            if kind.is_mutable() {
                self.twins.insert(object.get_id(), Twin { empty: true, ..Twin::new(seq, kind, class) });
            }
            object
        });
        if kind.is_mutable() {
            self.exposed.push(object.get_id());
        }
        object
    }

    fn element(&mut self, seq: &Seq, class: Class, index: usize) -> PyObjectRef {
        let row: Words = (0..seq.layout().columns().len()).map(|column| seq.get(column, index)).collect();
        self.give(&self.info(class).element, &row).expect("an element is bound")
    }

    /// Brings every twin that the VM can reach up to date.
    pub fn write_back_all(&mut self) {
        self.write_back_records();
        if !self.twins.is_empty() {
            self.write_back_twins();
        }
        self.end_records();
    }

    /// These may hold new records, which may hold other twins.
    fn write_back_twins(&mut self) {
        // A table that cannot have changed needs nothing, and leads to nothing that the VM cannot reach by itself.
        self.twins
            .retain(|_, it| it.empty || !matches!(it.kind, SeqKind::Table(_)) || self.classes.get(it.class).written);
        let wanted = self.twins.values().any(|&twin| wanting_originals(twin, self).is_some());
        let originals = if wanted { Originals::of(self) } else { Originals::default() };
        let live = self.reachable_twins();
        self.exposed.extend(live);
        while let Some(address) = self.exposed.pop() {
            if let Some(twin) = self.twins.remove(&address) {
                let short = wanting_originals(twin, self);
                self.write_back(twin);
                if let Some(list) = short {
                    originals.restore(&mut list.borrow_vec_mut(), self.vm);
                }
            }
            self.write_back_records();
        }
    }

    /// The twins that something holds besides the session, and besides other twins that nothing holds.
    fn reachable_twins(&mut self) -> Vec<usize> {
        let twins = &mut self.twins;
        self.released.retain(|object| !twins.contains_key(&object.get_id()));
        let mut ours: FxHashMap<usize, usize> = FxHashMap::default();
        self.found
            .objects()
            .filter(|object| twins.contains_key(&object.get_id()))
            .for_each(|object| *ours.entry(object.get_id()).or_default() += 1);
        let is_held = |twin: &Twin| {
            origin(seq(twin.seq)).is_some_and(|it| it.strong_count() > 1 + ours.get(&it.get_id()).unwrap_or(&0))
        };
        let holds_sequences = |twin: &Twin| {
            twin.kind == SeqKind::List && self.classes.get(twin.class).element.any(&|it| matches!(it, Type::Seq(..)))
        };
        let mut dead: Vec<_> = twins.values().filter(|twin| holds_sequences(twin) && !is_held(twin)).copied().collect();
        while let Some(twin) = dead.pop() {
            let list = origin(seq(twin.seq)).and_then(|it| it.downcast_ref::<PyList>()).expect("a list");
            // A live twin may yet turn out to hold it, and it is then written afresh.
            twins.insert(list.get_id(), Twin { empty: true, ..twin });
            for item in std::mem::take(&mut *list.borrow_vec_mut()) {
                match twins.get(&item.get_id()) {
                    Some(inner) => {
                        drop(item);
                        dead.extend(Some(*inner).filter(|inner| holds_sequences(inner) && !is_held(inner)));
                    }
                    None => self.released.push(item),
                }
            }
        }
        twins.iter().filter(|(_, twin)| is_held(twin)).map(|(&address, _)| address).collect()
    }

    /// Brings one container up to date, if it is a twin. Those inside it may still be stale.
    pub fn refresh(&mut self, address: usize) {
        if let Some(twin) = self.twins.get_mut(&address) {
            let stale = *twin;
            twin.empty = false;
            if let SeqKind::Table(_) = twin.kind {
                twin.changes = seq(twin.seq).header(CHANGES);
            }
            self.write_back(stale);
        }
    }

    fn write_back(&mut self, twin: Twin) {
        let (seq, vm) = (&*seq(twin.seq), self.vm);
        if !twin.kind.is_mutable() || !twin.empty && !self.classes.get(twin.class).written {
            return;
        }
        let object = origin(seq).expect("a twin has its container");
        if let SeqKind::Table(_) = twin.kind {
            self.write_table(object, twin).expect("its keys can be hashed");
        } else if let Some(list) = object.downcast_ref::<PyList>() {
            self.write_items(&mut list.borrow_vec_mut(), seq, twin.class);
        } else if twin.empty || !seq.is_borrowed() {
            let bytes = seq.column(0).to_vec();
            if let Some(bytearray) = object.downcast_ref::<PyByteArray>() {
                *bytearray.borrow_buf_mut() = bytes;
            } else {
                let everything = PySlice { start: None, stop: vm.ctx.none(), step: None }.into_ref(&vm.ctx);
                let written = object
                    .del_item(everything.as_object(), vm)
                    .and_then(|()| vm.call_method(object, "frombytes", (vm.ctx.new_bytes(bytes),)));
                written.expect("a buffer that may be resized has no views");
            }
        }
    }

    /// Numbers that have not changed keep their objects, and one that only this list holds is changed in place.
    fn write_items(&mut self, items: &mut Vec<PyObjectRef>, seq: &Seq, class: Class) {
        let vm = self.vm;
        self.released.extend(items.drain(seq.len().min(items.len())..).filter(|item| item.is_gc_tracked()));
        let kept = items.len();
        items.reserve_exact(seq.len() - kept);
        match self.info(class).element {
            Val::Float(_) => {
                for (item, &bits) in items.iter_mut().zip(seq.words()) {
                    let value = f64::from_bits(bits);
                    let same =
                        item.downcast_ref_if_exact::<PyFloat>(vm).is_some_and(|old| old.to_f64().to_bits() == bits);
                    if value.is_nan() || !same && !pyp_layout::reuse_float(item, value, vm) {
                        *item = self.float(value);
                    }
                }
                items.extend(seq.words()[kept..].iter().map(|&bits| self.float(f64::from_bits(bits))));
            }
            Val::Int(_) => {
                for (item, value) in items.iter_mut().zip(seq.words().iter().map(|word| word.cast_signed())) {
                    let same = item
                        .downcast_ref_if_exact::<PyInt>(vm)
                        .is_some_and(|old| i64::try_from(old.as_bigint()) == Ok(value));
                    if !same && !pyp_layout::reuse_int(item, value, vm) {
                        *item = vm.ctx.new_int(value).into();
                    }
                }
                items.extend(seq.words()[kept..].iter().map(|word| vm.ctx.new_int(word.cast_signed()).into()));
            }
            _ => {
                for (index, item) in items.iter_mut().enumerate() {
                    let old = std::mem::replace(item, self.element(seq, class, index));
                    if old.strong_count() == 1 && crate::fragile::is_fragile_at_all(&old) {
                        self.released.push(old);
                    }
                }
                items.extend((kept..seq.len()).map(|index| self.element(seq, class, index)));
            }
        }
    }
}

pub fn text(codes: impl Iterator<Item = u64>) -> Wtf8Buf {
    let mut text = Wtf8Buf::with_capacity(codes.size_hint().0 + 4);
    for code in codes {
        match char::from_u32(code as u32) {
            Some(character) => text.push_char(character),
            None => text.extend(CodePoint::from_u32(code as u32)),
        }
    }
    text
}

fn big(val: &Val, words: &[u64]) -> BigInt {
    let word = |value: &Value| words[value.as_u32() as usize];
    let Val::Big(op, operands) = val else {
        return match val {
            Val::Int(value) => word(value).cast_signed().into(),
            Val::Word(value) => word(value).into(),
            Val::Bool(value) => (word(value) & 1).into(),
            _ => unreachable!("{val:?} is no int"),
        };
    };
    let [a, b] = operands.each_ref().map(|operand| big(operand, words));
    match op {
        BigOp::Add => a + b,
        BigOp::Sub => a - b,
        BigOp::Mul => a * b,
        BigOp::Shl => a << u32::try_from(b).expect("the count was guarded"),
        BigOp::And => a & b,
        BigOp::Or => a | b,
        BigOp::Xor => a ^ b,
    }
}

//! Takes the VM's objects into compiled code, as the words of the type that was expected.

use pyp_analyzer::ir::long::MOST_BITS;
use pyp_analyzer::ir::{Class, Storage};
use pyp_backends::{Heap, Layout, Seq, nan};
use pyp_lifter::{Blend, ENDED, EXACT, LONGEST_TUPLE, SeqKind, Tag, Type};
use pyp_ufuncs::{DType, Kind};
use rustpython_vm::builtins::{PyComplex, PyFloat, PyInt, PyList, PyRange, PyStr, PyTuple};
use rustpython_vm::protocol::{BufferFlags, PyBuffer};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};
use smallvec::SmallVec;

use crate::fragile::is_fragile_itself;
use crate::session::{Session, Twin, attach};
use crate::world::short_tuple;

pub type Words = SmallVec<[u64; 16]>;

/// Sequences whose class holds itself are followed this far.
const DEEPEST: u32 = 200;
/// What a handle is taken to keep alive, and each item of a container that only it holds.
const OBJECT_BYTES: usize = 128;
const ITEM_BYTES: usize = 32;

/// Whether compiled code may come to hold the last reference to what is taken.
#[derive(Clone, Copy, PartialEq)]
pub enum Hold {
    /// It stays where it is.
    Shared,
    /// It is in a container that may die.
    Borrowed,
    /// It may be displaced, or has been.
    Last,
}

pub struct Taker<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub heap: &'a mut Heap,
    pub depth: u32,
}

impl Taker<'_, '_> {
    /// Appends the words. `None` if the object does not fit the type, when what was appended means nothing.
    pub fn take(&mut self, object: Option<&PyObject>, ty: &Type, hold: Hold, words: &mut Words) -> Option<()> {
        let vm = self.session.vm;
        if let Type::Union(all) = ty {
            return self.take_one_of(object, all, hold, words);
        }
        let Some(object) = object else { return (*ty == Type::Unbound).then_some(()) };
        let int = || object.downcast_ref_if_exact::<PyInt>(vm).map(|int| int.as_bigint());
        match ty {
            Type::None => return vm.is_none(object).then_some(()),
            Type::Bool => {
                words.push(object.class().is(vm.ctx.types.bool_type).then(|| object.is(&vm.ctx.true_value).into())?)
            }
            Type::Int => words.push(i64::try_from(int()?).ok()?.cast_unsigned()),
            Type::Word => words.push(u64::try_from(int()?).ok()?),
            Type::Huge => {
                let int = int().filter(|int| int.bits() <= MOST_BITS)?;
                let long = pyp_backends::new_long(self.heap, int.clone());
                attach(long, object.to_owned());
                words.push(long.word())
            }
            Type::Float => words.push(self.float(object)?),
            Type::Number => match int() {
                Some(int) => words.extend([
                    1,
                    (i64::try_from(int).ok().filter(|it| it.unsigned_abs() <= EXACT as u64)? as f64).to_bits(),
                ]),
                None => words.extend([0, self.float(object)?]),
            },
            Type::Complex => {
                // One with a NaN in it has an identity that two floats cannot keep.
                let complex =
                    Some(object.downcast_ref_if_exact::<PyComplex>(vm)?.to_complex()).filter(|it| !it.is_nan())?;
                words.extend([complex.re.to_bits(), complex.im.to_bits()]);
            }
            Type::Char => {
                let text = object.downcast_ref_if_exact::<PyStr>(vm).filter(|text| text.char_len() == 1)?;
                words.push(text.as_wtf8().code_points().next()?.to_u32().into());
            }
            Type::Range => words.extend(range_words(object, vm)?.map(i64::cast_unsigned)),
            Type::Tuple(parts) => {
                let items = short_tuple(object, vm).filter(|items| items.len() == parts.len())?;
                return items.iter().zip(parts).try_for_each(|(item, part)| self.take(Some(item), part, hold, words));
            }
            Type::Seq(SeqKind::Table(kind), class) => {
                words.push(self.table(object, *kind, self.session.classes.root(*class))?)
            }
            Type::Seq(kind, class) => words.push(self.sequence(object, *kind, self.session.classes.root(*class))?),
            Type::Array(ty) => return self.array(object, ty, words),
            Type::Scalar(dtype) => self.scalar(object, *dtype, words)?,
            Type::Blend(blend) => self.blend(object, *blend, words)?,
            Type::Object(_) | Type::Any => words.push(self.handle(object, hold)?),
            Type::Never | Type::Unbound | Type::Entry(_) | Type::Keyed(..) | Type::Union(_) => return None,
        }
        Some(())
    }

    /// A handle is the last resort.
    fn take_one_of(&mut self, object: Option<&PyObject>, all: &[Type], hold: Hold, words: &mut Words) -> Option<()> {
        let (start, is_handle) = (words.len(), |index: &usize| matches!(all[*index], Type::Object(_) | Type::Any));
        (0..all.len()).filter(|index| !is_handle(index)).chain((0..all.len()).filter(is_handle)).find_map(|index| {
            words.truncate(start);
            words.push(index as u64);
            all[..index].iter().for_each(|other| pad(other, words));
            self.take(object, &all[index], hold, words)?;
            all[index + 1..].iter().for_each(|other| pad(other, words));
            Some(())
        })
    }

    #[inline]
    fn float(&mut self, object: &PyObject) -> Option<u64> {
        let value = object.downcast_ref_if_exact::<PyFloat>(self.session.vm)?.to_f64();
        Some(if value.is_nan() { self.identified(value, object, None) } else { value.to_bits() })
    }

    fn identified(&mut self, nan: f64, object: &PyObject, dtype: Option<DType>) -> u64 {
        let bits = *self.session.nan_bits.entry(object.get_id()).or_insert_with(|| nan::fresh(nan).to_bits());
        self.session.nans.entry((bits, dtype)).or_insert_with(|| object.to_owned());
        bits
    }

    fn scalar(&mut self, object: &PyObject, dtype: DType, words: &mut Words) -> Option<()> {
        let [first, second] = pyp_numpy::as_scalar(object).filter(|scalar| scalar.dtype == dtype)?.words;
        match (dtype.kind(), f64::from_bits(first)) {
            (Kind::Float, nan) if nan.is_nan() => words.push(self.identified(nan, object, Some(dtype))),
            (Kind::Complex, _) => words.extend([first, second]),
            _ => words.push(first),
        }
        Some(())
    }

    fn blend(&mut self, object: &PyObject, blend: Blend, words: &mut Words) -> Option<()> {
        let mut own = Words::new();
        let tag = blend.tags().find(|tag| {
            let ty = match tag {
                Tag::Numpy => Type::Scalar(blend.dtype),
                Tag::Int => Type::Int,
                Tag::Float => Type::Float,
                Tag::Complex => Type::Complex,
            };
            self.take(Some(object), &ty, Hold::Shared, &mut own).is_some()
        })?;
        if tag == Tag::Int && blend.dtype.is_inexact() {
            own[0] = (Some(own[0].cast_signed()).filter(|int| int.unsigned_abs() <= EXACT as u64)? as f64).to_bits();
        }
        own.resize(1 + usize::from(blend.dtype.kind() == Kind::Complex), 0);
        words.push(tag as u64);
        words.extend(own);
        Some(())
    }

    fn handle(&mut self, object: &PyObject, hold: Hold) -> Option<u64> {
        if hold == Hold::Borrowed && is_fragile_itself(object) || hold == Hold::Last && self.session.is_fragile(object)
        {
            return None;
        }
        if let Some(record) = self.record(object) {
            return Some(record);
        }
        let handle = self.heap.allocate(Layout::HANDLE, 0);
        handle.set_kind(object.class().as_object().as_raw().cast());
        attach(handle, object.to_owned());
        self.heap
            .charge(OBJECT_BYTES + if object.strong_count() <= 2 { bytes_within(object, self.session.vm) } else { 0 });
        Some(handle.word())
    }

    fn sequence(&mut self, object: &PyObject, kind: SeqKind, class: Class) -> Option<u64> {
        if self.session.world.kind(object, self.session.vm)? != kind {
            return None;
        }
        let layout = self.session.info(class).layout;
        if let Some(text) = object.downcast_ref::<PyStr>().filter(|_| self.session.classes.text_is_ascii()) {
            let borrow = || {
                let seq = self.heap.allocate(layout, 0);
                // SAFETY: a string is never changed while the sequence holds a reference to it, and compiled code writes no string.
                unsafe { seq.borrow(text.as_bytes().as_ptr().cast_mut(), text.as_bytes().len()) };
                attach(seq, object.to_owned());
                self.heap.charge(seq.len());
                seq.word()
            };
            return text.isascii().then(|| self.session.recent_texts.get_or_take(object, borrow));
        }
        match self.session.twins.get(&object.get_id()) {
            Some(twin) if twin.class == class => return Some(twin.seq),
            Some(_) if kind.is_mutable() => return None,
            _ => {}
        }
        let seq = self.heap.allocate(layout, 0);
        attach(seq, object.to_owned());
        let twin = Twin::new(seq, kind, class);
        self.session.twins.insert(object.get_id(), twin);
        if self.fill(object, twin).is_none() {
            // Compiled code will not run with it. What refers to it already must not be written back from it.
            self.session.twins.remove(&object.get_id());
            return None;
        }
        Some(twin.seq)
    }

    /// Makes the sequence hold what its twin holds.
    pub fn fill(&mut self, object: &PyObject, twin: Twin) -> Option<()> {
        let (seq, vm) = (crate::session::seq(twin.seq), self.session.vm);
        let before = seq.bytes_held();
        seq.clear();
        if let Some(list) = object.downcast_ref::<PyList>() {
            self.items(&list.borrow_vec(), twin)?;
            if self.session.poison && list.borrow_vec().iter().all(|item| !item.is_gc_tracked()) {
                list.borrow_vec_mut().clear();
                self.session.twins.insert(object.get_id(), Twin { empty: true, ..twin });
            }
        } else if let Some(tuple) = object.downcast_ref::<PyTuple>() {
            self.items(tuple.as_slice(), twin)?;
        } else if let Some(text) = object.downcast_ref::<PyStr>() {
            seq.extend_codes(text.as_wtf8().code_points().map(|code| code.to_u32()), text.char_len());
        } else {
            let may_be_resized = self.session.classes.get(twin.class).resized && twin.kind.is_mutable();
            if may_be_resized && is_exported(object, vm) {
                return None;
            }
            lend(object, seq, vm)?;
            // Writing it back may then move the VM's memory, while compiled code holds the address of its own.
            if may_be_resized {
                seq.own();
            }
        }
        self.heap.charge(seq.bytes_held().saturating_sub(before));
        Some(())
    }

    fn items(&mut self, items: &[PyObjectRef], twin: Twin) -> Option<()> {
        let (seq, class, vm) = (crate::session::seq(twin.seq), self.session.classes.get(twin.class), self.session.vm);
        let int = |item: &PyObjectRef| i64::try_from(item.downcast_ref_if_exact::<PyInt>(vm)?.as_bigint()).ok();
        match class.element {
            Type::Float => return seq.extend_words(items.iter().map(|item| self.float(item))),
            Type::Int => return seq.extend_words(items.iter().map(|item| int(item).map(i64::cast_unsigned))),
            Type::Tuple(ref parts) if parts.iter().all(|part| matches!(part, Type::Float | Type::Int)) => {
                let mut row = [0; LONGEST_TUPLE];
                seq.reserve(items.len());
                return items.iter().try_for_each(|item| {
                    let item = short_tuple(item, vm).filter(|item| item.len() == parts.len())?;
                    for ((word, number), part) in row.iter_mut().zip(item).zip(parts) {
                        *word = if let Type::Int = part { int(number)?.cast_unsigned() } else { self.float(number)? };
                    }
                    seq.push(&row[..parts.len()]);
                    Some(())
                });
            }
            _ => {}
        }
        let (hold, mut row) = (if class.written || class.resized { Hold::Last } else { Hold::Borrowed }, Words::new());
        seq.reserve(items.len());
        self.deeper(|this| {
            items.iter().try_for_each(|item| {
                row.clear();
                this.take(Some(item), &class.element, hold, &mut row).map(|()| seq.push(&row))
            })
        })
    }

    /// Takes what is inside a container, unless too many are around that.
    pub fn deeper(&mut self, take: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        self.depth += 1;
        let taken = if self.depth > DEEPEST { None } else { take(self) };
        self.depth -= 1;
        taken
    }
}

/// Makes `seq` work on the buffer's own memory.
fn lend(object: &PyObject, seq: &mut Seq, vm: &VirtualMachine) -> Option<()> {
    let buffer = PyBuffer::from_object(vm, object, BufferFlags::FULL_RO).ok()?;
    let (bytes, size) = (buffer.as_contiguous()?, seq.layout().columns().next().map_or(1, Storage::size));
    // SAFETY: the memory is the object's own, aligned for its items. Nothing resizes it while the region runs
    // without filling the twin again, and only the classes of mutable buffers are written.
    unsafe { seq.borrow(bytes.as_ptr().cast_mut(), bytes.len() / size) };
    Some(())
}

/// The words of an alternative that is not the one in use.
pub fn pad(ty: &Type, words: &mut Words) {
    ty.for_each_word(&mut |storage| words.push(if storage == Storage::Ref { Seq::nothing() } else { 0 }));
}

pub fn range_words(object: &PyObject, vm: &VirtualMachine) -> Option<[i64; 3]> {
    let range = object.downcast_ref_if_exact::<PyRange>(vm)?;
    let [start, stop, step] = [&range.start, &range.stop, &range.step]
        .map(|int| i64::try_from(int.as_bigint()).ok().filter(|it| it.unsigned_abs() <= ENDED as u64));
    Some([start?, stop?, step?])
}

/// Whether a view keeps the buffer from being resized, which only trying can tell.
fn is_exported(buffer: &PyObject, vm: &VirtualMachine) -> bool {
    vm.call_method(buffer, "append", (0,)).and_then(|_| vm.call_method(buffer, "pop", ())).is_err()
}

fn bytes_within(object: &PyObject, vm: &VirtualMachine) -> usize {
    match object.downcast_ref::<PyInt>() {
        Some(int) => int.as_bigint().bits() as usize / 8,
        None if let Some(array) = pyp_numpy::as_array(object) => array.buffer.size(),
        None if object.class().is(vm.ctx.types.range_type) || !crate::world::is_written_in_rust(object.class()) => 0,
        None => object.length_opt(vm).and_then(Result::ok).map_or(0, |len| len.saturating_mul(ITEM_BYTES).min(1 << 40)),
    }
}

//! Performs operations on the VM's objects for compiled code, or declines.
//!
//! No Python code may run, since it could see stale twins and variables. The recursion limit is set so that no frame
//! can start, and an operation that tries is declined. What is left to check here is that the operation reaches no
//! twin that is stale, changes none, and drops nothing that has a finaliser.

mod calls;
mod cells;
mod files;
mod operators;
mod outbox;
mod prints;
mod reach;
mod reads;
mod spelling;
mod survey;

use std::time::{Duration, Instant};

use pyp_backends::{Attention, Heap, Host, Seq};
use pyp_layout::Twister;
use pyp_layout::csv::Reader;
use pyp_lifter::{HostOp, HostSite, Paths, Type, Val};
use rustpython_vm::builtins::{PyBaseExceptionRef, PyDict, PyModule, PySet, PyStrInterned, PyTuple, PyType};
use rustpython_vm::bytecode::BinaryOperator;
use rustpython_vm::protocol::{PyIter, PyIterReturn};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, PyResult, VirtualMachine};
use smallvec::SmallVec;

use crate::fragile::is_fragile_at_all;
use crate::saving::{self, Labour};
use crate::session::{Session, origin};
use crate::tables::walks;
use crate::take::{Hold, Taker, Words};
use crate::world::interned;
pub use files::is_plain_source;
pub use operators::binary;
use operators::compute;
pub use prints::{Printer, deferral};
pub use reach::{gives_own_items, is_view};
use reach::{is_bound_native, is_container, is_instance, is_leaf};
pub use reads::sample_of_source;
use survey::Survey;

/// The VM collects cycles only while it interprets. It gets a turn when this many containers have been made and not freed.
const UNCOLLECTED: usize = 20_000;
/// An instance that the VM's stale variables still refer to keeps all that has been linked behind it since. Handing
/// back frees such a chain, and is done once the heap has doubled and holds this much.
const CHAIN_BYTES: usize = 8 << 20;

/// Why an operation did not give compiled code its result.
pub enum Trouble {
    /// Nothing was done.
    Declined,
    /// It was done, and gave this, which is not of the expected type.
    Unexpected(Option<PyObjectRef>),
    Raised(PyBaseExceptionRef),
}

pub struct Server<'a, 'b> {
    pub session: &'a mut Session<'b>,
    pub sites: &'a [HostSite],
    pub paths: &'a Paths,
    /// The references among the region's inputs.
    pub inputs: Vec<u64>,
    /// The recursion limit of the program, or `None` if other threads are stopped, and may hold a stream's lock.
    pub printing_limit: Option<usize>,
    /// The region may assign `sys.stdout`, so the VM's may not be the one to print to.
    pub assigns_stdout: bool,
    pub printer: Printer,
    /// The sequence that the graph expects the current operation to change.
    pub changing: Option<u64>,
    /// The generator of random numbers that was last drawn from.
    pub twister: Option<Twister>,
    pub trouble: Option<Trouble>,
    /// The classes that have been found to borrow no built-in, and the files that may be read.
    pub trusted: Vec<usize>,
    /// That of `csv`, once it has been asked.
    pub field_limit: Option<usize>,
    pub survey: Survey,
    /// For each site, how often in a row its checks have cost far more than its operation.
    pub strikes: &'a mut [u8],
    pub attention: &'a Attention,
    /// Not until then is it worth handing back so that the VM can collect cycles.
    pub collection_time: Instant,
    pub labour: Labour,
    /// When the code was entered, if it is to be stopped should it lose to the interpreter.
    pub judged_from: Option<Instant>,
}

type Outcome = Result<Option<PyObjectRef>, Trouble>;

impl Host for Server<'_, '_> {
    fn perform(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> u64 {
        let (number, site) = (site as usize, &self.sites[site as usize]);
        if site.op == HostOp::Draw {
            let drawn = self.draw(site, words);
            (words[0], self.trouble) = (drawn.unwrap_or(0), drawn.is_none().then_some(Trouble::Declined));
            return drawn.is_none().into();
        }
        if let (HostOp::Supply, [Val::Entry(generator), ..]) = (site.op, &site.operands[..]) {
            let generator = self.session.found.get(*generator).expect("its stream is open");
            words[0] = self.session.supply(generator, words[0] as usize) as u64;
            return 0;
        }
        // A rehearsal is on behalf of a kernel, whose time is not the host's.
        let start = if self.printer.rehearsing { None } else { self.labour.start(site.instructions) };
        let result = match self.answer_directly(site, words, heap) {
            Some(result) => Ok(result),
            None => self.answer(number, words, heap),
        };
        // There is room only up to the last word that compiled code reads.
        self.trouble = result.map(|result| words.iter_mut().zip(result).for_each(|(word, it)| *word = it)).err();
        start.into_iter().for_each(|start| self.take_stock(start));
        self.trouble.is_some().into()
    }

    fn rehearse(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> bool {
        self.printer.rehearsing = true;
        let done = !self.printer.owes_an_error() && self.perform(site, words, heap) == 0;
        (self.printer.rehearsing, self.trouble) = (false, None);
        done
    }

    fn end_rehearsal(&mut self, write: bool) -> bool {
        self.write_gathered(write)
    }

    fn roots(&mut self, roots: &mut Vec<u64>, heap: &Heap) {
        let has_piled_up = rustpython_vm::gc_state::gc_state().get_count().0 > UNCOLLECTED;
        if has_piled_up && self.session.vm.state.gc.is_enabled() && Instant::now() > self.collection_time {
            self.attention.raise();
        }
        let held_elsewhere =
            |seq: &u64| origin(crate::session::seq(*seq)).is_some_and(|object| object.strong_count() > 1);
        roots.extend(&self.inputs);
        if let Some(records) = &self.session.records {
            records.roots(roots);
            if records.may_grow_chains() && heap.has_doubled(CHAIN_BYTES) {
                self.attention.raise();
            }
        }
        roots.extend(
            self.session
                .twins
                .values()
                .filter(|twin| twin.kind.is_mutable())
                .map(|twin| twin.seq)
                .filter(held_elsewhere),
        );
    }

    fn release(&mut self, seq: &Seq) {
        let object = self.session.release(seq);
        if object.strong_count() == 1 && is_fragile_at_all(&object) {
            self.session.released.push(object);
        }
    }
}

impl Server<'_, '_> {
    /// For the operations that need no objects. If it gives `None`, nothing has been done.
    fn answer_directly(&mut self, site: &HostSite, words: &[u64], heap: &mut Heap) -> Option<Words> {
        let [operand @ (Val::Entry(_) | Val::Object(..))] = &site.operands[..] else { return None };
        match site.op {
            HostOp::Next => {
                self.session.give(operand, words).and_then(|it| self.read_directly(&it, &site.result, heap))
            }
            HostOp::GetAttribute(name) if name.text == "line_num" && site.result == Type::Int => {
                Some(Words::from_slice(&[Reader::of(&*self.session.give(operand, words)?)?.line_number()]))
            }
            _ => None,
        }
    }

    fn answer(&mut self, number: usize, words: &[u64], heap: &mut Heap) -> Result<Words, Trouble> {
        let site = &self.sites[number];
        self.changing = site.changes.then(|| words[0]);
        self.survey = Survey::new(self.strikes[number]);
        // A warning would name the line at which compiled code was entered.
        let outcome = pyp_numpy::without_warnings(|| match self.printing(site, words) {
            Some(printing) => self.print(printing, site, words).map(Some),
            None => {
                let operands: Option<SmallVec<[_; 6]>> =
                    site.operands.iter().map(|val| self.session.give(val, words)).collect();
                self.operate(site, &operands.ok_or(Trouble::Declined)?, heap)
            }
        });
        self.strikes[number] = self.survey.strikes();
        self.session.exposed.clear();
        self.session.arrays.forget_views();
        let (mut taker, mut result) = (Taker { session: self.session, heap, depth: 0 }, Words::new());
        let hold = if site.completion.is_some() { Hold::Last } else { Hold::Borrowed };
        let taken = match outcome {
            Ok(object) => {
                taker.take(object.as_deref(), &site.result, hold, &mut result).ok_or(Trouble::Unexpected(object))
            }
            Err(Trouble::Raised(error))
                if site.completion.is_none()
                    || error.fast_isinstance(taker.session.vm.ctx.exceptions.recursion_error) =>
            {
                Err(Trouble::Declined)
            }
            Err(trouble) => Err(trouble),
        };
        taker.fill_records();
        taken.map(|()| result)
    }

    /// Runs `work` with the program's own recursion limit, for the sake of a codec.
    fn allowing_frames<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let limit = &self.session.vm.recursion_limit;
        let fence = limit.replace(self.printing_limit.expect("checked before a file is used"));
        let result = work(self);
        limit.set(fence);
        result
    }

    /// After an operation that was timed. A visit that never ends must be judged as it goes.
    fn take_stock(&mut self, start: Instant) {
        self.labour.end(start);
        if self.judged_from.is_some_and(|entered| {
            self.labour.saving(start - entered, Duration::ZERO, false) < -2.0 * saving::BEARABLE.as_secs_f64()
        }) {
            self.attention.raise();
        }
    }

    /// Makes no objects, since that would cost ten times the drawing.
    fn draw(&mut self, site: &HostSite, words: &[u64]) -> Option<u64> {
        let word = |val: &Val| {
            if let Val::Int(word) | Val::Object(word, _) = val { Some(words[word.as_u32() as usize]) } else { None }
        };
        let generator = match &site.operands[0] {
            Val::Entry(path) => self.session.found.get(*path)?,
            handle => origin(crate::session::seq(word(handle)?))?,
        };
        if !self.twister.as_ref().is_some_and(|twister| twister.is_of(generator)) {
            // The region may be drawing from it too, and only knows where that has got.
            self.may_change(generator).ok()?;
            // SAFETY: no other thread runs for as long as the server lives.
            self.twister = unsafe { Twister::of(generator) };
        }
        let twister = self.twister.as_mut()?;
        Some(match site.operands.get(1) {
            Some(bits) => (twister.word() >> (32 - word(bits)?)).into(),
            None => twister.float().to_bits(),
        })
    }

    fn operate(&mut self, site: &HostSite, operands: &[PyObjectRef], heap: &mut Heap) -> Outcome {
        let vm = self.session.vm;
        let result = match (site.op, operands) {
            (HostOp::Convert, [object]) => Ok(object.clone()),
            (HostOp::Heads, [chain]) => Ok(cells::heads(chain, vm)),
            (HostOp::Link, [heads, last]) => {
                self.may_look_in(heads)?;
                Ok(cells::link(heads, last, vm).ok_or(Trouble::Declined)?)
            }
            (HostOp::Instance(birth), fields) => {
                let (birth, fields) = (self.session.birth(birth), fields.to_vec());
                let instance = self.session.blank_instance(birth, fields.clone());
                self.session.fill_instance(&instance, birth, fields);
                Ok(instance)
            }
            (HostOp::View(aspect), [dict]) => walks::view(dict, aspect, vm),
            (HostOp::Is, [a, b]) => Ok(vm.new_pyobj(a.is(b))),
            (HostOp::Type, [object]) => Ok(object.class().to_owned().into()),
            (HostOp::Truth, [object]) => {
                self.may_measure(object).map(|()| object.try_to_bool(vm).map(|it| vm.new_pyobj(it)))?
            }
            (HostOp::Len, [object]) => {
                self.may_measure(object).map(|()| object.length(vm).map(|it| vm.new_pyobj(it)))?
            }
            (HostOp::GetAttribute(name), [object]) => {
                self.may_trust(object.class())?;
                require(
                    !object.downcastable::<PyModule>()
                        || object.dict().is_some_and(|dict| !self.session.watched.contains(&dict.get_id())),
                )?;
                self.may_use_attribute(object, name, false)?;
                if let Some(value) = self.session.changed_field(object, name) {
                    return Ok(Some(value));
                }
                return attribute(object, interned(name), vm).map(Some).ok_or(Trouble::Declined);
            }
            (HostOp::SetAttribute(name), [object, value]) => {
                self.may_trust(object.class())?;
                require(is_instance(object, vm) && !name.text.starts_with("__"))?;
                self.may_use_attribute(object, name, true)?;
                self.may_displace(object.generic_getattr_opt(interned(name), None, vm).ok().flatten())?;
                object.set_attr(interned(name), value.clone(), vm).map(|()| vm.ctx.none())
            }
            (HostOp::Lacks(name), [object]) => {
                self.may_use_attribute(object, name, false)?;
                require(self.session.changed_field(object, name).is_none())?;
                require(object.dict().is_none_or(|dict| !dict.contains_key(interned(name), vm)))
                    .map(|()| Ok(vm.ctx.none()))?
            }
            (HostOp::Call, [callee, arguments @ .., names]) => {
                return self.call(callee, arguments, names, heap).map(Some);
            }
            (HostOp::Next, [iterator]) => {
                let next = match self.is_source(iterator) {
                    true => self.read(iterator),
                    false => {
                        require(self.is_harmless_iterator(iterator)).map(|()| PyIter::new(&**iterator).next(vm))?
                    }
                };
                let next = next.map_err(Trouble::Raised)?;
                return Ok(if let PyIterReturn::Return(item) = next { Some(item) } else { None });
            }
            (HostOp::GetItem, [array, key]) if pyp_numpy::as_array(array).is_some() => {
                self.may_read(key).map(|()| array.get_item(&**key, vm))?
            }
            (
                HostOp::GetItem
                | HostOp::SetItem
                | HostOp::DeleteItem
                | HostOp::Contains
                | HostOp::Iter
                | HostOp::Unpack(_),
                _,
            )
            | (HostOp::Append | HostOp::SetAdd | HostOp::BuildDict, _) => self.on_container(site.op, operands)?,
            (HostOp::Binary(op), [a, b]) if site.completion.is_some() && !is_leaf(a, vm) => {
                self.may_change(a)?;
                self.may_read(b)?;
                if matches!(op, BinaryOperator::InplaceAnd | BinaryOperator::InplaceMultiply)
                    || a.downcastable::<PyDict>()
                    || crate::world::is_native(a.class(), "deque")
                {
                    self.may_thin_out(a)?;
                }
                require(is_container(a, vm) || a.downcastable::<PyTuple>())?;
                // It fails, if at all, before it has changed anything.
                return binary(op, a, b, vm).map(Some).map_err(|_| Trouble::Declined);
            }
            _ => {
                operands.iter().try_for_each(|operand| self.may_read(operand))?;
                compute(site.op, operands, vm)
            }
        };
        result.map(Some).map_err(Trouble::Raised)
    }

    fn on_container(&mut self, op: HostOp, operands: &[PyObjectRef]) -> Result<PyResult, Trouble> {
        let vm = self.session.vm;
        let done = |result: PyResult<()>| result.map(|()| vm.ctx.none());
        if op == HostOp::BuildDict {
            let dict = vm.ctx.new_dict();
            for pair in operands.chunks(2) {
                self.may_read(&pair[0])?;
                dict.set_item(&*pair[0], pair[1].clone(), vm).map_err(Trouble::Raised)?;
            }
            return Ok(Ok(dict.into()));
        }
        let container = &operands[0];
        if op == HostOp::Iter && self.is_harmless_iterator(container) {
            return Ok(Ok(container.clone()));
        }
        if op == HostOp::Iter && self.is_source(container) {
            return Ok(container.get_iter(vm).map(Into::into));
        }
        require(is_container(container, vm) || is_leaf(container, vm) || container.downcastable::<PyTuple>())?;
        self.may_look_in(container)?;
        if !matches!(op, HostOp::Append) {
            operands.get(1).map_or(Ok(()), |key| self.may_read(key))?;
        }
        let is_hashed = container.downcastable::<PyDict>()
            || container.downcastable::<PySet>()
            || container.class().is(vm.ctx.types.frozenset_type);
        Ok(match (op, &operands[1..]) {
            (HostOp::GetItem, [key]) => {
                let is_subclass = container.downcastable::<PyDict>() && !container.class().is(vm.ctx.types.dict_type);
                if is_subclass && current_item(container, key, vm).is_none() {
                    self.may_change(container)?;
                    let factory = vm.get_attribute_opt(container, "default_factory").map_err(|_| Trouble::Declined)?;
                    require(factory.is_none_or(|factory| !is_bound_native(&factory, vm)))?;
                }
                container.get_item(&**key, vm)
            }
            (HostOp::Contains, [item]) => {
                if !is_hashed {
                    self.may_read(container)?;
                }
                vm._contains(container, item).map(|found| vm.new_pyobj(found))
            }
            (HostOp::Iter, []) => {
                let behind = pyp_layout::dict_behind(container, vm);
                require(!self.session.is_twin(behind.as_ref().unwrap_or(container)))
                    .map(|()| container.get_iter(vm).map(Into::into))?
            }
            (HostOp::Unpack(count), []) => {
                require(container.length(vm).is_ok_and(|len| len == count as usize))?;
                container.try_to_value::<Vec<PyObjectRef>>(vm).map(|items| vm.ctx.new_tuple(items).into())
            }
            (_, rest) => {
                self.may_change(container)?;
                match (op, rest) {
                    (HostOp::Append, [item]) => vm.call_method(container, "append", (item.clone(),)),
                    (HostOp::SetAdd, [item]) => {
                        done(container.downcast_ref::<PySet>().ok_or(Trouble::Declined)?.add(item.clone(), vm))
                    }
                    (_, [key, value @ ..]) => {
                        require(!key.class().is(vm.ctx.types.slice_type))?;
                        self.may_displace(current_item(container, key, vm))?;
                        done(value.first().map_or_else(
                            || container.del_item(&**key, vm),
                            |value| container.set_item(&**key, value.clone(), vm),
                        ))
                    }
                    _ => return Err(Trouble::Declined),
                }
            }
        })
    }
}

fn require(condition: bool) -> Result<(), Trouble> {
    if condition { Ok(()) } else { Err(Trouble::Declined) }
}

/// An attribute that can be had without running Python code or looking into a frame or a cell.
pub fn attribute(object: &PyObject, name: &'static PyStrInterned, vm: &VirtualMachine) -> Option<PyObjectRef> {
    let ordinary = is_instance(object, vm)
        || is_leaf(object, vm)
        || is_container(object, vm)
        || pyp_numpy::as_array(object).is_some()
        || crate::world::is_native(object.class(), "reader")
        || object.downcastable::<PyType>()
        || object.downcastable::<PyModule>();
    ordinary.then(|| object.get_attr(name, vm).ok())?
}

fn current_item(container: &PyObject, key: &PyObject, vm: &VirtualMachine) -> Option<PyObjectRef> {
    match container.downcast_ref::<PyDict>() {
        Some(dict) => dict.inner_getitem_opt(key, vm).ok()?,
        None => container.get_item(key, vm).ok(),
    }
}

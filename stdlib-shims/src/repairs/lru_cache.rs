//! Upstream's `functools.cache` and `lru_cache` take `f(1)` and `f(1.0)` for one call.
//!
//! In CPython a lone `int` or `str` argument is its own key, so it never equals the tuple that any other call makes.
//! The keys cannot be changed from outside, so this replaces the whole wrapper. Its results are in a dict, which
//! compiled code can take in, or with a limit they move into one for that purpose.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHasher};
use rustpython_vm::builtins::{
    PyBoundMethod, PyDict, PyDictRef, PyGenericAlias, PyInt, PyListRef, PyModule, PyStr, PyTuple, PyType, PyTypeRef,
};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::object::{Traverse, TraverseFn};
use rustpython_vm::types::{Callable, Constructor, GetDescriptor};
use rustpython_vm::{AsObject, FromArgs, Py, PyObject, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};
use smallvec::SmallVec;

const HITS: usize = 0;
const MISSES: usize = 1;

pub(super) fn repair(vm: &VirtualMachine, functools: &Py<PyModule>) -> PyResult<()> {
    functools.set_attr("_lru_cache_wrapper", CachedFunction::make_static_type(), vm)
}

/// A wrapper whose calls compiled code may make.
pub struct PlainCache<'a>(&'a CachedFunction);

pub fn plain_cache(object: &PyObject) -> Option<PlainCache<'_>> {
    let is_plain = |it: &&Py<CachedFunction>| !it.typed && it.capacity.is_none_or(|it| (1..1 << 30).contains(&it));
    object.downcast_ref().filter(is_plain).map(|it| PlainCache(it))
}

impl<'a> PlainCache<'a> {
    pub fn function(&self) -> &'a PyObject {
        &self.0.function
    }

    pub fn bound(&self) -> Option<u32> {
        self.0.capacity.map(|capacity| capacity as u32)
    }

    /// A list of the hits and the misses.
    pub fn counts(&self) -> &'a PyObject {
        self.0.counts.as_object()
    }

    /// A dict of the results of calls with no keywords, where a key is a lone `int` or `str`, or else the tuple of the
    /// arguments. With a bound, it has all the results, from the least recently used on, until the wrapper is next called.
    pub fn lend_results(&self, vm: &VirtualMachine) -> Option<&'a PyObject> {
        let mut table = self.0.table.try_lock()?;
        if self.0.capacity.is_some() && table.size > 0 {
            table.entries.values().flatten().all(|entry| entry.key.is_plain(vm)).then_some(())?;
            let mut entries: Vec<_> = table.take().entries.into_values().flatten().collect();
            entries.sort_unstable_by_key(|entry| entry.used);
            for Entry { key, result, .. } in entries {
                self.0.results.inner_setitem(&*key.into_object(vm), result, vm).expect("it is plain");
            }
        }
        Some(self.0.results.as_object())
    }
}

/// Ends a call that compiled code began. The key is as in [`PlainCache::lend_results`].
pub fn keep_result(wrapper: PyObjectRef, key: PyObjectRef, result: PyObjectRef, vm: &VirtualMachine) -> PyResult {
    let wrapper = wrapper.downcast_ref::<CachedFunction>().ok_or_else(|| vm.new_type_error("not a cached function"))?;
    if wrapper.is_unbounded() {
        wrapper.results.inner_setitem(&*key, result.clone(), vm)?;
    } else {
        let key = Key::of_object(key, vm);
        wrapper.keep(key.hash(vm)?, key, result.clone(), vm)?;
    }
    Ok(result)
}

#[pyclass(name = "_lru_cache_wrapper", module = "functools", traverse = "manual")]
#[derive(Debug, PyPayload)]
struct CachedFunction {
    function: PyObjectRef,
    capacity: Option<usize>,
    typed: bool,
    info_class: PyObjectRef,
    /// See [`PlainCache::lend_results`]. Any other call goes by the table.
    results: PyDictRef,
    counts: PyListRef,
    /// Never held while Python code runs, which includes dropping an entry.
    table: Mutex<Table>,
}

#[derive(Debug, Default)]
struct Table {
    entries: FxHashMap<u64, SmallVec<[Entry; 1]>>,
    /// With a capacity: each entry's hash, by the time of its last use.
    by_use: BTreeMap<u64, u64>,
    clock: u64,
    size: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    key: Key,
    result: PyObjectRef,
    added: u64,
    used: u64,
}

#[derive(Clone, Debug)]
struct Key {
    /// The number of positional arguments, or `None` for a lone `int` or `str`.
    positional: Option<usize>,
    /// The positional arguments, the name and value of each other one, and their types if those count.
    parts: SmallVec<[PyObjectRef; 2]>,
}

#[derive(FromArgs)]
struct Parameters {
    #[pyarg(any)]
    user_function: PyObjectRef,
    #[pyarg(any)]
    maxsize: PyObjectRef,
    #[pyarg(any)]
    typed: PyObjectRef,
    #[pyarg(any)]
    cache_info_type: PyObjectRef,
}

impl Constructor for CachedFunction {
    type Args = Parameters;

    fn py_new(_: &Py<PyType>, given: Parameters, vm: &VirtualMachine) -> PyResult<Self> {
        if !given.user_function.is_callable() {
            return Err(vm.new_type_error("the first argument must be callable"));
        }
        let capacity: Option<isize> = given.maxsize.try_into_value(vm)?;
        Ok(Self {
            function: given.user_function,
            capacity: capacity.map(|capacity| capacity.try_into().unwrap_or(0)),
            typed: given.typed.is_true(vm)?,
            info_class: given.cache_info_type,
            results: vm.ctx.new_dict(),
            counts: vm.ctx.new_list(vec![vm.new_pyobj(0); 2]),
            table: Mutex::default(),
        })
    }
}

impl Callable for CachedFunction {
    type Args = FuncArgs;

    fn call(this: &Py<Self>, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
        if this.capacity == Some(0) {
            this.count(MISSES, vm);
            return this.function.call(args, vm);
        }
        let key = Key::new(&args, this.typed, vm);
        if this.is_unbounded() && args.kwargs.is_empty() {
            let key = key.into_object(vm);
            let known = this.results.inner_getitem_opt(&*key, vm)?;
            this.count(if known.is_some() { HITS } else { MISSES }, vm);
            let remember = |result: PyObjectRef| this.results.inner_setitem(&*key, result.clone(), vm).map(|()| result);
            return known.map_or_else(|| this.function.call(args, vm).and_then(remember), Ok);
        }
        let hash = key.hash(vm)?;
        if let Some(entry) = this.find(&key, hash, vm)? {
            this.count(HITS, vm);
            if this.capacity.is_some() {
                this.table.lock().mark_used(hash, entry.added);
            }
            return Ok(entry.result);
        }
        this.count(MISSES, vm);
        let result = this.function.call(args, vm)?;
        this.keep(hash, key, result.clone(), vm)?;
        Ok(result)
    }
}

impl GetDescriptor for CachedFunction {
    fn descr_get(this: &PyObject, instance: Option<&PyObject>, _: Option<&PyObject>, vm: &VirtualMachine) -> PyResult {
        Ok(match instance.filter(|instance| !vm.is_none(instance)) {
            Some(instance) => PyBoundMethod::new(instance.to_owned(), this.to_owned()).into_pyobject(vm),
            None => this.to_owned(),
        })
    }
}

#[pyclass(with(Constructor, Callable, GetDescriptor), flags(HAS_DICT, HAS_WEAKREF))]
impl CachedFunction {
    /// Report cache statistics
    #[pymethod]
    fn cache_info(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult {
        let (counts, size) = (zelf.counts.borrow_vec().to_vec(), zelf.table.lock().size + zelf.results.__len__());
        zelf.info_class.call((counts[HITS].clone(), counts[MISSES].clone(), zelf.capacity, size), vm)
    }

    /// Clear the cache and cache statistics
    #[pymethod]
    fn cache_clear(zelf: &Py<Self>, vm: &VirtualMachine) {
        zelf.counts.borrow_vec_mut().fill(vm.new_pyobj(0));
        PyDict::clear(&zelf.results);
        let old = zelf.table.lock().take();
        drop(old);
    }

    #[pymethod]
    fn __reduce__(zelf: PyObjectRef, vm: &VirtualMachine) -> PyResult {
        zelf.get_attr("__qualname__", vm)
    }

    #[pymethod]
    fn __copy__(zelf: PyObjectRef) -> PyObjectRef {
        zelf
    }

    #[pymethod]
    fn __deepcopy__(zelf: PyObjectRef, _memo: PyObjectRef) -> PyObjectRef {
        zelf
    }

    #[pyclassmethod]
    fn __class_getitem__(class: PyTypeRef, parameters: PyObjectRef, vm: &VirtualMachine) -> PyResult<PyGenericAlias> {
        PyGenericAlias::from_args(class, parameters, vm)
    }

    fn is_unbounded(&self) -> bool {
        self.capacity.is_none() && !self.typed
    }

    fn count(&self, which: usize, vm: &VirtualMachine) {
        let count = &mut self.counts.borrow_vec_mut()[which];
        *count = vm.ctx.new_int(count.downcast_ref::<PyInt>().map_or(1.into(), |it| it.as_bigint() + 1)).into();
    }

    fn keep(&self, hash: u64, key: Key, result: PyObjectRef, vm: &VirtualMachine) -> PyResult<()> {
        // The call itself, or another thread, may have added the key since.
        if self.find(&key, hash, vm)?.is_none() {
            self.take_back(vm)?;
            let evicted = self.table.lock().insert(hash, key, result, self.capacity);
            drop(evicted);
        }
        Ok(())
    }

    /// Moves the results that were lent back into the table.
    fn take_back(&self, vm: &VirtualMachine) -> PyResult<()> {
        if self.capacity.is_none() || self.results.is_empty() {
            return Ok(());
        }
        let entry = |(key, result)| {
            let key = Key::of_object(key, vm);
            key.hash(vm).map(|hash| (hash, key, result))
        };
        let entries = self.results.items_vec().into_iter().map(entry).collect::<PyResult<Vec<_>>>()?;
        let mut table = self.table.lock();
        // Another thread may have been first.
        if !self.results.is_empty() {
            PyDict::clear(&self.results);
            entries.into_iter().for_each(|(hash, key, result)| drop(table.insert(hash, key, result, self.capacity)));
        }
        Ok(())
    }

    fn find(&self, key: &Key, hash: u64, vm: &VirtualMachine) -> PyResult<Option<Entry>> {
        self.take_back(vm)?;
        // A copy, because comparing keys can run code that uses this cache.
        let candidates = self.table.lock().entries.get(&hash).cloned();
        for entry in candidates.into_iter().flatten() {
            if entry.key.equals(key, vm)? {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }
}

// SAFETY: each reference that the wrapper owns is visited at most once, and none is cloned.
unsafe impl Traverse for CachedFunction {
    fn traverse(&self, visit: &mut TraverseFn<'_>) {
        visit(&self.function);
        visit(&self.info_class);
        visit(self.results.as_object());
        visit(self.counts.as_object());
        for entry in self.table.lock().entries.values().flatten() {
            entry.key.parts.iter().chain([&entry.result]).for_each(|object| visit(object));
        }
    }

    fn clear(&mut self, released: &mut Vec<PyObjectRef>) {
        for entry in std::mem::take(self.table.get_mut()).entries.into_values().flatten() {
            released.extend(entry.key.parts.into_iter().chain([entry.result]));
        }
    }
}

impl Table {
    /// Empties it. Its clock goes on.
    fn take(&mut self) -> Table {
        std::mem::replace(self, Table { clock: self.clock, ..Table::default() })
    }

    /// Gives the entry that had to make room, if any.
    fn insert(&mut self, hash: u64, key: Key, result: PyObjectRef, capacity: Option<usize>) -> Option<Entry> {
        self.clock += 1;
        self.size += 1;
        self.entries.entry(hash).or_default().push(Entry { key, result, added: self.clock, used: self.clock });
        let capacity = capacity?;
        self.by_use.insert(self.clock, hash);
        if self.size <= capacity {
            return None;
        }
        let (used, hash) = self.by_use.pop_first()?;
        let bucket = self.entries.get_mut(&hash)?;
        let oldest = bucket.remove(bucket.iter().position(|entry| entry.used == used)?);
        if bucket.is_empty() {
            self.entries.remove(&hash);
        }
        self.size -= 1;
        Some(oldest)
    }

    fn mark_used(&mut self, hash: u64, added: u64) {
        // It may have been evicted while its key was being compared.
        let Some(entry) = self.entries.get_mut(&hash).into_iter().flatten().find(|entry| entry.added == added) else {
            return;
        };
        self.clock += 1;
        self.by_use.remove(&std::mem::replace(&mut entry.used, self.clock));
        self.by_use.insert(self.clock, hash);
    }
}

impl Key {
    fn new(args: &FuncArgs, typed: bool, vm: &VirtualMachine) -> Self {
        let mut parts: SmallVec<[PyObjectRef; 2]> = args.args.iter().cloned().collect();
        for (name, value) in &args.kwargs {
            parts.extend([vm.ctx.new_str(name.clone()).into(), value.clone()]);
        }
        if typed {
            let values = args.args.iter().chain((&args.kwargs).into_iter().map(|(_, value)| value));
            parts.extend(values.map(|value| value.class().to_owned().into()));
        }
        let is_own_key = matches!(parts.as_slice(), [only]
            if only.downcast_ref_if_exact::<PyInt>(vm).is_some() || only.downcast_ref_if_exact::<PyStr>(vm).is_some());
        Self { positional: (!is_own_key).then_some(args.args.len()), parts }
    }

    fn of_object(key: PyObjectRef, vm: &VirtualMachine) -> Self {
        match key.downcast_ref_if_exact::<PyTuple>(vm).map(|tuple| tuple.as_slice()) {
            Some(all) => Self { positional: Some(all.len()), parts: all.iter().cloned().collect() },
            None => Self { positional: None, parts: smallvec::smallvec![key] },
        }
    }

    /// Whether it has no keywords, and a dict can take it with no Python code run.
    fn is_plain(&self, vm: &VirtualMachine) -> bool {
        self.positional.is_none_or(|count| count == self.parts.len()) && self.parts.iter().all(|it| is_plain(it, 4, vm))
    }

    fn into_object(mut self, vm: &VirtualMachine) -> PyObjectRef {
        match self.positional {
            Some(_) => vm.ctx.new_tuple(self.parts.into_vec()).into(),
            None => self.parts.remove(0),
        }
    }

    fn hash(&self, vm: &VirtualMachine) -> PyResult<u64> {
        let mut hasher = FxHasher::default();
        for part in &self.parts {
            part.hash(vm)?.hash(&mut hasher);
        }
        Ok(hasher.finish())
    }

    fn equals(&self, other: &Self, vm: &VirtualMachine) -> PyResult<bool> {
        if self.positional != other.positional || self.parts.len() != other.parts.len() {
            return Ok(false);
        }
        for (own, given) in self.parts.iter().zip(&other.parts) {
            if !vm.identical_or_equal(own, given)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

fn is_plain(part: &PyObject, depth: u32, vm: &VirtualMachine) -> bool {
    let (class, types, names) = (part.class(), &vm.ctx.types, &vm.ctx.names);
    let is_like = |base: &Py<PyType>| {
        let address = |class: &Py<PyType>, name| class.get_attr(name).map(|it| it.get_id());
        [names.__hash__, names.__eq__].into_iter().all(|name| address(class, name) == address(base, name))
    };
    match part.downcast_ref::<PyTuple>() {
        Some(tuple) => {
            depth > 0 && is_like(types.tuple_type) && tuple.as_slice().iter().all(|it| is_plain(it, depth - 1, vm))
        }
        None => {
            let leaves =
                [types.int_type, types.str_type, types.float_type, types.bool_type, types.none_type, types.bytes_type];
            leaves.into_iter().any(|leaf| class.is(leaf)) || is_like(types.object_type)
        }
    }
}

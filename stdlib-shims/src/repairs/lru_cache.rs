//! Upstream's `functools.cache` and `lru_cache` take `f(1)` and `f(1.0)` for one call.
//!
//! In CPython a lone `int` or `str` argument is its own key, so it never equals the tuple that any other call makes.
//! The keys cannot be changed from outside, so this replaces the whole wrapper. One with no limit keeps its results in a
//! dict, which compiled code can take in.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHasher};
use rustpython_vm::builtins::{
    PyBoundMethod, PyDict, PyDictRef, PyGenericAlias, PyInt, PyListRef, PyModule, PyStr, PyType, PyTypeRef,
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

/// For a wrapper with no limit: its function, the dict of the results of its calls with no keywords, and a list of its
/// hits and its misses. A key there is a lone `int` or `str`, or else the tuple of the arguments.
pub fn unbounded_cache(object: &PyObject) -> Option<[&PyObject; 3]> {
    let cached = object.downcast_ref::<CachedFunction>().filter(|it| it.is_unbounded())?;
    Some([&cached.function, cached.results.as_object(), cached.counts.as_object()])
}

#[pyclass(name = "_lru_cache_wrapper", module = "functools", traverse = "manual")]
#[derive(Debug, PyPayload)]
struct CachedFunction {
    function: PyObjectRef,
    capacity: Option<usize>,
    typed: bool,
    info_class: PyObjectRef,
    /// See [`unbounded_cache`]. Any other call goes by the table.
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
        // The call itself, or another thread, may have added the key since.
        if this.find(&key, hash, vm)?.is_none() {
            let evicted = this.table.lock().insert(hash, key, result.clone(), this.capacity);
            drop(evicted);
        }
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
        let mut table = zelf.table.lock();
        let empty = Table { clock: table.clock, ..Table::default() };
        let old = std::mem::replace(&mut *table, empty);
        drop(table);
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

    fn find(&self, key: &Key, hash: u64, vm: &VirtualMachine) -> PyResult<Option<Entry>> {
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

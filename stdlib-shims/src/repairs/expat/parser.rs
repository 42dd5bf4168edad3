//! The type `xmlparser`: who may use one of Expat's parsers, and its methods.

use std::ffi::{CString, c_int};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Mutex, ReentrantMutex};
use rustc_hash::FxHashMap;
use rustpython_vm::builtins::{PyBaseExceptionRef, PyDictRef, PyStr, PyTypeRef, PyUtf8StrRef};
use rustpython_vm::function::{ArgBytesLike, ArgIntoBool, OptionalArg, OptionalOption};
use rustpython_vm::object::{Traverse, TraverseFn};
use rustpython_vm::{FromArgs, Py, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

use super::describe;
use super::handlers::Call;
use super::library::{self, Handle, Text};

/// The bytes that `ParseFile` asks for at a time.
const READ: usize = 2048;

#[pyclass(name = "xmlparser", module = "pyexpat", traverse = "manual")]
#[derive(Debug, PyPayload)]
pub struct Parser {
    raw: Arc<Raw>,
    is_parsing: AtomicBool,
    pub intern: Option<PyDictRef>,
    /// Never held while Python code runs, which includes dropping a handler.
    pub state: Mutex<State>,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub handlers: FxHashMap<&'static str, PyObjectRef>,
    pub ordered_attributes: bool,
    pub specified_attributes: bool,
    pub namespace_prefixes: bool,
    pub buffer_text: bool,
    pub defers_reparsing: bool,
    pub buffer_size: usize,
    /// Character data that its handler has not yet had.
    pub buffer: String,
}

/// The parser of an external entity works in its parent's memory. So it keeps that alive, and a family has one lock.
#[derive(Debug)]
struct Raw {
    handle: Handle,
    lock: Arc<ReentrantMutex<()>>,
    _parent: Option<Arc<Raw>>,
}

// SAFETY: Expat keeps nothing for a thread, and the handle is used only under the lock.
unsafe impl Send for Raw {}
// SAFETY: the same.
unsafe impl Sync for Raw {}

#[derive(FromArgs)]
pub struct Parameters {
    #[pyarg(any, optional)]
    encoding: Option<PyUtf8StrRef>,
    #[pyarg(any, optional)]
    namespace_separator: Option<PyUtf8StrRef>,
    #[pyarg(any, optional)]
    intern: OptionalOption<PyDictRef>,
}

pub fn create(given: Parameters, vm: &VirtualMachine) -> PyResult<Parser> {
    let (encoding, separator) = (c_string(given.encoding, vm)?, c_string(given.namespace_separator, vm)?);
    if separator.as_ref().is_some_and(|separator| separator.count_bytes() > 1) {
        return Err(vm.new_value_error("namespace_separator must be at most one character, omitted, or None"));
    }
    let [encoding, separator] = [&encoding, &separator].map(|text| Text::of(text.as_deref()));
    // SAFETY: Expat copies both.
    let handle = unsafe { library::XML_ParserCreate_MM(encoding, std::ptr::null(), separator) };
    let state = State { buffer_size: 8192, defers_reparsing: deferral().is_some(), ..State::default() };
    Parser::new(handle, None, given.intern.unwrap_or_else(|| Some(vm.ctx.new_dict())), state, vm)
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl Parser {
    /// Parse XML data. The second argument should be true at the end of the input.
    #[pymethod(name = "Parse")]
    fn parse(
        zelf: &Py<Self>,
        data: PyObjectRef,
        is_last: OptionalArg<ArgIntoBool>,
        vm: &VirtualMachine,
    ) -> PyResult<i32> {
        let is_last = is_last.map_or(false, bool::from);
        if !data.downcastable::<PyStr>() {
            return zelf.feed(&bytes_of(data, vm)?, is_last, vm);
        }
        // Whatever it declares, text has been decoded already.
        // SAFETY: Expat copies the name, and ignores it once parsing has begun.
        zelf.with(vm, |handle| unsafe { library::XML_SetEncoding(handle, Text::of(Some(c"utf-8"))) })?;
        zelf.feed(data.try_into_value::<PyUtf8StrRef>(vm)?.as_bytes(), is_last, vm)
    }

    /// Parse XML data from a file-like object.
    #[pymethod(name = "ParseFile")]
    fn parse_file(zelf: &Py<Self>, file: PyObjectRef, vm: &VirtualMachine) -> PyResult<i32> {
        let read = vm.get_attribute_opt(&file, "read")?;
        let read = read.ok_or_else(|| vm.new_type_error("argument must have 'read' attribute"))?;
        loop {
            let part = bytes_of(read.call((READ,), vm)?, vm)?;
            let status = zelf.feed(&part, part.is_empty(), vm)?;
            if part.is_empty() {
                return Ok(status);
            }
        }
    }

    /// Create a parser for an external entity, from what was passed to the ExternalEntityRefHandler.
    #[pymethod(name = "ExternalEntityParserCreate")]
    fn for_entity(
        zelf: &Py<Self>,
        context: Option<PyUtf8StrRef>,
        encoding: OptionalArg<PyUtf8StrRef>,
        vm: &VirtualMachine,
    ) -> PyResult<Parser> {
        let texts = [c_string(context, vm)?, c_string(encoding.into_option(), vm)?];
        let [context, encoding] = texts.each_ref().map(|text| Text::of(text.as_deref()));
        // SAFETY: Expat copies both.
        let handle = zelf.with(vm, |it| unsafe { library::XML_ExternalEntityParserCreate(it, context, encoding) })?;
        let state = State { buffer: String::new(), ..zelf.state.lock().clone() };
        Parser::new(handle, Some(Arc::clone(&zelf.raw)), zelf.intern.clone(), state, vm)
    }

    /// Set the base URL for the parser.
    #[pymethod(name = "SetBase")]
    fn set_base(zelf: &Py<Self>, base: PyUtf8StrRef, vm: &VirtualMachine) -> PyResult<()> {
        let base = c_string(Some(base), vm)?;
        // SAFETY: Expat copies it.
        zelf.with(vm, |handle| _ = unsafe { library::XML_SetBase(handle, Text::of(base.as_deref())) })
    }

    /// Return the base URL for the parser.
    #[pymethod(name = "GetBase")]
    fn base(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult<Option<String>> {
        // SAFETY: the text lasts as long as the parser.
        zelf.with(vm, |handle| unsafe { library::XML_GetBase(handle).read() })
    }

    /// Return the input from the current event on, or None outside a handler.
    #[pymethod(name = "GetInputContext")]
    fn input_context(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult<Option<PyObjectRef>> {
        zelf.with(vm, |handle| {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: while it parses, its buffer holds `size` bytes.
            let input = zelf.is_parsing().then(|| unsafe {
                let start = library::XML_GetInputContext(handle, &mut offset, &mut size);
                (!start.is_null()).then(|| std::slice::from_raw_parts(start, size as usize))
            })??;
            Some(vm.ctx.new_bytes(input.get(offset as usize..)?.to_vec()).into())
        })
    }

    /// Control the parsing of parameter entities. Return true if that succeeded.
    #[pymethod(name = "SetParamEntityParsing")]
    fn set_param_entity_parsing(zelf: &Py<Self>, mode: c_int, vm: &VirtualMachine) -> PyResult<c_int> {
        // SAFETY: it takes any number.
        zelf.with(vm, |handle| unsafe { library::XML_SetParamEntityParsing(handle, mode) })
    }

    /// Have the ExternalEntityRefHandler supply a DTD, if the document names none.
    #[pymethod(name = "UseForeignDTD")]
    fn use_foreign_dtd(zelf: &Py<Self>, is_on: OptionalArg<ArgIntoBool>, vm: &VirtualMachine) -> PyResult<()> {
        // SAFETY: it only sets a flag.
        zelf.with(vm, |handle| match unsafe { library::XML_UseForeignDTD(handle, is_on.map_or(true, bool::from)) } {
            0 => Ok(()),
            code => Err(mistake(handle, code, None, vm)?),
        })?
    }

    /// Let Expat wait for more input before it tries an unfinished token again.
    #[pymethod(name = "SetReparseDeferralEnabled")]
    fn defer_reparsing(zelf: &Py<Self>, is_on: ArgIntoBool, vm: &VirtualMachine) -> PyResult<()> {
        let (Some(set), is_on) = (deferral(), is_on.into()) else { return Ok(()) };
        // SAFETY: it only sets a flag.
        zelf.with(vm, |handle| zelf.state.lock().defers_reparsing = unsafe { set(handle, is_on) } && is_on)
    }

    /// Return whether reparsing is deferred.
    #[pymethod(name = "GetReparseDeferralEnabled")]
    fn defers_reparsing(zelf: &Py<Self>) -> bool {
        zelf.state.lock().defers_reparsing
    }
}

impl Parser {
    fn new(
        handle: Handle,
        parent: Option<Arc<Raw>>,
        intern: Option<PyDictRef>,
        state: State,
        vm: &VirtualMachine,
    ) -> PyResult<Self> {
        if handle.is_null() {
            return Err(vm.new_memory_error("Expat could not make a parser"));
        }
        let lock = parent.as_ref().map_or_else(Arc::default, |parent| Arc::clone(&parent.lock));
        let raw = Arc::new(Raw { handle, lock, _parent: parent });
        Ok(Self { raw, is_parsing: AtomicBool::new(false), intern, state: Mutex::new(state) })
    }

    /// Lends the handle. Waiting for another thread could hold up a collection that it needs, so that is an error.
    pub fn with<T>(&self, vm: &VirtualMachine, work: impl FnOnce(Handle) -> T) -> PyResult<T> {
        let _lock = self.raw.lock.try_lock().ok_or_else(|| vm.new_runtime_error("another thread has this parser"))?;
        Ok(work(self.raw.handle))
    }

    pub fn is_parsing(&self) -> bool {
        self.is_parsing.load(Relaxed)
    }

    fn feed(&self, bytes: &[u8], is_last: bool, vm: &VirtualMachine) -> PyResult<i32> {
        self.with(vm, |handle| {
            if self.is_parsing.swap(true, Relaxed) {
                return Err(vm.new_runtime_error("cannot call Parse() from within a handler"));
            }
            // SAFETY: the lock is held, and this parser is not running.
            let succeeded = unsafe { Call::parse(self, handle, bytes, is_last, vm) };
            self.is_parsing.store(false, Relaxed);
            match succeeded? {
                true => self.flush(vm).map(|()| 1),
                // SAFETY: it only reads a field.
                false => Err(mistake(handle, unsafe { library::XML_GetErrorCode(handle) }, None, vm)?),
            }
        })?
    }

    pub fn handler(&self, name: &str) -> Option<PyObjectRef> {
        self.state.lock().handlers.get(name).cloned()
    }

    /// Gives the character data that has been buffered to its handler.
    pub fn flush(&self, vm: &VirtualMachine) -> PyResult<()> {
        let text = std::mem::take(&mut self.state.lock().buffer);
        if !text.is_empty()
            && let Some(handler) = self.handler("CharacterDataHandler")
        {
            handler.call((text,), vm)?;
        }
        Ok(())
    }
}

// SAFETY: each reference that the parser owns is visited at most once, and none is cloned.
unsafe impl Traverse for Parser {
    fn traverse(&self, visit: &mut TraverseFn<'_>) {
        self.intern.traverse(visit);
        self.state.lock().handlers.values().for_each(|handler| visit(handler));
    }

    fn clear(&mut self, cleared: &mut Vec<PyObjectRef>) {
        cleared.extend(self.state.get_mut().handlers.drain().map(|(_, handler)| handler));
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // If another thread is parsing with one of its family, it is not freed.
        if let Some(_lock) = self.lock.try_lock() {
            // SAFETY: nothing else has the handle, and its children are gone.
            unsafe { library::XML_ParserFree(self.handle) }
        }
    }
}

/// It came with Expat 2.6.
fn deferral() -> Option<unsafe extern "C" fn(Handle, bool) -> bool> {
    // SAFETY: this is its signature in the header.
    unsafe { library::find("XML_SetReparseDeferralEnabled") }
}

/// A copy, since a handler may change the object.
fn bytes_of(data: PyObjectRef, vm: &VirtualMachine) -> PyResult<Vec<u8>> {
    Ok(data.try_into_value::<ArgBytesLike>(vm)?.with_ref(<[u8]>::to_vec))
}

fn c_string(text: Option<PyUtf8StrRef>, vm: &VirtualMachine) -> PyResult<Option<CString>> {
    text.map(|text| CString::new(text.as_str())).transpose().map_err(|_| vm.new_value_error("embedded null character"))
}

/// An `ExpatError` at the parser's position. Without a `cause`, it has the code's.
pub fn mistake(
    handle: Handle,
    code: c_int,
    cause: Option<String>,
    vm: &VirtualMachine,
) -> PyResult<PyBaseExceptionRef> {
    // SAFETY: the callers hold the lock.
    let (line, column) =
        unsafe { (library::XML_GetCurrentLineNumber(handle), library::XML_GetCurrentColumnNumber(handle)) };
    let class: PyTypeRef = vm.import("pyexpat", 0)?.get_attr("ExpatError", vm)?.try_into_value(vm)?;
    let message = format!("{}: line {line}, column {column}", cause.or_else(|| describe(code)).unwrap_or_default());
    let error: PyObjectRef = vm.new_exception_msg(class, message.into()).into();
    for (name, value) in [("code", code as u64), ("lineno", line), ("offset", column)] {
        error.set_attr(name, vm.new_pyobj(value), vm)?;
    }
    error.try_into_value(vm)
}

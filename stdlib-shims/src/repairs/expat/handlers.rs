//! Passes each of Expat's events to its Python handler.
//!
//! Only Expat calls the `extern` functions here, during [`Call::parse`], and what it gives them lasts until they return.

use std::cell::Cell;
use std::ffi::{c_int, c_void};

use rustpython_vm::builtins::{PyBaseExceptionRef, PyUtf8StrRef};
use rustpython_vm::{AsObject, PyObjectRef, PyResult, VirtualMachine};

use super::library::{self, Content, Encoding, Handle, Text};
use super::parser::{Parser, State};

/// The most bytes that Expat is given at a time, since it copies them.
const PART: usize = 1 << 20;

/// One call of `Parse`, which Expat hands to each callback.
pub struct Call<'a> {
    parser: &'a Parser,
    handle: Handle,
    vm: &'a VirtualMachine,
    raised: Cell<Option<PyBaseExceptionRef>>,
}

/// Text that is shared through the parser's `intern`.
#[repr(transparent)]
struct Name(Text);

/// What Expat passes, as the handler gets it.
trait Argument {
    fn convert(self, call: &Call<'_>) -> PyResult;
}

macro_rules! handlers {
    ($($plain:ident($($arg:ident: $ty:ty),*)),*; $($name:ident = $other:expr),*) => {
        /// The name of each handler, and the callback that Expat needs for it.
        pub fn all() -> Vec<(&'static str, *const c_void)> {
            vec![
                $({
                    // The result counts only where Expat's type for the callback has one.
                    extern "C" fn callback(call: &Call<'_>, $($arg: $ty),*) -> c_int {
                        call.emit(stringify!($plain), || Ok(vec![$($arg.convert(call)?),*]))
                    }
                    (stringify!($plain), callback as *const c_void)
                },)*
                $((stringify!($name), $other as *const c_void),)*
            ]
        }
    };
}

handlers! {
    EndElementHandler(name: Name),
    ProcessingInstructionHandler(target: Name, data: Text),
    CommentHandler(text: Text),
    StartCdataSectionHandler(),
    EndCdataSectionHandler(),
    StartNamespaceDeclHandler(prefix: Name, uri: Name),
    EndNamespaceDeclHandler(prefix: Name),
    XmlDeclHandler(version: Text, encoding: Text, standalone: c_int),
    StartDoctypeDeclHandler(name: Name, system: Name, public: Name, has_subset: c_int),
    EndDoctypeDeclHandler(),
    AttlistDeclHandler(element: Name, name: Name, kind: Text, default: Text, is_required: c_int),
    NotationDeclHandler(name: Name, base: Name, system: Name, public: Name),
    UnparsedEntityDeclHandler(name: Name, base: Name, system: Name, public: Name, notation: Name),
    SkippedEntityHandler(name: Name, is_parameter: c_int),
    ExternalEntityRefHandler(context: Text, base: Name, system: Name, public: Name),
    NotStandaloneHandler();

    StartElementHandler = start_element,
    CharacterDataHandler = character_data,
    DefaultHandler = default::<false>,
    DefaultHandlerExpand = default::<true>,
    ElementDeclHandler = element_declaration,
    EntityDeclHandler = entity_declaration
}

impl Call<'_> {
    /// Whether Expat found no mistake.
    ///
    /// # Safety
    /// The handle must be the parser's, under its lock, and must not be parsing.
    pub unsafe fn parse(
        parser: &Parser,
        handle: Handle,
        bytes: &[u8],
        is_last: bool,
        vm: &VirtualMachine,
    ) -> PyResult<bool> {
        let call = Call { parser, handle, vm, raised: Cell::new(None) };
        let (data, last) = (std::ptr::from_ref(&call).cast(), bytes.len().saturating_sub(1) / PART);
        // SAFETY: the caller's promise. Callbacks run only in `XML_Parse`, and each time these are set before it.
        let succeeded = unsafe {
            library::XML_SetUserData(handle, data);
            library::XML_SetExternalEntityRefHandlerArg(handle, data);
            library::XML_SetUnknownEncodingHandler(handle, encoding as *const c_void, data);
            (0..=last).all(|index| {
                let part = &bytes[index * PART..bytes.len().min((index + 1) * PART)];
                library::XML_Parse(handle, part.as_ptr(), part.len() as c_int, (is_last && index == last).into()) != 0
            })
        };
        let Some(error) = call.raised.take() else { return Ok(succeeded) };
        let _dropped = std::mem::take(&mut parser.state.lock().handlers);
        Err(error)
    }

    /// An exception stops the parser, which may yet report a few more events. Those are dropped, and give 0.
    fn attempt(&self, work: impl FnOnce() -> PyResult<c_int>) -> c_int {
        self.raised.take().map_or_else(work, Err).unwrap_or_else(|error| {
            self.raised.set(Some(error));
            // SAFETY: a callback may do that, any number of times.
            unsafe { library::XML_StopParser(self.handle, false) };
            0
        })
    }

    fn emit(&self, name: &str, args: impl FnOnce() -> PyResult<Vec<PyObjectRef>>) -> c_int {
        self.attempt(|| {
            self.parser.flush(self.vm)?;
            let Some(handler) = self.parser.handler(name) else { return Ok(0) };
            let result = handler.call(args()?, self.vm)?;
            let decides = matches!(name, "ExternalEntityRefHandler" | "NotStandaloneHandler");
            if decides { result.try_into_value(self.vm) } else { Ok(0) }
        })
    }

    fn model(&self, node: &Content) -> PyResult {
        self.vm.with_recursion("in a content model", || {
            // SAFETY: it has so many children.
            let children = (0..node.count as usize).map(|index| self.model(unsafe { &*node.children.add(index) }));
            let children = self.vm.ctx.new_tuple(children.collect::<PyResult<_>>()?);
            Ok(self.vm.new_pyobj((node.kind, node.quantifier, node.name.convert(self)?, children)))
        })
    }
}

impl Argument for c_int {
    fn convert(self, call: &Call<'_>) -> PyResult {
        Ok(call.vm.new_pyobj(self))
    }
}

impl Argument for Text {
    fn convert(self, call: &Call<'_>) -> PyResult {
        // SAFETY: its callback has not returned.
        Ok(call.vm.new_pyobj(unsafe { self.read() }))
    }
}

impl Argument for Name {
    fn convert(self, call: &Call<'_>) -> PyResult {
        let name = self.0.convert(call)?;
        match &call.parser.intern {
            Some(known) if !self.0.is_null() => {
                call.vm.call_method(known.as_object(), "setdefault", (name.clone(), name))
            }
            _ => Ok(name),
        }
    }
}

/// Text that is given by its length.
fn counted(start: *const u8, length: c_int) -> Option<String> {
    // SAFETY: its callback has not returned.
    let bytes = (!start.is_null()).then(|| unsafe { std::slice::from_raw_parts(start, length as usize) })?;
    Some(String::from_utf8_lossy(bytes).into_owned())
}

extern "C" fn start_element(call: &Call<'_>, name: Name, attributes: *const Text) {
    call.emit("StartElementHandler", || {
        let State { ordered_attributes, specified_attributes, .. } = *call.parser.state.lock();
        let vm = call.vm;
        // SAFETY: it only reads a field.
        let specified = specified_attributes.then(|| unsafe { library::XML_GetSpecifiedAttributeCount(call.handle) });
        // SAFETY: names and values alternate, up to a null pointer.
        let texts = (0..).map(|index| unsafe { *attributes.add(index) }).take_while(|text| !text.is_null());
        let convert =
            |(index, text): (usize, Text)| if index % 2 == 0 { Name(text).convert(call) } else { text.convert(call) };
        let texts = texts.take(specified.map_or(usize::MAX, |count| count as usize)).enumerate();
        let texts: Vec<_> = texts.map(convert).collect::<PyResult<_>>()?;
        if ordered_attributes {
            return Ok(vec![name.convert(call)?, vm.ctx.new_list(texts).into()]);
        }
        let by_name = vm.ctx.new_dict();
        texts.chunks(2).try_for_each(|pair| by_name.set_item(&*pair[0], pair[1].clone(), vm))?;
        Ok(vec![name.convert(call)?, by_name.into()])
    });
}

extern "C" fn character_data(call: &Call<'_>, start: *const u8, length: c_int) {
    let (text, Call { parser, vm, .. }) = (counted(start, length).unwrap_or_default(), call);
    let overflows = || {
        let state = parser.state.lock();
        !state.buffer_text || state.buffer.len() + text.len() > state.buffer_size
    };
    call.attempt(|| {
        if overflows() {
            parser.flush(vm)?;
        }
        match parser.handler("CharacterDataHandler") {
            Some(handler) if overflows() => _ = handler.call((text.as_str(),), vm)?,
            Some(_) => parser.state.lock().buffer.push_str(&text),
            None => {}
        }
        Ok(0)
    });
}

extern "C" fn default<const EXPANDS: bool>(call: &Call<'_>, start: *const u8, length: c_int) {
    let name = if EXPANDS { "DefaultHandlerExpand" } else { "DefaultHandler" };
    call.emit(name, || Ok(vec![call.vm.new_pyobj(counted(start, length))]));
}

extern "C" fn element_declaration(call: &Call<'_>, name: Name, model: *const Content) {
    // SAFETY: the model is this callback's, to read and then to free.
    unsafe {
        call.emit("ElementDeclHandler", || Ok(vec![name.convert(call)?, call.model(&*model)?]));
        library::XML_FreeContentModel(call.handle, model);
    }
}

extern "C" fn entity_declaration(
    call: &Call<'_>,
    name: Name,
    is_parameter: c_int,
    value: *const u8,
    length: c_int,
    base: Name,
    system: Name,
    public: Name,
    notation: Name,
) {
    call.emit("EntityDeclHandler", || {
        let first = [name.convert(call), is_parameter.convert(call), Ok(call.vm.new_pyobj(counted(value, length)))];
        first.into_iter().chain([base, system, public, notation].map(|name| name.convert(call))).collect()
    });
}

/// Describes an encoding that Expat does not know, if Python has it and it takes one byte for each character.
extern "C" fn encoding(call: &Call<'_>, name: Text, characters: &mut Encoding) -> c_int {
    call.attempt(|| {
        let (vm, bytes) = (call.vm, call.vm.new_pyobj(Vec::from_iter(0..=u8::MAX)));
        let text: PyUtf8StrRef =
            vm.call_method(&bytes, "decode", (name.convert(call)?, "replace"))?.try_into_value(vm)?;
        let codes = text.as_str().chars().map(|it| if it == char::REPLACEMENT_CHARACTER { -1 } else { it as c_int });
        let codes = Encoding::try_from(codes.collect::<Vec<_>>());
        *characters = codes.map_err(|_| vm.new_value_error("multi-byte encodings are not supported"))?;
        Ok(1)
    })
}

//! The attributes of an `xmlparser`: its handlers, its settings and its position.

use std::ffi::{c_int, c_void};
use std::sync::OnceLock;

use rustpython_vm::builtins::{PyGetSet, PyIntRef, PyType, PyTypeRef};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::ArgIntoBool;
use rustpython_vm::{Context, Py, PyObjectRef, PyPayload, PyRef, PyResult, VirtualMachine};

use super::handlers;
use super::library::{self, Handle};
use super::parser::{Parser, State};

type Flag = fn(&mut State) -> &mut bool;
type Reading = fn(Handle) -> i64;

const FLAGS: [(&str, Flag); 4] = [
    ("ordered_attributes", |state| &mut state.ordered_attributes),
    ("specified_attributes", |state| &mut state.specified_attributes),
    ("namespace_prefixes", |state| &mut state.namespace_prefixes),
    ("buffer_text", |state| &mut state.buffer_text),
];

// SAFETY: they only read the parser, and are given its handle under its lock.
const READINGS: [(&[&str], Reading); 4] = unsafe {
    [
        (&["ErrorCode"], |it| library::XML_GetErrorCode(it).into()),
        (&["ErrorLineNumber", "CurrentLineNumber"], |it| library::XML_GetCurrentLineNumber(it) as i64),
        (&["ErrorColumnNumber", "CurrentColumnNumber"], |it| library::XML_GetCurrentColumnNumber(it) as i64),
        (&["ErrorByteIndex", "CurrentByteIndex"], |it| library::XML_GetCurrentByteIndex(it)),
    ]
};

/// The type, with all its attributes.
pub fn class(ctx: &Context) -> &'static Py<PyType> {
    static CLASS: OnceLock<PyTypeRef> = OnceLock::new();
    CLASS.get_or_init(|| {
        let owned = Parser::make_static_type();
        let class = Parser::class(ctx);
        let add = |name: &str, getset: PyRef<PyGetSet>| class.set_attr(ctx.intern_str(name), getset.into());
        for (name, callback) in handlers::all() {
            let (get, callback) = (move |it: &Py<Parser>| it.handler(name), callback.expose_provenance());
            let set = move |it: &Py<Parser>, handler, vm: &VirtualMachine| set_handler(it, name, callback, handler, vm);
            add(name, ctx.new_static_getset(name, class, get, set));
        }
        for (name, flag) in FLAGS {
            let get = move |it: &Py<Parser>| *flag(&mut it.state.lock());
            let set =
                move |it: &Py<Parser>, is_on: ArgIntoBool, vm: &VirtualMachine| set_flag(it, flag, is_on.into(), vm);
            add(name, ctx.new_static_getset(name, class, get, set));
        }
        for (names, reading) in READINGS {
            let get = move |it: &Py<Parser>, vm: &VirtualMachine| it.with(vm, reading);
            names.iter().for_each(|name| add(name, ctx.new_readonly_getset(name, class, get)));
        }
        let (size, used) =
            (|it: &Py<Parser>| it.state.lock().buffer_size, |it: &Py<Parser>| it.state.lock().buffer.len());
        add("buffer_size", ctx.new_static_getset("buffer_size", class, size, set_buffer_size));
        add("buffer_used", ctx.new_readonly_getset("buffer_used", class, used));
        add("intern", ctx.new_readonly_getset("intern", class, |it: &Py<Parser>| it.intern.clone()));
        owned
    })
}

fn set_handler(
    parser: &Parser,
    name: &'static str,
    callback: usize,
    handler: Option<PyObjectRef>,
    vm: &VirtualMachine,
) -> PyResult<()> {
    if name == "CharacterDataHandler" {
        parser.flush(vm)?;
    }
    // Expat calls these in loops, and does not look between two calls whether they are still there.
    let may_be_running = parser.is_parsing() && (name == "CharacterDataHandler" || name.starts_with("Default"));
    let callback = if handler.is_some() || may_be_running { callback } else { 0 };
    // SAFETY: each handler has a function of this name, which takes a callback of that handler's type.
    parser.with(vm, |handle| unsafe {
        let set = library::find::<unsafe extern "C" fn(Handle, *const c_void)>(&format!("XML_Set{name}"));
        set.expect("every Expat 2 has it")(handle, std::ptr::with_exposed_provenance(callback));
    })?;
    let _old = match handler {
        Some(handler) => parser.state.lock().handlers.insert(name, handler),
        None => parser.state.lock().handlers.remove(name),
    };
    Ok(())
}

fn set_flag(parser: &Parser, flag: Flag, is_on: bool, vm: &VirtualMachine) -> PyResult<()> {
    *flag(&mut parser.state.lock()) = is_on;
    let State { namespace_prefixes, buffer_text, .. } = *parser.state.lock();
    // SAFETY: it only sets a flag.
    parser.with(vm, |handle| unsafe { library::XML_SetReturnNSTriplet(handle, namespace_prefixes.into()) })?;
    if buffer_text { Ok(()) } else { parser.flush(vm) }
}

fn set_buffer_size(parser: &Py<Parser>, size: PyIntRef, vm: &VirtualMachine) -> PyResult<()> {
    let size = match size.try_to_primitive::<i64>(vm)? {
        ..=0 => return Err(vm.new_value_error("buffer_size must be greater than zero")),
        size if size <= i64::from(c_int::MAX) => size as usize,
        _ => return Err(vm.new_value_error(format!("buffer_size must not be greater than {}", c_int::MAX))),
    };
    let old = std::mem::replace(&mut parser.state.lock().buffer_size, size);
    if old == size { Ok(()) } else { parser.flush(vm) }
}

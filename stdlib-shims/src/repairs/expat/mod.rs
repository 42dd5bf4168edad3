//! Upstream's `pyexpat` is not Expat. It stops at a mistake and says nothing, drops prefixes and namespace declarations,
//! and misreads some encodings. So the module is filled anew, over the system's Expat.

pub mod element_tree;
mod handlers;
mod library;
mod parser;
mod properties;

use std::ffi::c_int;

use rustpython_vm::builtins::PyModule;
use rustpython_vm::{Py, PyObjectRef, PyResult, VirtualMachine};

use library::{EXPAT, Version};

/// What follows `XML_ERROR_` in the name of each code, from 1 on.
const ERRORS: &str = "NO_MEMORY SYNTAX NO_ELEMENTS INVALID_TOKEN UNCLOSED_TOKEN PARTIAL_CHAR TAG_MISMATCH \
    DUPLICATE_ATTRIBUTE JUNK_AFTER_DOC_ELEMENT PARAM_ENTITY_REF UNDEFINED_ENTITY RECURSIVE_ENTITY_REF ASYNC_ENTITY \
    BAD_CHAR_REF BINARY_ENTITY_REF ATTRIBUTE_EXTERNAL_ENTITY_REF MISPLACED_XML_PI UNKNOWN_ENCODING INCORRECT_ENCODING \
    UNCLOSED_CDATA_SECTION EXTERNAL_ENTITY_HANDLING NOT_STANDALONE UNEXPECTED_STATE ENTITY_DECLARED_IN_PE \
    FEATURE_REQUIRES_XML_DTD CANT_CHANGE_FEATURE_ONCE_PARSING UNBOUND_PREFIX UNDECLARING_PREFIX INCOMPLETE_PE XML_DECL \
    TEXT_DECL PUBLICID SUSPENDED NOT_SUSPENDED ABORTED FINISHED SUSPEND_PE RESERVED_PREFIX_XML RESERVED_PREFIX_XMLNS \
    RESERVED_NAMESPACE_URI INVALID_ARGUMENT NO_BUFFER AMPLIFICATION_LIMIT_BREACH NOT_STARTED";

pub(super) fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    if let Err(error) = &*EXPAT {
        let message = format!("reading XML needs libexpat.so.1 (libexpat1 on Debian): {error}");
        return Err(vm.new_import_error(message, vm.ctx.new_str("pyexpat")));
    }
    module.set_attr("XMLParserType", properties::class(&vm.ctx).to_owned(), vm)?;
    module.dict().del_item("xmlparser", vm)?;
    module.set_attr("ParserCreate", vm.new_function("ParserCreate", parser::create), vm)?;
    module.set_attr("ErrorString", vm.new_function("ErrorString", describe), vm)?;
    module.set_attr("native_encoding", vm.new_pyobj("UTF-8"), vm)?;
    module.set_attr("features", vm.ctx.new_list(features(vm)), vm)?;
    // SAFETY: the text is static.
    let (name, Version([major, minor, micro])) =
        unsafe { (library::XML_ExpatVersion().read(), library::XML_ExpatVersionInfo()) };
    module.set_attr("EXPAT_VERSION", vm.new_pyobj(name), vm)?;
    module.set_attr("version_info", vm.new_tuple((major, minor, micro)), vm)?;

    let (errors, codes, messages) = (submodule(module, "errors", vm)?, vm.ctx.new_dict(), vm.ctx.new_dict());
    for (name, code) in ERRORS.split(' ').zip(1..) {
        let Some(message) = describe(code) else { break };
        let (code, message) = (vm.new_pyobj(code), vm.new_pyobj(message));
        errors.set_attr(vm.ctx.intern_str(format!("XML_ERROR_{name}")), message.clone(), vm)?;
        codes.set_item(&*message, code.clone(), vm)?;
        messages.set_item(&*code, message, vm)?;
    }
    errors.set_attr("codes", codes, vm)?;
    errors.set_attr("messages", messages, vm)?;

    let model = submodule(module, "model", vm)?;
    let kinds = "CTYPE_EMPTY CTYPE_ANY CTYPE_MIXED CTYPE_NAME CTYPE_CHOICE CTYPE_SEQ".split(' ').zip(1..);
    let quantifiers = "CQUANT_NONE CQUANT_OPT CQUANT_REP CQUANT_PLUS".split(' ').zip(0..);
    kinds.chain(quantifiers).try_for_each(|(name, number): (&str, i32)| {
        model.set_attr(vm.ctx.intern_str(format!("XML_{name}")), vm.new_pyobj(number), vm)
    })
}

fn submodule(module: &Py<PyModule>, name: &'static str, vm: &VirtualMachine) -> PyResult {
    let (submodule, path) = (module.get_attr(name, vm)?, vm.new_pyobj(format!("pyexpat.{name}")));
    vm.sys_module.get_attr("modules", vm)?.set_item(&*path, submodule.clone(), vm)?;
    submodule.set_attr("__name__", path, vm).map(|()| submodule)
}

fn describe(code: c_int) -> Option<String> {
    // SAFETY: it takes any number, and the text is static.
    unsafe { library::XML_ErrorString(code).read() }
}

fn features(vm: &VirtualMachine) -> Vec<PyObjectRef> {
    // SAFETY: the list is static, and ends with the number 0.
    unsafe {
        let all = (0..).map(|index| &*library::XML_GetFeatureList().add(index)).take_while(|it| it.number != 0);
        all.map(|feature| vm.new_pyobj((feature.name.read(), feature.value))).collect()
    }
}

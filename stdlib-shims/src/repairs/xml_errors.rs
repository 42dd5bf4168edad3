//! Upstream's `pyexpat` stops at a mistake in a document and says nothing, so a truncated file gives half a tree.
//!
//! The mistake cannot be had from outside. So the text is kept, and read once more when its last part has come.

use std::sync::Once;

use rustpython_vm::builtins::{PyByteArray, PyBytes, PyModule, PyStr, PyTypeRef};
use rustpython_vm::function::{ArgBytesLike, FuncArgs};
use rustpython_vm::{Py, PyObject, PyResult, VirtualMachine};
use xml::ParserConfig;
use xml::common::Position;

use crate::patch::{self, Stock};

/// A parser has no dict, so the text is kept in place of a handler that upstream never calls.
const STORE: &str = "NotStandaloneHandler";
/// Expat's `XML_ERROR_SYNTAX`, which stands for every kind of mistake.
const SYNTAX_ERROR: i32 = 2;

pub(super) fn repair(vm: &VirtualMachine, module: &Py<PyModule>) -> PyResult<()> {
    static TYPE: Once = Once::new();
    let class = patch::class_in(vm, module, "XMLParserType")?;
    TYPE.call_once(|| {
        patch::method(&vm.ctx, class, "Parse", parse);
        patch::method(&vm.ctx, class, "ParseFile", parse_file);
        // `xml.sax` needs these and `ErrorString` to report a mistake.
        for (new, old) in [("ErrorLineNumber", "CurrentLineNumber"), ("ErrorColumnNumber", "CurrentColumnNumber")] {
            let getter = class.get_direct_attr(vm.ctx.intern_str(old)).expect("a parser knows its position");
            class.set_attr(vm.ctx.intern_str(new), getter);
        }
    });
    let describe = |code: i32| (code == SYNTAX_ERROR).then(|| "syntax error".to_owned());
    module.set_attr("ErrorString", vm.new_function("ErrorString", describe), vm)
}

fn parse(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let status = stock.call(args.clone(), vm)?;
    let [parser, part, rest @ ..] = args.args.as_slice() else { return Ok(status) };
    let text = parser.get_attr(STORE, vm)?.downcast::<PyByteArray>().unwrap_or_else(|_| vm.ctx.new_bytearray(vec![]));
    let bytes = part.downcast_ref::<PyStr>().map(|it| it.as_bytes());
    text.borrow_buf_mut().extend(bytes.or(part.downcast_ref::<PyBytes>().map(|it| it.as_bytes())).unwrap_or_default());
    if !rest.first().map_or(Ok(false), |is_last| is_last.clone().is_true(vm))? {
        return parser.set_attr(STORE, text, vm).map(|()| status);
    }
    parser.set_attr(STORE, vm.ctx.none(), vm)?;
    let text = std::mem::take(&mut *text.borrow_buf_mut());
    check(&text, vm).map(|()| status)
}

fn parse_file(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let [parser, file] = args.args.as_slice() else { return stock.call(args, vm) };
    vm.call_method(parser, "Parse", (vm.ctx.new_bytes(read(file, vm)?), true))
}

fn read(file: &PyObject, vm: &VirtualMachine) -> PyResult<Vec<u8>> {
    let bytes: ArgBytesLike = vm.call_method(file, "read", ())?.try_into_value(vm)?;
    Ok(bytes.with_ref(<[u8]>::to_vec))
}

fn check(text: &[u8], vm: &VirtualMachine) -> PyResult<()> {
    let events = ParserConfig::new().allow_multiple_root_elements(false).create_reader(text);
    let Some(mistake) = events.into_iter().find_map(Result::err) else { return Ok(()) };
    let (line, column) = (mistake.position().row + 1, mistake.position().column);
    let cause = mistake.to_string();
    let cause = cause.trim_start_matches(&mistake.position().to_string()).trim_start();
    let class: PyTypeRef = vm.import("pyexpat", 0)?.get_attr("ExpatError", vm)?.try_into_value(vm)?;
    let error = vm.new_exception_msg(class, format!("{cause}: line {line}, column {column}").into());
    let fields: &PyObject = error.as_ref();
    fields.set_attr("code", vm.ctx.new_int(SYNTAX_ERROR), vm)?;
    fields.set_attr("lineno", vm.ctx.new_int(line), vm)?;
    fields.set_attr("offset", vm.ctx.new_int(column), vm)?;
    Err(error)
}

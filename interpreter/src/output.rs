//! Sends `sys.stdout` and `sys.stderr` to the host's writers.

use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::convert::ToPyException;
use rustpython_vm::function::{ArgBytesLike, FuncArgs, KwArgs};
use rustpython_vm::{Py, PyPayload, PyResult, VirtualMachine, pyclass};

use crate::engine::sealed;
use crate::function::without_panic;

/// Keeps what is written to it in memory. Its clones share the text.
///
/// ```
/// let output = pyp::Capture::new();
/// let runtime = pyp::Builder::new().stdout(output.clone()).build()?;
/// runtime.run_string("print('six', 2 * 3)")?;
/// assert_eq!(output.take(), "six 6\n");
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Capture(Arc<Mutex<Vec<u8>>>);

impl Capture {
    /// An empty one.
    pub fn new() -> Self {
        Self::default()
    }

    /// Removes and gives what has been written. Bytes that are not UTF-8 become U+FFFD.
    pub fn take(&self) -> String {
        String::from_utf8_lossy(&self.take_bytes()).into_owned()
    }

    /// The same, as it was written.
    pub fn take_bytes(&self) -> Vec<u8> {
        std::mem::take(&mut self.0.lock())
    }
}

impl Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) type Writer = Arc<Mutex<dyn Write + Send>>;

/// Replaces `sys.stdout` or `sys.stderr`.
pub(crate) fn redirect(name: &'static str, writer: &Writer, vm: &VirtualMachine) -> PyResult<()> {
    let bytes =
        HostStream { name, writer: Arc::clone(writer) }.into_ref_with_type(vm, HostStream::make_static_type())?;
    let errors = if name == "stderr" { "backslashreplace" } else { "surrogateescape" };
    let (line_buffering, write_through) = (false, true);
    let arguments = (bytes, "utf-8", errors, "\n", line_buffering, write_through);
    let text = vm.call_method(&*vm.import("_io", 0)?, "TextIOWrapper", arguments)?;
    vm.sys_module.dict().set_item(format!("__{name}__").as_str(), text.clone(), vm)?;
    vm.sys_module.set_attr(name, text, vm)
}

/// Makes `print` behave as `println!` does. To flush after each call instead would cost more than the call.
pub(crate) fn write_whole_lines(vm: &VirtualMachine) {
    let is_direct = |stream: &rustpython_vm::PyObjectRef| {
        stream.get_attr("write_through", vm).and_then(|it| it.is_true(vm)).unwrap_or(true)
    };
    if let Some(stream) = vm.sys_module.get_attr("__stdout__", vm).ok().filter(|stream| !is_direct(stream)) {
        let choices: KwArgs = [("line_buffering".to_owned(), vm.new_pyobj(true))].into_iter().collect();
        // The program may have closed it.
        let _ = vm.call_method(&stream, "reconfigure", FuncArgs::from(choices));
    }
}

/// Compiled code knows this class by its name, as one that runs no Python.
#[pyclass(name = "HostStream", module = false)]
#[derive(PyPayload)]
struct HostStream {
    name: &'static str,
    writer: Writer,
}

#[pyclass(flags(DISALLOW_INSTANTIATION))]
impl HostStream {
    #[pymethod]
    fn write(zelf: &Py<Self>, bytes: ArgBytesLike, vm: &VirtualMachine) -> PyResult<usize> {
        let bytes = bytes.borrow_buf().to_vec();
        zelf.with_writer("write", vm, |writer| writer.write_all(&bytes)).map(|()| bytes.len())
    }

    #[pymethod]
    fn flush(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult<()> {
        zelf.with_writer("flush", vm, |writer| writer.flush())
    }

    /// The writer is the host's, so it stays open.
    #[pymethod]
    fn close(zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult<()> {
        Self::flush(zelf, vm)
    }

    #[pymethod]
    fn fileno(_zelf: &Py<Self>, vm: &VirtualMachine) -> PyResult {
        let error = vm.call_method(&*vm.import("_io", 0)?, "UnsupportedOperation", ("fileno",))?;
        Err(error.try_into_value(vm)?)
    }

    #[pymethod]
    fn writable(_zelf: &Py<Self>) -> bool {
        true
    }

    #[pymethod(name = "readable")]
    #[pymethod(name = "seekable")]
    #[pymethod(name = "isatty")]
    #[pygetset(name = "closed")]
    fn never(_zelf: &Py<Self>) -> bool {
        false
    }

    #[pygetset]
    fn name(zelf: &Py<Self>) -> String {
        format!("<{}>", zelf.name)
    }

    fn with_writer(
        &self,
        method: &str,
        vm: &VirtualMachine,
        work: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> PyResult<()> {
        let result = vm.allow_threads(|| sealed(|| without_panic(method, || Ok(work(&mut *self.writer.lock())))));
        result.map_err(|panic| panic.into_exception(vm))?.map_err(|error| error.to_pyexception(vm))
    }
}

impl std::fmt::Debug for HostStream {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

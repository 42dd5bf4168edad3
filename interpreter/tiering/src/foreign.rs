//! A Rust closure as a Python callable, and the way that compiled code calls a pure one.
//!
//! The VM's own built-in functions never free their closures, so a runtime could not be dropped whole with those.

use pyp_analyzer::ir::{Function, Routine, Ty};
use pyp_lifter::{Builtin, Effect, Foreign, Gives, Native};
use rustpython_vm::class::PyClassImpl;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::types::{Callable, Representable};
use rustpython_vm::{Py, PyObjectRef, PyPayload, PyResult, VirtualMachine, pyclass};

type Body = Box<dyn Fn(FuncArgs, &VirtualMachine) -> PyResult + Send + Sync>;
type Words = [i64; Foreign::MOST_PARAMETERS];

#[pyclass(name = "rust_function", module = false)]
#[derive(PyPayload)]
pub struct RustFunction {
    name: String,
    body: Body,
    pure: Option<PureBody>,
}

type Call = dyn Fn(&Words) -> Option<i64> + Send + Sync;

/// The same function on the bits of numbers.
pub struct PureBody {
    pub parameters: Vec<Ty>,
    pub result: Ty,
    /// It must run no Python and never unwind. With `None`, the interpreter makes the call again.
    pub call: Box<Call>,
}

static CALL: Routine = Routine { name: "rust_function", function: Function::Int7(call) };

#[pyclass(with(Callable, Representable), flags(DISALLOW_INSTANTIATION))]
impl RustFunction {
    pub fn object(
        name: impl Into<String>,
        body: impl Fn(FuncArgs, &VirtualMachine) -> PyResult + Send + Sync + 'static,
        pure: Option<PureBody>,
        vm: &VirtualMachine,
    ) -> PyObjectRef {
        let function = Self { name: name.into(), body: Box::new(body), pure };
        function.into_ref_with_type(vm, Self::make_static_type()).expect("its own type").into()
    }

    #[pygetset(name = "__name__")]
    fn name(zelf: &Py<Self>) -> String {
        zelf.name.clone()
    }

    /// How compiled code may call it.
    pub(crate) fn native(&self) -> Option<Native> {
        let pure = self.pure.as_ref()?;
        let foreign = Foreign {
            routine: &CALL,
            address: std::ptr::from_ref(pure) as usize,
            parameters: std::array::from_fn(|index| pure.parameters.get(index).copied().unwrap_or(Ty::Unit)),
            result: pure.result,
        };
        let gives = match pure.result {
            Ty::Float => Gives::Float,
            Ty::Bool => Gives::Bool,
            _ => Gives::Int,
        };
        Some(Native {
            builtin: Some(Builtin::Foreign(foreign)),
            effect: Effect::Reads,
            gives,
            binds: false,
            owner: None,
        })
    }
}

unsafe extern "C" fn call(address: i64, a: i64, b: i64, c: i64, d: i64, e: i64, f: i64) -> i64 {
    // SAFETY: a region is entered only with a function that has this address, and holds it until it leaves.
    let pure = unsafe { &*(address as *const PureBody) };
    (pure.call)(&[a, b, c, d, e, f]).unwrap_or(Foreign::FAILED)
}

impl Callable for RustFunction {
    type Args = FuncArgs;

    fn call(function: &Py<Self>, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
        (function.body)(args, vm)
    }
}

impl Representable for RustFunction {
    fn repr_str(function: &Py<Self>, _: &VirtualMachine) -> PyResult<String> {
        Ok(format!("<Rust function {}>", function.name))
    }
}

impl std::fmt::Debug for RustFunction {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name)
    }
}

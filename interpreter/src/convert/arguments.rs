//! The arguments of a call into Python, and the call itself, which is what a loan lasts for.

use std::sync::atomic::Ordering::Relaxed;

use pyp_arrays::Loan;
use rustpython_vm::PyObjectRef;
use rustpython_vm::function::FuncArgs;

use super::{IntoPython, Python, Value};
use crate::{Result, output};

/// What can be passed to a Python function: any [`IntoPython`], a [`Keyword`], or a slice to lend.
///
/// `&[T]` and `&mut [T]`, and references to a `Vec<T>` or a `[T; N]`, are lent as NumPy arrays of one axis, where `T`
/// is an [`Element`](crate::Element). [`Array`](crate::Array) gives them a shape.
pub trait Argument: sealed::Pass {}
impl<T: sealed::Pass> Argument for T {}

/// A tuple of up to twelve [`Argument`]s. One alone is written `(x,)`, and none `()`.
pub trait Arguments: sealed::PassAll {}
impl<T: sealed::PassAll> Arguments for T {}

/// An argument that is passed by name.
///
/// ```
/// let runtime = pyp::Runtime::new()?;
/// let sorted: Vec<i32> = runtime.call("sorted", (vec![1, 3, 2], pyp::Keyword("reverse", true)))?;
/// assert_eq!(sorted, [3, 2, 1]);
/// # Ok::<(), pyp::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Keyword<'a, T>(pub &'a str, pub T);

/// Nothing outside can name these, so nothing else can begin a loan, or end one.
pub(super) mod sealed {
    use super::{FuncArgs, Loan, Python, Result};

    pub struct Call<'py> {
        pub(crate) py: Python<'py>,
        pub(crate) args: FuncArgs,
        pub(crate) loans: Vec<Lent>,
    }

    pub(crate) struct Lent {
        pub loan: Option<Loan>,
        /// Bytes that must be left as 0 or 1.
        pub bools: Option<std::ptr::NonNull<[u8]>>,
    }

    pub trait Pass {
        /// Adds one positional argument or one keyword.
        fn pass(self, call: &mut Call<'_>) -> Result<()>;
    }

    pub trait PassAll {
        fn pass_all(self, call: &mut Call<'_>) -> Result<()>;
    }
}

use sealed::{Call, Lent, Pass, PassAll};

/// The result is converted before the loans end, so one that is a view of a lent array costs no copy of the whole.
pub(super) fn call<'py, T>(
    function: &Value<'py>,
    arguments: impl Arguments,
    convert: impl FnOnce(Value<'py>) -> Result<T>,
) -> Result<T> {
    let py = function.py;
    if !py.core.writes_whole_lines.load(Relaxed) {
        py.core.writes_whole_lines.store(true, Relaxed);
        output::write_whole_lines(py.vm);
    }
    let mut call = Call { py, args: FuncArgs::default(), loans: Vec::new() };
    arguments.pass_all(&mut call)?;
    let args = std::mem::take(&mut call.args);
    convert(py.checked(function.object.call_with_args(args, py.vm))?)
}

impl Drop for Lent {
    fn drop(&mut self) {
        self.loan = None;
        if let Some(mut bools) = self.bools {
            // SAFETY: the call still has the caller's `&mut`, and Python no longer has the bytes.
            unsafe { bools.as_mut() }.iter_mut().for_each(|byte| *byte = (*byte != 0).into());
        }
    }
}

impl Call<'_> {
    pub(super) fn push(&mut self, argument: PyObjectRef) {
        self.args.args.push(argument);
    }
}

impl<T: IntoPython> Pass for T {
    fn pass(self, call: &mut Call<'_>) -> Result<()> {
        call.push(self.into_python(call.py)?.object);
        Ok(())
    }
}

impl<T: Argument> Pass for Keyword<'_, T> {
    fn pass(self, call: &mut Call<'_>) -> Result<()> {
        let before = call.args.args.len();
        self.1.pass(call)?;
        let value = call.args.args.drain(before..).next();
        let is_new = value.is_some_and(|value| call.args.kwargs.insert(self.0.into(), value).is_none());
        is_new.then_some(()).ok_or_else(|| crate::Error::exception("TypeError", format!("two keywords: '{}'", self.0)))
    }
}

impl PassAll for () {
    fn pass_all(self, _: &mut Call<'_>) -> Result<()> {
        Ok(())
    }
}

macro_rules! tuple {
    ($($name:ident: $ty:ident),+) => {
        impl<$($ty: Argument),+> PassAll for ($($ty,)+) {
            fn pass_all(self, call: &mut Call<'_>) -> Result<()> {
                let ($($name,)+) = self;
                $($name.pass(call)?;)+
                Ok(())
            }
        }
    };
}

for_each_length!(tuple);

//! Rust functions and modules for Python to use.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use pyp_analyzer::ir::Ty;
use pyp_tiering::{PureBody, RustFunction};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, VirtualMachine};

use crate::engine::sealed;
use crate::{Error, FromPython, IntoPython, Python, Result, Value, relay};
use private::{Answer, Body, OnWords, Word};

/// A Rust function that Python can call. It can be set as a variable, or passed as an argument.
///
/// Python passes its arguments by position. If it returns an `Err`, or panics, Python gets an exception.
///
/// ```
/// let runtime = pyp::Runtime::new()?;
/// let length = pyp::Function::new("length", |word: String| word.len());
/// let longest: String = runtime.call("max", (["a", "ccc", "bb"], pyp::Keyword("key", length)))?;
/// assert_eq!(longest, "ccc");
/// # Ok::<(), pyp::Error>(())
/// ```
pub struct Function(Maker);

/// A module of Rust functions and values, for [`Runtime::register_module`](crate::Runtime::register_module).
///
/// ```
/// let units = pyp::Module::new("units")
///     .value("BOILING", 100.0)
///     .pure_function("fahrenheit", |celsius: f64| celsius * 1.8 + 32.0)
///     .function("parse", |text: String| text.parse::<f64>());
/// let runtime = pyp::Runtime::new()?;
/// runtime.register_module(units)?;
/// runtime.run_string("from units import *")?;
/// assert_eq!(runtime.eval::<f64>("fahrenheit(BOILING - parse('90'))")?, 50.0);
/// # Ok::<(), pyp::Error>(())
/// ```
pub struct Module {
    name: String,
    members: Vec<(String, Maker)>,
}

type Maker = Box<dyn for<'py> FnOnce(Python<'py>) -> Result<Value<'py>> + Send>;

/// A closure or function of up to twelve [`FromPython`] arguments, with an [`IntoPython`] result.
///
/// Python's own threads may call it, so it is `Fn + Send + Sync`. State that changes goes in a `Mutex` or an atomic.
pub trait RustFn<Parameters>: Body<Parameters> {}
impl<F: Body<P>, P> RustFn<P> for F {}

/// A [`RustFn`] of up to six [`Number`]s, whose result is a `Number` or a `Result` of one.
pub trait PureFn<Parameters>: RustFn<Parameters> + OnWords<Parameters> {}
impl<F: Body<P> + OnWords<P>, P> PureFn<P> for F {}

/// What compiled code passes to a pure function directly: `bool`, `f32`, `f64`, and the integers of up to 64 bits.
pub trait Number: Word {}
impl<T: Word> Number for T {}

impl Function {
    /// `name` is for messages. The function may itself call the runtime, through an [`Object`](crate::Object).
    pub fn new<P>(name: impl Into<String>, function: impl RustFn<P>) -> Self {
        let name = name.into();
        Self(Box::new(move |py| Ok(callable(name, Arc::new(function), None, py))))
    }

    /// A function that compiled loops call directly, from many threads at once.
    ///
    /// Its result must depend only on its arguments, and it must have no effect. pyp may leave a call out, repeat it,
    /// or make one for an iteration that the program never reaches, so it must also return for any arguments.
    /// It cannot call the runtime. An `Err` or a panic raises at the iteration where the program would meet it first.
    pub fn pure<P, F: PureFn<P>>(name: impl Into<String>, function: F) -> Self {
        let (name, function) = (name.into(), Arc::new(function));
        Self(Box::new(move |py| {
            let (own, stopper) = (Arc::clone(&function), Arc::clone(&py.core.stopper));
            let attempt = move |words: &_| sealed(|| catch_unwind(AssertUnwindSafe(|| own.on_words(words))).ok()?);
            // A kernel may make many calls between two looks at whether it should stop.
            let call = Box::new(move |words: &_| if stopper.is_stopping() { None } else { attempt(words) });
            let (parameters, result) = F::signature();
            Ok(callable(name, function, Some(PureBody { parameters, result, call }), py))
        }))
    }
}

fn callable<P>(name: String, function: Arc<impl Body<P>>, pure: Option<PureBody>, py: Python<'_>) -> Value<'_> {
    let (core, label, is_pure) = (Arc::downgrade(py.core), name.clone(), pure.is_some());
    let body = move |args: FuncArgs, vm: &VirtualMachine| {
        let core = core.upgrade().ok_or_else(|| Error::Closed.into_exception(vm))?;
        let py = Python { vm, core: &core };
        if !args.kwargs.is_empty() {
            return Err(vm.new_type_error(format!("{label}() takes no keyword arguments")));
        }
        let attempt = || without_panic(&label, || function.invoke(&label, args.args, is_pure, py));
        relay::raising(vm, || if is_pure { sealed(attempt) } else { attempt() }).map(|value| value.object)
    };
    py.value(RustFunction::object(name, body, pure, py.vm))
}

/// Turns a panic in the host's code into an exception.
pub(crate) fn without_panic<T>(name: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
        Err(Error::exception("RuntimeError", format!("{name}() panicked: {}", message.unwrap_or("no message"))))
    })
}

impl IntoPython for Function {
    fn into_python(self, py: Python<'_>) -> Result<Value<'_>> {
        self.0(py)
    }
}

impl Module {
    /// An empty module that `import name` will find.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), members: Vec::new() }
    }

    /// Adds a function, as [`Function::new`] makes it.
    pub fn function<P>(self, name: &str, function: impl RustFn<P>) -> Self {
        self.value(name, Function::new(name, function))
    }

    /// Adds a function that parallel loops can call, as [`Function::pure`] makes it.
    pub fn pure_function<P>(self, name: &str, function: impl PureFn<P>) -> Self {
        self.value(name, Function::pure(name, function))
    }

    /// Adds any other value.
    pub fn value(mut self, name: &str, value: impl IntoPython + Send + 'static) -> Self {
        self.members.push((name.to_owned(), Box::new(|py| value.into_python(py))));
        self
    }

    pub(crate) fn register(self, py: Python<'_>) -> Result<()> {
        let (vm, members) = (py.vm, py.vm.ctx.new_dict());
        let module: PyObjectRef = vm.new_module(&self.name, members.clone(), None).into();
        for (name, make) in self.members {
            py.check(members.set_item(name.as_str(), make(py)?.object, vm))?;
        }
        if let Some((package, name)) = self.name.rsplit_once('.') {
            py.check(py.import(package)?.object.set_attr(&vm.ctx.new_str(name), module.clone(), vm))?;
        }
        py.check(vm.sys_module.get_attr("modules", vm).and_then(|all| all.set_item(self.name.as_str(), module, vm)))
    }
}

mod private {
    use super::{PyObjectRef, Python, Result, Ty, Value};

    pub trait Body<P>: Send + Sync + 'static {
        fn invoke<'py>(&self, name: &str, args: Vec<PyObjectRef>, is_pure: bool, py: Python<'py>)
        -> Result<Value<'py>>;
    }

    pub trait OnWords<P> {
        fn signature() -> (Vec<Ty>, Ty);
        fn on_words(&self, words: &[i64; 6]) -> Option<i64>;
    }

    /// `None` leaves a value that does not fit to the interpreter.
    pub trait Word: Sized {
        const TY: Ty;
        fn from_word(word: i64) -> Option<Self>;
        fn to_word(self) -> Option<i64>;
    }

    pub trait Answer {
        type Number: Word;
        fn number(self) -> Option<Self::Number>;
    }
}

macro_rules! bodies {
    ($($name:ident: $ty:ident),*) => {
        impl<Func, R, $($ty: FromPython),*> Body<($($ty,)*)> for Func
        where
            Func: Fn($($ty),*) -> R + Send + Sync + 'static,
            R: IntoPython,
        {
            fn invoke<'py>(&self, name: &str, args: Vec<PyObjectRef>, is_pure: bool, py: Python<'py>) -> Result<Value<'py>> {
                let [$($name),*] = counted(name, args)?;
                $(let $name = py.value($name).extract()?;)*
                let call = move || self($($name),*);
                // While a thread is attached, the collections of all runtimes wait for it.
                if is_pure { call() } else { py.vm.allow_threads(call) }.into_python(py)
            }
        }
    };
}

bodies!();
for_each_length!(bodies);

fn counted<const N: usize>(name: &str, args: Vec<PyObjectRef>) -> Result<[PyObjectRef; N]> {
    args.try_into().map_err(|args: Vec<_>| {
        let plural = if N == 1 { "" } else { "s" };
        Error::exception("TypeError", format!("{name}() takes {N} argument{plural} ({} given)", args.len()))
    })
}

macro_rules! pure_bodies {
    ($(($($index:literal: $ty:ident),*))*) => {$(
        impl<Func: Fn($($ty),*) -> R, R: Answer, $($ty: Word),*> OnWords<($($ty,)*)> for Func {
            fn signature() -> (Vec<Ty>, Ty) {
                (vec![$($ty::TY),*], R::Number::TY)
            }

            fn on_words(&self, _words: &[i64; 6]) -> Option<i64> {
                self($($ty::from_word(_words[$index])?),*).number()?.to_word()
            }
        }
    )*};
}

pure_bodies!(() (0: A) (0: A, 1: B) (0: A, 1: B, 2: C) (0: A, 1: B, 2: C, 3: D) (0: A, 1: B, 2: C, 3: D, 4: E));
pure_bodies!((0: A, 1: B, 2: C, 3: D, 4: E, 5: F));

macro_rules! words {
    ($kind:ident, $from:expr, $to:expr, $($ty:ty)*) => {$(
        impl Word for $ty {
            const TY: Ty = Ty::$kind;

            fn from_word(word: i64) -> Option<Self> {
                $from(word)
            }

            fn to_word(self) -> Option<i64> {
                $to(self)
            }
        }

        impl Answer for $ty {
            type Number = Self;

            fn number(self) -> Option<Self> {
                Some(self)
            }
        }
    )*};
}

words!(Bool, |word| Some(word != 0), |truth| Some(i64::from(truth)), bool);
words!(Int, fitted, fitted, i8 i16 i32 i64 isize u8 u16 u32 u64 usize);
words!(Float, |word: i64| Some(f64::from_bits(word.cast_unsigned()) as Self), float_word, f32 f64);

fn fitted<T: TryInto<U>, U>(int: T) -> Option<U> {
    int.try_into().ok()
}

/// A NaN that is returned is a new object, so it must not carry an argument's identity.
fn float_word(float: impl Into<f64>) -> Option<i64> {
    let float = float.into();
    Some(if float.is_nan() { pyp_backends::nan::ordinary(float) } else { float }.to_bits().cast_signed())
}

impl<T: Word, E> Answer for std::result::Result<T, E> {
    type Number = T;

    fn number(self) -> Option<T> {
        self.ok()
    }
}

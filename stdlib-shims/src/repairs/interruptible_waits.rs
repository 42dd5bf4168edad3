//! Upstream does not run signal handlers while a thread waits for a lock or for another thread. So Ctrl-C does
//! nothing during `Event.wait()`, `Queue.get()`, `Thread.join()` and everything else that is built on those.
//!
//! The main thread, the only one that handles signals, now waits in short slices.

use std::sync::Once;
use std::time::{Duration, Instant};

use rustpython_vm::builtins::{PyFloat, PyInt, PyModule};
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyResult, VirtualMachine};

use crate::patch::{self, Stock};

/// The longest that a signal handler is kept waiting.
const SLICE: Duration = Duration::from_millis(20);

/// In seconds. The stock methods take longer timeouts, so that they refuse the absurd ones.
const LONGEST_TIMEOUT: f64 = 1e9;

pub(super) fn repair(vm: &VirtualMachine, thread: &Py<PyModule>) -> PyResult<()> {
    static TYPES: Once = Once::new();
    let locks = [patch::class_in(vm, thread, "lock")?, patch::class_in(vm, thread, "RLock")?];
    let handle = patch::class_in(vm, thread, "_ThreadHandle")?;
    TYPES.call_once(|| {
        for class in locks {
            let stock_acquire = Stock::method(class, "acquire", &vm.ctx);
            patch::method(&vm.ctx, class, "acquire", acquire);
            patch::method(&vm.ctx, class, "__enter__", move |stock, args, vm| {
                if args.args.len() == 1 { acquire(stock_acquire, args, vm) } else { stock.call(args, vm) }
            });
        }
        patch::method(&vm.ctx, handle, "join", join);
    });
    patch::function(vm, thread, "_shutdown", wait_for_threads)
}

/// Has sleeping, and the waits of `selectors` and so of `asyncio`, come in slices too. Only a signal of the system's ends
/// them otherwise, and an embedded VM gets none.
pub fn slice_sleeps(vm: &VirtualMachine) -> PyResult<()> {
    static TYPES: Once = Once::new();
    let select = super::native_module(vm, "select")?;
    let poll_class = vm.call_method(select.as_object(), "poll", ())?.class().to_owned();
    let epoll_class = patch::class_in(vm, &select, "epoll").ok();
    TYPES.call_once(|| {
        patch::method(&vm.ctx, Box::leak(Box::new(poll_class)), "poll", |stock, args, vm| poll(stock, args, 1e3, vm));
        if let Some(class) = epoll_class {
            patch::method(&vm.ctx, class, "poll", |stock, args, vm| poll(stock, args, 1.0, vm));
        }
    });
    patch::function(vm, &*super::native_module(vm, "time")?, "sleep", sleep)
}

/// Sets the flag that makes a VM look for signals. The process has only one, and the first VM to see it clears it.
pub fn ring_signal_bell() {
    let (sender, _receiver) = rustpython_vm::signal::user_signal_channel();
    let _ = sender.send(Box::new(|_| Ok(())));
}

/// Handles this VM's signals, even if another has taken the flag meanwhile.
fn poll_signals(vm: &VirtualMachine) -> PyResult<()> {
    ring_signal_bell();
    vm.check_signals()
}

fn acquire(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let given = |position: usize, name| args.args.get(position).or_else(|| args.kwargs.get(name));
    let (blocking, timeout) = (given(1, "blocking"), given(2, "timeout"));
    let understood = args.args.len() + args.kwargs.len() == 1 + blocking.iter().chain(&timeout).count();
    let blocks = blocking.is_none_or(|blocking| blocking.downcastable::<PyInt>() && seconds(blocking, vm) == Some(1.0));
    let timeout = timeout.map_or(Some(-1.0), |timeout| seconds(timeout, vm));
    let timeout = match timeout {
        _ if !understood || !blocks || !is_main_thread(vm) => return stock.call(args, vm),
        Some(-1.0) => None,
        Some(timeout @ 0.0..LONGEST_TIMEOUT) => Some(timeout),
        _ => return stock.call(args, vm),
    };
    let lock = &args.args[0];
    let acquired = stock.call((lock.clone(), false), vm)?.is(&vm.ctx.true_value)
        || in_slices(timeout, vm, |slice| Ok(stock.call((lock.clone(), true, slice), vm)?.is(&vm.ctx.true_value)))?;
    Ok(vm.ctx.new_bool(acquired).into())
}

fn join(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let timeout = match args.args.get(1).filter(|timeout| !vm.is_none(timeout)).map(|timeout| seconds(timeout, vm)) {
        _ if args.args.len() > 2 || !args.kwargs.is_empty() || !is_main_thread(vm) => return stock.call(args, vm),
        None => None,
        Some(Some(timeout @ 0.0..LONGEST_TIMEOUT)) => Some(timeout),
        Some(_) => return stock.call(args, vm),
    };
    let handle = &args.args[0];
    let done = in_slices(timeout, vm, |slice| {
        stock.call((handle.clone(), slice), vm)?;
        vm.call_method(handle, "is_done", ())?.is_true(vm)
    })?;
    if done { stock.call((handle.clone(),), vm) } else { Ok(vm.ctx.none()) }
}

fn sleep(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    match args.args.first().and_then(|length| seconds(length, vm)) {
        Some(length @ 0.0..LONGEST_TIMEOUT) if args.args.len() == 1 && args.kwargs.is_empty() => {
            in_slices(Some(length), vm, |slice| stock.call((slice,), vm).map(|_| false)).map(|_| vm.ctx.none())
        }
        _ => stock.call(args, vm),
    }
}

/// The timeout is in units of which a second has `per_second`.
fn poll(stock: Stock, mut args: FuncArgs, per_second: f64, vm: &VirtualMachine) -> PyResult {
    let given = args.args.get(1).filter(|timeout| !vm.is_none(timeout));
    let timeout = match given.map_or(Some(-1.0), |timeout| seconds(timeout, vm)).map(|it| it / per_second) {
        _ if args.args.is_empty() || !args.kwargs.is_empty() => return stock.call(args, vm),
        Some(timeout @ 0.0..LONGEST_TIMEOUT) => Some(timeout),
        Some(-1.0..0.0) => None,
        _ => return stock.call(args, vm),
    };
    args.args.resize(args.args.len().max(2), vm.ctx.none());
    let mut events = vm.ctx.none();
    in_slices(timeout, vm, |slice| {
        args.args[1] = vm.new_pyobj(slice * per_second);
        events = stock.call(args.clone(), vm)?;
        events.clone().is_true(vm)
    })?;
    Ok(events)
}

/// The wait at exit. The stock function is left with the threads that `threading` does not know.
fn wait_for_threads(stock: Stock, args: FuncArgs, vm: &VirtualMachine) -> PyResult {
    let threading = vm.import("threading", 0)?;
    let current = vm.call_method(&threading, "current_thread", ())?;
    for thread in vm.call_method(&threading, "enumerate", ())?.try_to_value::<Vec<PyObjectRef>>(vm)? {
        let awaited = !thread.is(&current) && !thread.get_attr("daemon", vm)?.is_true(vm)?;
        // One that another thread is still starting cannot be joined yet.
        if awaited && vm.call_method(&*thread.get_attr("_started", vm)?, "is_set", ())?.is_true(vm)? {
            vm.call_method(&*thread.get_attr("_os_thread_handle", vm)?, "join", ())?;
        }
    }
    stock.call(args, vm)
}

/// Calls `wait` with a number of seconds until it succeeds or the time is up, and runs signal handlers in between.
fn in_slices(timeout: Option<f64>, vm: &VirtualMachine, mut wait: impl FnMut(f64) -> PyResult<bool>) -> PyResult<bool> {
    let deadline = timeout.map(|timeout| Instant::now() + Duration::from_secs_f64(timeout));
    loop {
        let left = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        if wait(left.min(SLICE).as_secs_f64())? {
            return Ok(true);
        }
        if left <= SLICE {
            return Ok(false);
        }
        poll_signals(vm)?;
    }
}

fn seconds(number: &PyObject, vm: &VirtualMachine) -> Option<f64> {
    let is_number = number.downcastable::<PyFloat>() || number.downcastable::<PyInt>();
    is_number.then(|| number.try_float(vm).ok()).flatten().map(|seconds| seconds.to_f64())
}

fn is_main_thread(vm: &VirtualMachine) -> bool {
    vm.state.main_thread_ident.load() == rustpython_vm::stdlib::_thread::get_ident()
}

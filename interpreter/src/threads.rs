//! What a runtime does about the threads that its Python starts.
//!
//! None may see memory that the host has lent, since it could still be using that when the call returns. In a guest,
//! each also listens for a stop, and uses the runtime's own crew.

use std::sync::Arc;

use pyp_arrays::Loan;
use pyp_backends::evaluate::crew::Crew;
use pyp_stdlib_shims::patch;
use pyp_tiering::RustFunction;
use rustpython_vm::builtins::PyModule;
use rustpython_vm::common::wtf8::Wtf8;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, PyRef, PyResult, VirtualMachine};

use crate::stop::{Stopper, listen_on_new_thread, release_import_lock};

pub(crate) struct Threads {
    /// The command uses the process's.
    crew: Option<Crew>,
    stopper: Arc<Stopper>,
    /// Each thread has a share from before it starts. The VM counts it only later.
    shares: Arc<()>,
}

impl Threads {
    pub fn new(is_guest: bool, stopper: &Arc<Stopper>) -> Self {
        Self { crew: is_guest.then(Crew::default), stopper: Arc::clone(stopper), shares: Arc::default() }
    }

    pub fn with_crew<T>(&self, work: impl FnOnce() -> T) -> T {
        match &self.crew {
            Some(crew) => crew.using(work),
            None => work(),
        }
    }

    /// Whether Python may have a thread besides the host's.
    pub fn any(&self, vm: &VirtualMachine) -> bool {
        Arc::strong_count(&self.shares) > 1 || vm.state.thread_count.load() > 0
    }

    pub fn watch_starts(self: &Arc<Self>, vm: &VirtualMachine) -> PyResult<()> {
        let module: PyRef<PyModule> = vm.import("_thread", 0)?.try_into_value(vm)?;
        for name in ["start_new_thread", "start_joinable_thread"] {
            let threads = Arc::downgrade(self);
            patch::function(vm, &module, name, move |stock, mut args, vm| {
                Loan::move_all();
                let function = args.args.first_mut().or_else(|| args.kwargs.get_mut(Wtf8::new("function")));
                if let Some((threads, function)) = threads.upgrade().zip(function.filter(|it| it.is_callable())) {
                    *function = threads.adopt(function.clone(), vm);
                }
                stock.call(args, vm)
            })?;
        }
        Ok(())
    }

    /// What the thread runs in place of `function`.
    fn adopt(self: Arc<Self>, function: PyObjectRef, vm: &VirtualMachine) -> PyObjectRef {
        let share = Arc::clone(&self.shares);
        if self.crew.is_none() {
            // A thread that listened would take the process's signals from the main one. So its end goes unseen.
            std::mem::forget(share);
            return function;
        }
        let body = move |args: FuncArgs, vm: &VirtualMachine| {
            let _held = (&share, listen_on_new_thread(&self.stopper, vm)?);
            let result = self.with_crew(|| function.call(args, vm));
            release_import_lock(vm);
            result
        };
        RustFunction::object("thread", body, None, vm)
    }
}

//! Lets the other runtimes of the process go on while this one is in compiled code.
//!
//! A collection stops every VM, and waits for each thread that is attached to one. Compiled code touches the VM's
//! objects only through its host, so in company it runs detached, and attaches for each request.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use parking_lot::Mutex;
use pyp_backends::{Attention, Heap, Host, Seq};
use rustpython_vm::VirtualMachine;
use rustpython_vm::vm::thread::attach_for_callback;

static RUNTIMES: AtomicUsize = AtomicUsize::new(0);
static ATTENTIONS: Mutex<Vec<&'static Attention>> = Mutex::new(Vec::new());

/// Counts a runtime for as long as it lives.
pub struct Membership(());

impl Membership {
    pub fn begin() -> Self {
        // One that was alone until now must hand back, to come in again detached.
        if RUNTIMES.fetch_add(1, SeqCst) == 1 {
            ATTENTIONS.lock().iter().for_each(|attention| attention.raise());
        }
        Self(())
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        RUNTIMES.fetch_sub(1, SeqCst);
    }
}

/// Says whether to raise `attention` when company comes.
pub fn notify(attention: &'static Attention, wanted: bool) {
    let mut all = ATTENTIONS.lock();
    all.retain(|&other| !std::ptr::eq(other, attention));
    all.extend(wanted.then_some(attention));
}

/// Runs compiled code. Unless it is `alone` in its VM, it runs in time slices anyway.
pub fn aside<T>(host: &mut dyn Host, alone: bool, vm: &VirtualMachine, run: impl FnOnce(&mut dyn Host) -> T) -> T {
    if alone && RUNTIMES.load(SeqCst) > 1 { vm.allow_threads(|| run(&mut Attaching { host, vm })) } else { run(host) }
}

struct Attaching<'a> {
    host: &'a mut dyn Host,
    vm: &'a VirtualMachine,
}

impl Host for Attaching<'_> {
    fn perform(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> u64 {
        attach_for_callback(self.vm, || self.host.perform(site, words, heap))
    }

    fn rehearse(&mut self, site: u32, words: &mut [u64], heap: &mut Heap) -> bool {
        attach_for_callback(self.vm, || self.host.rehearse(site, words, heap))
    }

    fn end_rehearsal(&mut self, write: bool) -> bool {
        attach_for_callback(self.vm, || self.host.end_rehearsal(write))
    }

    fn roots(&mut self, roots: &mut Vec<u64>, heap: &Heap) {
        attach_for_callback(self.vm, || self.host.roots(roots, heap));
    }

    fn release(&mut self, seq: &Seq) {
        attach_for_callback(self.vm, || self.host.release(seq));
    }
}

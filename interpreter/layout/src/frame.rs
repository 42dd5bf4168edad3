//! A frame's locals and stack.

use std::mem::offset_of;
use std::sync::atomic::Ordering::Relaxed;

use rustpython_vm::bytecode::CodeFlags;
use rustpython_vm::frame::{FrameObject, InterpreterFrame, LocalsPlus, current_thread_frame, current_thread_iframe};
use rustpython_vm::object::Traverse;
use rustpython_vm::{AsObject, Py, PyObject, PyObjectRef, PyStackRef};

use crate::Mismatch;

#[expect(dead_code, reason = "the VM makes these")]
enum Storage {
    Heap(Box<[usize]>),
    DataStack { start: *mut usize, capacity: usize },
}

struct Mirror {
    storage: Storage,
    locals: u32,
    depth: u32,
}

const OFFSET: usize = offset_of!(InterpreterFrame, locals) - size_of::<LocalsPlus>();
const _: () = assert!(size_of::<Mirror>() == size_of::<LocalsPlus>() && OFFSET == 4 * size_of::<usize>());

/// The references that the VM itself holds to the frame object of a call in progress, and one that asks.
const OWN_REFERENCES: usize = 4;

/// A frame that is paused: in a monitoring callback, below one, or in a suspended generator.
#[derive(Clone, Copy)]
pub struct Frame<'a>(&'a InterpreterFrame);

impl<'a> Frame<'a> {
    /// # Safety
    /// The frame must be paused for `'a`, and nothing else may use its locals or stack meanwhile.
    pub unsafe fn current() -> Option<Self> {
        // SAFETY: the VM's pointer is null or the running frame of this thread.
        unsafe { current_thread_iframe().as_ref() }.map(Frame)
    }

    /// # Safety
    /// As for [`Frame::current`].
    pub unsafe fn of(object: &'a Py<FrameObject>) -> Self {
        Frame(object.iframe())
    }

    pub fn public(self) -> &'a InterpreterFrame {
        self.0
    }

    pub fn caller(self) -> Option<Self> {
        // SAFETY: a frame's caller outlives it, and is paused while it runs.
        unsafe { self.0.previous().as_ref() }.map(Frame)
    }

    /// Compares the mirror with what the VM's own traversal visits.
    pub fn check(self) -> Result<(), Mismatch> {
        let mismatch = Mismatch("frames");
        let (code, mirror) = (self.0.code(), self.mirror());
        if mirror.locals as usize != code.localspluskinds.len() || mirror.depth > code.max_stackdepth {
            return Err(mismatch);
        }
        let mut visited = Vec::new();
        // SAFETY: the offset follows from the frame's `repr(C)`.
        unsafe { &*std::ptr::from_ref(self.0).byte_add(OFFSET).cast::<LocalsPlus>() }
            .traverse(&mut |it| visited.push(it.get_id()));
        // The lowest bit marks a borrowed reference, which is not visited.
        let owned =
            self.slots()[..self.stack_start() + self.depth()].iter().filter(|&&word| word != 0 && word & 1 == 0);
        if owned.eq(&visited) { Ok(()) } else { Err(mismatch) }
    }

    /// Whether Python code holds this, the running frame, and so could look at its locals after it has returned.
    pub fn is_held(self) -> bool {
        let is_held = |object: &Py<FrameObject>| {
            !std::ptr::eq(object.iframe(), self.0) || object.as_object().strong_count() > OWN_REFERENCES
        };
        let flags = self.0.code().flags;
        let is_plain_call = flags.contains(CodeFlags::OPTIMIZED)
            && !flags.intersects(CodeFlags::GENERATOR | CodeFlags::COROUTINE | CodeFlags::ASYNC_GENERATOR);
        !is_plain_call || current_thread_frame().is_some_and(|object| is_held(&object))
    }

    /// The next instruction to run.
    pub fn position(self) -> u32 {
        self.0.get_lasti()
    }

    pub fn jump(self, position: u32) {
        self.0.lasti.store(position, Relaxed);
    }

    pub fn depth(self) -> usize {
        self.mirror().depth as usize
    }

    pub fn local(self, index: usize) -> Option<&'a PyObject> {
        self.locals()[index].as_deref()
    }

    pub fn operand(self, index: usize) -> Option<&'a PyObject> {
        self.stack()[..self.depth()][index].as_ref().map(PyStackRef::as_object)
    }

    /// Gives the old value. The stack may borrow from that, so it must be replaced before the value is dropped.
    pub fn set_local(self, index: usize, value: Option<PyObjectRef>) -> Option<PyObjectRef> {
        std::mem::replace(&mut self.locals()[index], value)
    }

    /// Adds what was on the stack to `old`.
    pub fn set_stack(self, values: Vec<Option<PyObjectRef>>, old: &mut Vec<PyObjectRef>) {
        let (stack, depth) = (self.stack(), self.depth());
        assert!(values.len() <= stack.len());
        old.extend(stack[..depth].iter_mut().filter_map(Option::take).map(PyStackRef::to_pyobj));
        self.mirror().depth = values.len() as u32;
        for (slot, value) in stack.iter_mut().zip(values) {
            // SAFETY: the slot is in the frame, and what it held was taken or is stale.
            unsafe { std::ptr::from_mut(slot).write(value.map(PyStackRef::new_owned)) };
        }
    }

    fn mirror(self) -> &'a mut Mirror {
        // SAFETY: `check` shows that the mirror fits, and the constructors that nothing else uses the frame.
        unsafe { &mut *(std::ptr::from_ref(self.0).expose_provenance().wrapping_add(OFFSET) as *mut Mirror) }
    }

    fn slots(self) -> &'a mut [usize] {
        match &mut self.mirror().storage {
            Storage::Heap(slots) => slots,
            // SAFETY: the VM's data stack holds that many words for as long as the frame runs.
            Storage::DataStack { start, capacity } => unsafe { std::slice::from_raw_parts_mut(*start, *capacity) },
        }
    }

    fn stack_start(self) -> usize {
        self.mirror().locals as usize
    }

    fn locals(self) -> &'a mut [Option<PyObjectRef>] {
        // SAFETY: the VM keeps values of this type in these words.
        unsafe { &mut *(std::ptr::from_mut(&mut self.slots()[..self.stack_start()]) as *mut [Option<PyObjectRef>]) }
    }

    fn stack(self) -> &'a mut [Option<PyStackRef>] {
        // SAFETY: as for the locals.
        unsafe { &mut *(std::ptr::from_mut(&mut self.slots()[self.stack_start()..]) as *mut [Option<PyStackRef>]) }
    }
}

//! The state of a `random.Random`.

use mt19937::MT19937;
use rand_core::Rng;
use rustpython_vm::common::lock::PyMutex;
use rustpython_vm::{AsObject, PyObject, PyObjectRef};

use crate::{is_native, payload};

type State = PyMutex<MT19937>;

pub const STATE_WORDS: usize = 624;

/// Draws from a generator without taking its lock.
pub struct Twister(PyObjectRef);

impl Twister {
    /// # Safety
    /// No other thread may use the generator for as long as the result lives.
    pub unsafe fn of(object: &PyObject) -> Option<Twister> {
        let is_the_base = |class: &rustpython_vm::builtins::PyTypeRef| {
            is_native(class, "Random")
                && class.slots.basicsize <= rustpython_vm::object::payload_offset::<State>() + size_of::<State>()
        };
        object.class().mro.read().iter().any(is_the_base).then(|| Twister(object.to_owned()))
    }

    pub fn is_of(&self, object: &PyObject) -> bool {
        self.0.is(object)
    }

    pub fn word(&mut self) -> u32 {
        self.state().next_u32()
    }

    pub fn float(&mut self) -> f64 {
        mt19937::gen_res53(self.state())
    }

    pub fn words(&mut self) -> &[u32; STATE_WORDS] {
        self.state().get_state()
    }

    /// How many of those have been drawn. `None` if it has never been seeded.
    pub fn position(&mut self) -> Option<usize> {
        Some(self.state().get_index()).filter(|&index| index <= STATE_WORDS)
    }

    pub fn set_state(&mut self, words: &[u32; STATE_WORDS], position: usize) {
        self.state().set_state(words);
        self.state().set_index(position);
    }

    fn state(&mut self) -> &mut MT19937 {
        // SAFETY: the generator's payload has this one field, and `of` was promised that no other thread uses it.
        unsafe { &mut *payload::<State>(&self.0).data_ptr() }
    }
}

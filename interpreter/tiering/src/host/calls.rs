//! Calls built-in functions for compiled code, as far as their known effects allow.

use pyp_backends::Heap;
use pyp_lifter::{Builtin, Effect, Native};
use rustpython_vm::builtins::{PyList, PyStr, PyTuple};
use rustpython_vm::{AsObject, PyObject, PyObjectRef, VirtualMachine};

use super::{Server, Trouble, require};
use crate::fragile::is_fragile;
use crate::take::Taker;
use crate::world;

impl Server<'_, '_> {
    pub(super) fn call(
        &mut self,
        callee: &PyObject,
        arguments: &[PyObjectRef],
        names: &PyObject,
        heap: &mut Heap,
    ) -> Result<PyObjectRef, Trouble> {
        let vm = self.session.vm;
        let (callee, arguments) = match world::unbind(callee, vm) {
            Some((descriptor, receiver)) => (descriptor, [&[receiver.to_owned()], arguments].concat()),
            None => (callee.to_owned(), arguments.to_vec()),
        };
        let Native { effect, builtin, .. } = self.session.world.native(&callee, vm).ok_or(Trouble::Declined)?;
        let names = names.downcast_ref::<PyTuple>().map(|names| names.as_slice());
        let positional = arguments.len() - names.map_or(0, <[_]>::len);
        let first = arguments.first().cloned().unwrap_or_else(|| vm.ctx.none());
        let twin = self.session.twins.get(&first.get_id()).copied().filter(|_| effect == Effect::Changes);
        require(builtin != Some(Builtin::Format) || !names_attributes(&first))?;
        require(effect == Effect::Reads || !may_evict_fragile(&first, effect, vm))?;
        match effect {
            Effect::Unknown | Effect::Prints => return Err(Trouble::Declined),
            Effect::Reads => arguments.iter().try_for_each(|argument| self.may_read(argument))?,
            Effect::Computes(_) | Effect::Draws => {
                let is_out =
                    |name: &PyObjectRef| name.downcast_ref::<PyStr>().is_some_and(|it| it.as_bytes() == b"out");
                let may_write = match effect {
                    Effect::Computes(most) => positional > usize::from(most),
                    _ => arguments.iter().take(positional).skip(2).any(|it| pyp_numpy::as_array(it).is_some()),
                };
                require(!may_write && !names.unwrap_or_default().iter().any(is_out))?;
                arguments[usize::from(effect == Effect::Draws)..].iter().try_for_each(|it| self.may_read(it))?;
            }
            Effect::Changes => {
                // The graph knows of the change only if the sequence was among its words.
                require(twin.is_none() || self.changing == twin.map(|twin| twin.seq))?;
                self.may_look_in(&first)?;
                let skipped = usize::from(!first.downcastable::<PyList>());
                arguments[skipped..].iter().try_for_each(|argument| self.may_read(argument))?;
            }
            Effect::Keyed | Effect::Shallow => {
                self.may_change(&first)?;
                arguments.get(1).filter(|_| effect == Effect::Keyed).map_or(Ok(()), |key| self.may_read(key))?;
            }
        }
        let result = callee.vectorcall(arguments, positional, names, vm).map_err(Trouble::Raised);
        // A twin keeps what was done to it before an error, unless the call is to be made again.
        let repeats =
            matches!(&result, Err(Trouble::Raised(error)) if error.fast_isinstance(vm.ctx.exceptions.recursion_error));
        if let Some(twin) = twin.filter(|_| !repeats) {
            Taker { session: self.session, heap, depth: 0 }
                .fill(&first, twin)
                .expect("its elements have not changed type");
        }
        result
    }
}

/// Whether a template may have a field such as `{0.x}`, which can lead to any object.
fn names_attributes(template: &PyObject) -> bool {
    let fields = template.downcast_ref::<PyStr>().map_or(&[][..], |text| text.as_bytes()).split(|&byte| byte == b'{');
    // An index may hold any character, so a name with one does not end at a colon.
    let reaches = |field: &[u8]| match field.iter().find(|byte| b".[:}".contains(byte)) {
        Some(b'[') => field.contains(&b'.'),
        first => first == Some(&b'.'),
    };
    fields.skip(1).any(reaches)
}

/// A bounded deque drops items from one end as it grows at the other.
fn may_evict_fragile(receiver: &PyObject, effect: Effect, vm: &VirtualMachine) -> bool {
    let is_deque = receiver.class().mro.read().iter().any(|class| world::is_native(class, "deque"));
    let is_fragile_at =
        |end: i32| receiver.sequence_unchecked().get_item(end as isize, vm).is_ok_and(|item| is_fragile(&item));
    is_deque
        && !receiver.get_attr("maxlen", vm).is_ok_and(|most| vm.is_none(&most))
        && (effect == Effect::Changes || is_fragile_at(0) || is_fragile_at(-1))
}

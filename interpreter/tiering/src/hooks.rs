//! Has the VM report back edges and the starts of functions, through its monitoring events.
//!
//! Each code object instruments itself when it first runs. An instruction whose events are of no interest gets its
//! plain opcode back, and costs nothing from then on. Compiled code runs inside the callback, on the live frame.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Weak};

use pyp_layout::Frame;
use rustpython_vm::builtins::PyInt;
use rustpython_vm::bytecode::Opcode;
use rustpython_vm::function::FuncArgs;
use rustpython_vm::{PyObjectRef, PyResult, VirtualMachine};

use crate::Tiers;
use crate::counters::{Event, Interest};
use crate::resume::{self, Waiting};

/// Tool numbers, from those for which Python reserves no purpose. pyp uses the first that the program has not claimed.
const TOOLS: [usize; 6] = [4, 3, 5, 2, 1, 0];
const PY_START: usize = 0;
const JUMP: usize = 7;
const BRANCH_LEFT: usize = 8;

pub fn install(tiers: &Arc<Tiers>, vm: &VirtualMachine) -> PyResult<()> {
    watch(tiers, true, vm);
    let monitoring =
        vm.sys_module.get_attr("monitoring", vm)?.downcast().map_err(|_| vm.new_type_error("no module"))?;
    // Silencing an instruction would hide its events from other tools too.
    for name in ["use_tool_id", "free_tool_id"] {
        let tiers = Arc::downgrade(tiers);
        pyp_stdlib_shims::patch::function(vm, &monitoring, name, move |stock, args, vm| {
            let result = stock.call(args, vm)?;
            if let Some(tiers) = tiers.upgrade() {
                watch(&tiers, !has_tools(vm), vm);
            }
            Ok(result)
        })?;
    }
    Ok(())
}

fn has_tools(vm: &VirtualMachine) -> bool {
    vm.state.monitoring.lock().tool_names.iter().any(Option::is_some)
}

pub fn watch(tiers: &Arc<Tiers>, on: bool, vm: &VirtualMachine) {
    tiers.watching.store(on, Ordering::SeqCst);
    if !on {
        // Any thread that is in compiled code hands back first.
        drop(vm.allow_threads(|| tiers.counters.lock()));
    }
    set_events(tiers, vm);
}

/// Frames that are being rebuilt still need the events of their starts, so those stay on until the last has started.
fn set_events(tiers: &Arc<Tiers>, vm: &VirtualMachine) {
    let events = [(PY_START, Event::Start), (JUMP, Event::BackEdge), (BRANCH_LEFT, Event::FirstItem)];
    let mut state = vm.state.monitoring.lock();
    let (mut held, on) = (tiers.tool.lock(), tiers.watching.load(Ordering::SeqCst));
    if let Some(tool) = held.take() {
        state.global_events[tool] = 0;
        events.iter().for_each(|&(number, _)| drop(state.callbacks.remove(&(tool, number))));
    }
    if on || Waiting::any() {
        *held = TOOLS.into_iter().find(|&tool| state.tool_names[tool].is_none());
    }
    let is_wanted = |event| event == Event::Start || on && (tiers.forced || event != Event::FirstItem);
    for (number, event) in events {
        if let Some(tool) = held.filter(|_| is_wanted(event)) {
            state.callbacks.insert((tool, number), callback(Arc::downgrade(tiers), event, vm));
            state.global_events[tool] |= 1 << number;
        }
    }
    vm.state.monitoring_events.store(state.combined_events());
    vm.state.instrumentation_version.fetch_add(1, Ordering::Release);
}

fn callback(tiers: Weak<Tiers>, event: Event, vm: &VirtualMachine) -> PyObjectRef {
    let function = move |args: FuncArgs, vm: &VirtualMachine| {
        // SAFETY: the VM's frame is paused while it reports an event, and reloads its position afterwards.
        let (Some(tiers), Some(frame)) = (tiers.upgrade(), unsafe { Frame::current() }) else { return };
        let offset = |index: usize| {
            args.args
                .get(index)
                .and_then(|it| u32::try_from(it.downcast_ref::<PyInt>()?.as_bigint()).ok())
                .map(|it| it / 2)
        };
        let instructions = &frame.public().code().instructions;
        let source = if event == Event::BackEdge { offset(1).unwrap_or(0) } else { frame.position() - 1 };
        let pc = offset(2).unwrap_or(frame.position());
        let is_of_a_loop = matches!(
            instructions.read_op(source as usize).deoptimize().as_opcode(),
            Opcode::JumpBackward | Opcode::ForIter | Opcode::Resume
        );
        if event == Event::Start && resume::started(frame) {
            return;
        }
        if !tiers.watching.load(Ordering::SeqCst) {
            if event == Event::Start && !Waiting::any() && tiers.counters.try_lock().is_some() {
                set_events(&tiers, vm);
            }
            return;
        }
        let interest = if is_of_a_loop { tiers.event(event, frame, pc, vm) } else { Interest::Drop };
        if interest == Interest::Drop && !(event == Event::Start && Waiting::any()) {
            // SAFETY: this is the plain form of the instruction that is there.
            unsafe {
                instructions
                    .replace_op(source as usize, pyp_stdlib_shims::plain_form(instructions.read_op(source as usize)))
            };
        }
    };
    vm.new_function("pyp", function).into()
}

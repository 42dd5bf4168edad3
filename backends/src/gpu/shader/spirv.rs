//! WGSL to SPIR-V that a driver must run as it is written.
//!
//! naga's output lets a driver fuse and reorder float operations, ignore infinities and the sign of zero, and take two
//! bindings for different memory. The patch forbids each of those.

use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ValidationFlags, Validator};

const HEADER_WORDS: usize = 5;

const OP_EXTENDED: u32 = 12;
const OP_EXECUTION_MODE: u32 = 16;
const OP_CAPABILITY: u32 = 17;
const OP_TYPE_FLOAT: u32 = 22;
const OP_VARIABLE: u32 = 59;
const OP_DECORATE: u32 = 71;
/// `OpFNegate`, `OpFAdd`, `OpFSub`, `OpFMul` and `OpFDiv`.
const FLOAT_ARITHMETIC: [u32; 5] = [127, 129, 131, 133, 136];
/// `Fma`, among the extended instructions. Unless it is marked, a driver may split it in one place and not in another.
const FMA: u32 = 50;

const STORAGE_BUFFER: u32 = 12;
const ALIASED: u32 = 20;
const NON_WRITABLE: u32 = 24;
const NO_CONTRACTION: u32 = 42;
/// `SignedZeroInfNanPreserve`, as a capability and as an execution mode.
const CAN_PRESERVE: u32 = 4466;
const PRESERVE: u32 = 4461;

/// The result needs Vulkan 1.2, and a layout with no gap in its bindings' numbers.
pub fn translate(wgsl: &str) -> Result<Vec<u32>, String> {
    let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string(wgsl))?;
    let capabilities = Capabilities::FLOAT64
        | Capabilities::SHADER_INT64
        | Capabilities::SHADER_INT64_ATOMIC_MIN_MAX
        | Capabilities::SHADER_INT64_ATOMIC_ALL_OPS;
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
    let info = info.map_err(|error| error.emit_to_string(wgsl))?;
    let unchecked = BoundsCheckPolicy::Unchecked;
    let options = spv::Options {
        lang_version: (1, 5),
        flags: spv::WriterFlags::empty(),
        bounds_check_policies: BoundsCheckPolicies { index: unchecked, buffer: unchecked, ..Default::default() },
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    Ok(patch(&spv::write_vec(&module, &info, &options, None).map_err(|error| error.to_string())?))
}

fn patch(words: &[u32]) -> Vec<u32> {
    let (header, mut rest) = words.split_at(HEADER_WORDS);
    let insts = std::iter::from_fn(|| rest.split_off(..(rest.first()? >> 16) as usize));
    let insts: Vec<_> = insts.map(|inst| (inst[0] & 0xffff, &inst[1..])).collect();
    let with = |opcode: u32| insts.iter().filter(move |inst| inst.0 == opcode).map(|inst| inst.1);

    let mut patched = header.to_vec();
    let mut write = |opcode: u32, operands: &[u32]| {
        patched.push((operands.len() as u32 + 1) << 16 | opcode);
        patched.extend(operands);
    };
    if with(OP_TYPE_FLOAT).next().is_some() {
        write(OP_CAPABILITY, &[CAN_PRESERVE]);
    }
    // Each kind of instruction has its own section, so the new ones go before the first of their kind.
    let first = |opcode: u32| insts.iter().position(|inst| inst.0 == opcode);
    let (modes, decorations) = (first(OP_EXECUTION_MODE), first(OP_DECORATE));
    for (index, &(opcode, operands)) in insts.iter().enumerate() {
        if Some(index) == modes {
            with(OP_TYPE_FLOAT).for_each(|float| write(OP_EXECUTION_MODE, &[operands[0], PRESERVE, float[1]]));
        }
        if Some(index) == decorations {
            let arithmetic =
                FLOAT_ARITHMETIC.into_iter().flat_map(with).chain(with(OP_EXTENDED).filter(|it| it[3] == FMA));
            arithmetic.for_each(|inst| write(OP_DECORATE, &[inst[1], NO_CONTRACTION]));
            let is_written = |variable: &&[u32]| with(OP_DECORATE).all(|it| it != [variable[1], NON_WRITABLE]);
            let buffers = with(OP_VARIABLE).filter(|variable| variable[2] == STORAGE_BUFFER);
            buffers.filter(is_written).for_each(|buffer| write(OP_DECORATE, &[buffer[1], ALIASED]));
        }
        write(opcode, operands);
    }
    patched
}

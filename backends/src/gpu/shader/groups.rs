//! Cuts the grid into workgroups. Their shape is a parameter, so one shader serves all extents.
//!
//! A thread's number within its group has some bits for each axis, and the lowest go to the axis that runs along
//! memory. Groups run from the last to the first, so that the last values of variables are settled early.

use std::fmt::Write;

use pyp_analyzer::grid::{PerAxis, Reuse, Shape};

use super::GROUP;

/// The bits for the fastest axis, unless the others leave more: a warp, or part of one if each thread has its own
/// cache line.
const WIDE: u32 = 5;
const NARROW: u32 = 3;
/// The most groups in each dimension of a dispatch, on every adapter.
const MOST_ACROSS: u64 = 65535;

pub struct Groups {
    pub count: u64,
    /// The threads of each that work.
    width: u64,
    axes: Vec<Cut>,
}

#[derive(Clone, Copy, Default)]
struct Cut {
    /// How many groups lie along the axis.
    blocks: u64,
    shift: u32,
    bits: u32,
}

impl Groups {
    /// `filling` threads keep the device busy. With fewer, groups are left partly empty, to reach more of its cores.
    pub fn new(shape: &Shape, extents: &PerAxis, reuse: &Reuse, filling: u64) -> Option<Groups> {
        let threads = |axis: usize| extents[axis].div_ceil(shape.copies[axis]);
        let others = (0..shape.axes).rev().filter(|&axis| axis != reuse.fastest);
        let order: Vec<_> = [reuse.fastest].into_iter().chain(others).collect();
        let each = (0..shape.axes).map(threads).product::<u64>() * u64::from(GROUP) / filling;
        let (mut axes, mut left) = (vec![Cut::default(); shape.axes], each.clamp(1 << WIDE, GROUP.into()).ilog2());
        for &axis in &order {
            let most = match axis == reuse.fastest {
                true if reuse.is_scattered => NARROW,
                true => WIDE,
                false => left,
            };
            axes[axis].bits = threads(axis).next_power_of_two().ilog2().min(most);
            left -= axes[axis].bits;
        }
        axes[reuse.fastest].bits += left;
        let mut shift = 0;
        for &axis in &order {
            let bits = axes[axis].bits;
            axes[axis] = Cut { blocks: threads(axis).div_ceil(1 << bits), shift, bits };
            shift += bits;
        }
        let count = axes.iter().map(|cut| cut.blocks).product();
        (count <= MOST_ACROSS * MOST_ACROSS / 2).then_some(Groups { count, width: 1 << shift, axes })
    }

    pub fn dispatch(&self) -> [u32; 2] {
        let rows = self.count.div_ceil(MOST_ACROSS);
        [self.count.div_ceil(rows) as u32, rows as u32]
    }

    /// The words for [`fields`].
    pub fn parameters(&self) -> Vec<u64> {
        let cuts = self.axes.iter().flat_map(|cut| [cut.blocks, cut.shift.into(), cut.bits.into()]);
        [0, self.count, self.width].into_iter().chain(cuts).collect()
    }
}

/// The first uniforms. The driver cannot know that `zero` is.
pub fn fields(shape: &Shape) -> String {
    let cuts = (0..shape.axes).map(|axis| format!("    blocks{axis}: u64, shift{axis}: u64, bits{axis}: u64,\n"));
    cuts.fold("    zero: i64, groups: u64, width: u64,\n".to_owned(), |text, cut| text + &cut)
}

/// Statements that give `x{axis}_{copy}` from `group` and `local`.
pub fn coordinates(shape: &Shape) -> String {
    let mut text = "    var rest = u32(p.groups) - 1u - group;\n".to_owned();
    for axis in (0..shape.axes).rev() {
        let _ = match axis {
            0 => writeln!(text, "    let block0 = rest;"),
            _ => writeln!(text, "    let block{axis} = rest % u32(p.blocks{axis});\n    rest /= u32(p.blocks{axis});"),
        };
        let _ = writeln!(text, "    let near{axis} = extractBits(local, u32(p.shift{axis}), u32(p.bits{axis}));");
        let copies = shape.copies[axis];
        for copy in 0..copies {
            let block =
                if copies == 1 { format!("block{axis}") } else { format!("(block{axis} * {copies}u + {copy}u)") };
            let _ = writeln!(text, "    let x{axis}_{copy} = i64(u64(({block} << u32(p.bits{axis})) + near{axis}));");
        }
    }
    text
}

//! Expands a `co_linetable` into the start and end of each code unit, which the VM wants before the code runs.

use std::iter::repeat_n;

use rustpython_compiler_core::{OneIndexed, SourceLocation};

type Span = (SourceLocation, SourceLocation);

/// Gives what `marshal::linetable_to_locations` does, for a table that is well formed.
pub(super) fn expand(mut table: &[u8], first_line: u32, units: usize) -> Option<Box<[Span]>> {
    let mut spans = Vec::with_capacity(units);
    let mut line = first_line.cast_signed();
    let table = &mut table;
    while let Some(head) = byte(table) {
        let (more_lines, start, end) = match (head >> 3) & 15 {
            group @ 0..10 => {
                let columns = byte(table)?;
                let start = group << 3 | columns >> 4;
                (0, start, start + (columns & 15))
            }
            form @ 10..13 => {
                line += form - 10;
                (0, byte(table)?, byte(table)?)
            }
            13 => {
                line += signed(table)?;
                (0, 0, 0)
            }
            14 => {
                line += signed(table)?;
                (unsigned(table)?, unsigned(table)? - 1, unsigned(table)? - 1)
            }
            _ => (0, 0, 0),
        };
        spans.extend(repeat_n((place(line, start), place(line + more_lines, end)), (head & 7) as usize + 1));
    }
    let first = place(first_line.cast_signed(), 0);
    spans.resize(units, (first, first));
    Some(spans.into())
}

fn place(line: i32, column: i32) -> SourceLocation {
    let from_zero = |number: i32| OneIndexed::from_zero_indexed(number.max(0) as usize);
    SourceLocation { line: from_zero(line - 1), character_offset: from_zero(column) }
}

fn signed(table: &mut &[u8]) -> Option<i32> {
    unsigned(table).map(|number| if number & 1 == 0 { number >> 1 } else { -(number >> 1) })
}

fn unsigned(table: &mut &[u8]) -> Option<i32> {
    let mut number = 0;
    for shift in (0..32).step_by(6) {
        let part = byte(table)?;
        number |= (part & 63) << shift;
        if part & 64 == 0 {
            return Some(number);
        }
    }
    None
}

fn byte(table: &mut &[u8]) -> Option<i32> {
    table.split_off_first().map(|&byte| byte.into())
}

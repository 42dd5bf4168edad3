//! Gives every run the same standard input.
//!
//! Ours is read only as far as a run takes it, so a pipe that is never closed, or never ends, holds nothing up.

use std::io::{self, IsTerminal, Read, Write};
use std::process::Stdio;

use parking_lot::Mutex;

const BLOCK: usize = 1 << 16;

/// All that has been read so far.
static RECORDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// A terminal counts as empty, since nobody would see what a run asks for.
pub fn replay() -> io::Result<Stdio> {
    if io::stdin().is_terminal() {
        return Ok(Stdio::null());
    }
    let (reader, mut writer) = io::pipe()?;
    std::thread::spawn(move || {
        let mut offset = 0;
        while let Some(block) = recorded(offset).or_else(|| record(offset))
            && writer.write_all(&block).is_ok()
        {
            offset += block.len();
        }
    });
    Ok(reader.into())
}

fn recorded(offset: usize) -> Option<Vec<u8>> {
    RECORDING.lock()[offset..].chunks(BLOCK).next().map(<[u8]>::to_vec)
}

fn record(offset: usize) -> Option<Vec<u8>> {
    let mut stdin = io::stdin().lock();
    // The thread of an earlier run may have been reading meanwhile.
    recorded(offset).or_else(|| {
        let mut block = vec![0; BLOCK];
        let length = stdin.read(&mut block).ok()?;
        RECORDING.lock().extend(&block[..length]);
        recorded(offset)
    })
}

//! Moves bytes between the host's memory and the device's, through two staging buffers each way.
//!
//! Several threads copy into or out of one while the device works on the other. That is several times as fast as a
//! fresh buffer for each transfer.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use wgpu::{Buffer, BufferUsages, MapMode};

use super::device::LOST;
use super::fault::Fault;
use super::queue::Queue;
use crate::parallel::Machine;

/// The most bytes in a staging buffer, and those that a thread copies at a time.
const STAGING: u64 = 16 << 20;
const PIECE: u64 = 1 << 19;
/// More threads than this gain nothing.
const THREADS: usize = 8;
/// The device copies multiples of this.
pub const UNIT: u64 = wgpu::COPY_BUFFER_ALIGNMENT;

/// Bytes of the host at `address`, which stand at `offset` in some whole.
#[derive(Clone, Copy, PartialEq)]
pub struct Segment {
    pub address: usize,
    pub offset: u64,
    pub len: u64,
}

/// Part of such a whole, which the buffer holds from `base` on. Its ends are multiples of [`UNIT`].
#[derive(Clone)]
pub struct Parcel<'a> {
    pub segments: &'a [Segment],
    pub bytes: Range<u64>,
    pub buffer: &'a Buffer,
    pub base: u64,
}

pub struct Mover {
    pub crew: Machine,
    up: [Option<Staging>; 2],
    down: [Option<Staging>; 2],
    /// Memory for what a download overwrites.
    spare: Mutex<Vec<Vec<u8>>>,
}

struct Staging {
    buffer: Buffer,
    is_mapped: Arc<AtomicBool>,
}

/// What one staging buffer holds at a time: each parcel after its place there.
struct Round<'a> {
    parcels: Vec<(u64, Parcel<'a>)>,
    bytes: u64,
}

/// A copy between `address` and a place in a staging buffer.
struct Piece {
    address: usize,
    place: usize,
    len: usize,
}

impl Segment {
    pub fn of<T>(memory: &mut [T]) -> [Segment; 1] {
        [Segment { address: memory.as_mut_ptr() as usize, offset: 0, len: size_of_val(memory) as u64 }]
    }
}

impl<'a> Parcel<'a> {
    /// The start of a buffer, as far as the one segment goes.
    pub fn whole(segments: &'a [Segment; 1], buffer: &'a Buffer) -> Self {
        Parcel { segments, bytes: 0..segments[0].len.next_multiple_of(UNIT), buffer, base: 0 }
    }

    pub fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }
}

impl Mover {
    pub fn new(crew: Machine) -> Self {
        Self { crew, up: Default::default(), down: Default::default(), spare: Mutex::default() }
    }

    /// # Safety
    /// The segments must be readable.
    pub unsafe fn upload(&mut self, queue: &mut Queue, parcels: &[Parcel<'_>]) -> Result<(), Fault> {
        for round in rounds(parcels, queue) {
            self.up.swap(0, 1);
            let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
            let staging = Staging::with_room(&mut self.up[0], round.bytes, usage, queue)?;
            staging.await_mapping(queue)?;
            let mut view =
                staging.buffer.get_mapped_range_mut(..round.bytes).map_err(|_| queue.device.give_up(LOST))?;
            let start = view.slice(..).as_raw_element_ptr().as_ptr() as usize;
            // SAFETY: the caller's promise, and the round's pieces lie apart within the view.
            round.share(&mut self.crew, |it| unsafe { copy(it.address, start + it.place, it.len) });
            drop(view);
            staging.unmap();
            queue.submit(|encoder| {
                for (place, it) in &round.parcels {
                    encoder.copy_buffer_to_buffer(
                        &staging.buffer,
                        *place,
                        it.buffer,
                        it.bytes.start - it.base,
                        it.len(),
                    );
                }
            });
            staging.map(MapMode::Write, staging.buffer.size());
        }
        Ok(())
    }

    /// Follows all dispatches. If it fails, the host's memory is as it was.
    ///
    /// # Safety
    /// The segments must be writable, and the parcels must not overlap.
    pub unsafe fn download(&mut self, queue: &mut Queue, parcels: &[Parcel<'_>]) -> Result<(), Fault> {
        let (rounds, saved) = (rounds(parcels, queue), Mutex::new(Vec::new()));
        let mut fetch_all = || {
            rounds.first().map(|first| Self::request(&mut self.down[0], first, queue)).transpose()?;
            for (index, round) in rounds.iter().enumerate() {
                let ([this, other], next) = (&mut self.down, rounds.get(index + 1));
                let staging = this.as_ref().expect("it was requested");
                staging.await_mapping(queue)?;
                next.map(|next| Self::request(other, next, queue)).transpose()?;
                let view = staging.buffer.get_mapped_range(..round.bytes).map_err(|_| queue.device.give_up(LOST))?;
                let start = view.as_ptr() as usize;
                round.share(&mut self.crew, |piece| {
                    // SAFETY: the caller's promise, and the piece lies within the view.
                    unsafe {
                        // The device may yet be lost before the last round.
                        if next.is_some() {
                            let old = piece.save(&self.spare);
                            saved.lock().push((piece.address, piece.len, old));
                        }
                        copy(start + piece.place, piece.address, piece.len);
                    }
                });
                drop(view);
                staging.unmap();
                self.down.swap(0, 1);
            }
            Ok(())
        };
        let outcome = fetch_all();
        for (address, len, old) in saved.into_inner() {
            match &old {
                _ if outcome.is_ok() => {}
                // SAFETY: these are the bytes that were saved.
                Some(old) => unsafe { copy(old.as_ptr() as usize, address, len) },
                // SAFETY: the same.
                None => unsafe { (address as *mut u8).write_bytes(0, len) },
            }
            self.spare.get_mut().extend(old);
        }
        // One may be left mapped.
        outcome.inspect_err(|_| self.down = Default::default())
    }

    /// Frees the host's memory that is kept for downloads.
    pub fn shrink(&mut self) {
        self.spare.get_mut().clear();
    }

    fn request(staging: &mut Option<Staging>, round: &Round<'_>, queue: &mut Queue) -> Result<(), Fault> {
        let staging = Staging::with_room(staging, round.bytes, BufferUsages::MAP_READ | BufferUsages::COPY_DST, queue)?;
        queue.submit(|encoder| {
            for (place, it) in &round.parcels {
                encoder.copy_buffer_to_buffer(it.buffer, it.bytes.start - it.base, &staging.buffer, *place, it.len());
            }
        });
        staging.map(MapMode::Read, round.bytes);
        Ok(())
    }
}

impl Staging {
    fn with_room<'a>(
        slot: &'a mut Option<Staging>,
        bytes: u64,
        usage: BufferUsages,
        queue: &Queue,
    ) -> Result<&'a Staging, Fault> {
        if slot.as_ref().is_none_or(|staging| staging.buffer.size() < bytes) {
            let buffer = queue.device.buffer(bytes.max(1 << 16).next_power_of_two(), usage)?;
            *slot = Some(Staging { buffer, is_mapped: Arc::new(usage.contains(BufferUsages::MAP_WRITE).into()) });
        }
        Ok(slot.as_ref().expect("just made"))
    }

    fn map(&self, mode: MapMode, bytes: u64) {
        let is_mapped = Arc::clone(&self.is_mapped);
        self.buffer.map_async(mode, ..bytes, move |result| is_mapped.store(result.is_ok(), Ordering::Release));
    }

    fn unmap(&self) {
        self.is_mapped.store(false, Ordering::Release);
        self.buffer.unmap();
    }

    /// It may be ready while later submissions still run.
    fn await_mapping(&self, queue: &Queue) -> Result<(), Fault> {
        queue.device.wait(Duration::ZERO)?;
        if !self.is_mapped.load(Ordering::Acquire) {
            queue.wait()?;
        }
        if self.is_mapped.load(Ordering::Acquire) { Ok(()) } else { Err(queue.device.give_up(LOST)) }
    }
}

fn rounds<'a>(parcels: &[Parcel<'a>], queue: &Queue) -> Vec<Round<'a>> {
    let (most, mut rounds) = (queue.device.trial.staging.unwrap_or(STAGING) / UNIT * UNIT, Vec::<Round<'_>>::new());
    for mut rest in parcels.iter().cloned() {
        while !rest.bytes.is_empty() {
            if rounds.last().is_none_or(|round| round.bytes == most) {
                rounds.push(Round { parcels: Vec::new(), bytes: 0 });
            }
            let round = rounds.last_mut().expect("just seen to");
            let end = rest.bytes.end.min(rest.bytes.start + most - round.bytes);
            round.parcels.push((round.bytes, Parcel { bytes: rest.bytes.start..end, ..rest }));
            round.bytes += end - rest.bytes.start;
            rest.bytes.start = end;
        }
    }
    rounds
}

impl Round<'_> {
    /// Has threads do `work` once for each piece.
    fn share(&self, crew: &mut Machine, work: impl Fn(Piece) + Sync) {
        let pieces = self.parcels.iter().flat_map(|(place, Parcel { segments, bytes, .. })| {
            let first = segments.partition_point(|it| it.offset + it.len <= bytes.start);
            segments[first..].iter().take_while(|it| it.offset < bytes.end).flat_map(move |segment| {
                let (start, end) = (bytes.start.max(segment.offset), bytes.end.min(segment.offset + segment.len));
                (start..end).step_by(PIECE as usize).map(move |at| Piece {
                    address: segment.address + (at - segment.offset) as usize,
                    place: (place + at - bytes.start) as usize,
                    len: PIECE.min(end - at) as usize,
                })
            })
        });
        let (pieces, threads) = (Mutex::new(pieces), crew.threads.min(THREADS).min((self.bytes / PIECE) as usize));
        crew.share(threads.max(1), &|| std::iter::from_fn(|| pieces.lock().next()).for_each(&work));
    }
}

impl Piece {
    /// The host's bytes, unless they are all zero, as those of a new array are.
    unsafe fn save(&self, spare: &Mutex<Vec<Vec<u8>>>) -> Option<Vec<u8>> {
        // SAFETY: the caller's promise that they are readable.
        let old = unsafe { std::slice::from_raw_parts(self.address as *const u8, self.len) };
        old.chunks(256).any(|chunk| chunk.iter().fold(0, |all, byte| all | byte) != 0).then(|| {
            let mut copy = spare.lock().pop().unwrap_or_default();
            old.clone_into(&mut copy);
            copy
        })
    }
}

unsafe fn copy(from: usize, to: usize, len: usize) {
    // SAFETY: the caller's promise, as for `ptr::copy_nonoverlapping`.
    unsafe { std::ptr::copy_nonoverlapping(from as *const u8, to as *mut u8, len) }
}

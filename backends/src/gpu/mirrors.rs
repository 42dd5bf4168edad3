//! The device's copies of the host's memory: which of their bytes are up to date, and which only the device has.
//!
//! A copy is known by its addresses, so it must be forgotten before the host changes or frees them.
//! No two copies of the same memory exist once one of them is written.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use wgpu::Buffer;

use super::barriers::Needs;
use super::device::{ALIGNMENT, Device};
use super::fault::Fault;
use super::placement::{Claim, Content, Placement, overlap};
use super::queue::Queue;
use super::ranges::Ranges;
use super::transfer::{Mover, Parcel, Segment};

/// A stretch of a buffer on the device.
type Bytes = (Buffer, Range<u64>);

/// More copies than this are slow to search, and more tables are mostly ones that will not be seen again.
const MOST_MIRRORS: usize = 256;
const MOST_TABLES: usize = 32;

#[derive(Default)]
pub struct Mirrors {
    all: Vec<Mirror>,
    /// By their bytes, so they are never out of date.
    tables: FxHashMap<Vec<u8>, Buffer>,
    /// Buffers to use again, and whether each has been used in this run of a graph.
    spare: Vec<(Buffer, bool)>,
}

struct Mirror {
    segments: Arc<[Segment]>,
    buffer: Buffer,
    /// The bytes that the buffer has room for.
    held: Range<u64>,
    valid: Ranges,
    dirty: Ranges,
    /// What would read the host's bytes, and what might change them.
    readers: Needs,
    writers: Needs,
}

impl Mirrors {
    /// The reads of memory that only the device has.
    pub fn stale(&self) -> Needs {
        self.all.iter().filter(|it| !it.dirty.is_empty()).fold(Needs::NOTHING, |needs, it| needs | it.readers)
    }

    /// The writes that would put a copy out of date.
    pub fn watched(&self) -> Needs {
        self.all.iter().fold(Needs::NOTHING, |needs, it| needs | it.writers)
    }

    pub fn dirty_bytes(&self) -> u64 {
        self.all.iter().map(|it| it.dirty.bytes()).sum()
    }

    /// The bytes that a launch would have to upload.
    pub fn lacking(&self, placement: &Placement) -> u64 {
        let mut seen: Vec<(&[Segment], Ranges)> = Vec::new();
        let mut bytes = 0;
        for claim in placement.claims() {
            let index = seen.iter().position(|(segments, _)| **segments == *claim.segments).unwrap_or_else(|| {
                seen.push((&claim.segments, self.find(claim).map(|it| self.all[it].valid.clone()).unwrap_or_default()));
                seen.len() - 1
            });
            bytes += fill(&mut seen[index].1, claim).into_iter().map(|gap| gap.end - gap.start).sum::<u64>();
        }
        bytes
    }

    /// What must be provided, as if to the host, before this launch can have its copies.
    pub fn obstacles(&self, placement: &Placement) -> Needs {
        let is_in_the_way = |mirror: &&Mirror| {
            placement.claims().any(|claim| match claim.segments == mirror.segments {
                true => claim.span.start < mirror.held.start || claim.span.end > mirror.held.end,
                false => {
                    !(claim.written.is_empty() && mirror.dirty.is_empty()) && overlap(&claim.segments, &mirror.segments)
                }
            })
        };
        let crowded = if self.all.len() > MOST_MIRRORS { Needs::ALL } else { Needs::NOTHING };
        self.all.iter().filter(is_in_the_way).fold(crowded, |needs, it| needs | it.writers)
    }

    /// Uploads what the launch lacks, and counts what it writes as written. Gives the bytes to bind for the heads,
    /// and then for each content.
    ///
    /// # Safety
    /// The placement's sequences must be alive, and there must be no obstacles.
    pub unsafe fn supply(
        &mut self,
        placement: &Placement,
        queue: &mut Queue,
        mover: &mut Mover,
    ) -> Result<Vec<Option<Bytes>>, Fault> {
        let heads = self.table(placement.heads.as_deref().unwrap_or_default(), &queue.device)?;
        let (mut bound, mut gaps) = (vec![heads], Vec::new());
        for content in &placement.contents {
            bound.push(match content {
                Content::Table(table) => self.table(table, &queue.device)?,
                Content::Elements(claim) if claim.size == 0 => None,
                Content::Elements(claim) => {
                    let index = self.find(claim).map_or_else(|| self.add(claim, queue), Ok)?;
                    let mirror = &mut self.all[index];
                    mirror.readers = mirror.readers | Needs::read(claim.class);
                    // A list that holds rows may also hold sequences of other classes, which are then in the pool.
                    mirror.writers =
                        mirror.writers | if claim.is_pool { Needs::WRITES } else { Needs::write(claim.class) };
                    gaps.extend(fill(&mut mirror.valid, claim).into_iter().map(|gap| (index, gap)));
                    let base = mirror.held.start;
                    Some((mirror.buffer.clone(), claim.window.start - base..claim.window.end - base))
                }
            });
        }
        let parcels: Vec<_> = gaps.into_iter().map(|(index, gap)| self.all[index].parcel(gap)).collect();
        // SAFETY: the caller's promise.
        unsafe { mover.upload(queue, &parcels)? };
        queue.meter.uploaded += parcels.iter().map(Parcel::len).sum::<u64>();
        for claim in placement.claims() {
            let index = self.find(claim).expect("it was supplied");
            let Mirror { valid, dirty, .. } = &mut self.all[index];
            for range in claim.written.iter() {
                valid.add(range.clone());
                dirty.add(range);
            }
        }
        Ok(bound)
    }

    /// Brings the host's memory up to date, or leaves it as it was.
    pub fn write_back(&mut self, queue: &mut Queue, mover: &mut Mover) -> Result<(), Fault> {
        let parcels: Vec<_> = self.all.iter().flat_map(|it| it.dirty.iter().map(|range| it.parcel(range))).collect();
        // SAFETY: a copy is forgotten before its memory is freed, and one that is written has no rival.
        unsafe { mover.download(queue, &parcels)? };
        queue.meter.downloaded += self.dirty_bytes();
        self.all.iter_mut().for_each(|mirror| mirror.dirty = Ranges::default());
        Ok(())
    }

    /// Drops the copies that these needs might put out of date, with whatever was written to them.
    pub fn forget(&mut self, needs: Needs) {
        self.spare.extend(self.all.extract_if(.., |it| it.writers.meets(needs)).map(|it| (it.buffer, true)));
    }

    /// Keeps only the buffers that the run that has ended used, since the next is likely to be like it.
    pub fn end_run(&mut self, queue: &mut Queue) {
        if self.spare.iter().any(|&(_, is_recent)| is_recent) {
            self.spare.retain_mut(|(_, is_recent)| std::mem::take(is_recent));
            queue.forget_buffers();
        }
    }

    fn find(&self, claim: &Claim) -> Option<usize> {
        self.all.iter().position(|mirror| mirror.segments == claim.segments)
    }

    fn add(&mut self, claim: &Claim, queue: &mut Queue) -> Result<usize, Fault> {
        let most = queue.device.limits().buffer;
        let held =
            if claim.size <= most { 0..claim.size } else { claim.span.start..claim.size.min(claim.span.start + most) };
        let size = (held.end - held.start).next_multiple_of(ALIGNMENT);
        let buffer = match self.spare.iter().position(|(it, _)| (size..=size + size / 4).contains(&it.size())) {
            Some(index) => self.spare.swap_remove(index).0,
            None => {
                // None of those is likely to fit later either, and the new one may need their memory.
                self.spare.clear();
                queue.forget_buffers();
                let in_use: u64 = self.all.iter().map(|it| it.buffer.size()).sum();
                (in_use + size <= queue.device.trial.memory.unwrap_or(u64::MAX)).then_some(()).ok_or(Fault::Memory)?;
                queue.device.storage(size)?
            }
        };
        let (segments, (valid, dirty, readers, writers)) = (Arc::clone(&claim.segments), Default::default());
        self.all.push(Mirror { segments, buffer, held, valid, dirty, readers, writers });
        Ok(self.all.len() - 1)
    }

    fn table(&mut self, bytes: &[u8], device: &Device) -> Result<Option<(Buffer, Range<u64>)>, Fault> {
        if !bytes.is_empty() && !self.tables.contains_key(bytes) {
            if self.tables.len() == MOST_TABLES {
                self.tables.clear();
            }
            let buffer = device.storage(bytes.len() as u64)?;
            device.queue.write_buffer(&buffer, 0, bytes);
            self.tables.insert(bytes.to_vec(), buffer);
        }
        Ok(self.tables.get(bytes).map(|buffer| (buffer.clone(), 0..buffer.size())))
    }
}

impl Mirror {
    fn parcel(&self, bytes: Range<u64>) -> Parcel<'_> {
        Parcel { segments: &self.segments, bytes, buffer: &self.buffer, base: self.held.start }
    }
}

/// Adds what the claim wants, and gives what was missing.
fn fill(valid: &mut Ranges, claim: &Claim) -> Vec<Range<u64>> {
    let gaps: Vec<_> = claim.wanted.iter().flat_map(|range| valid.missing(range)).collect();
    gaps.iter().for_each(|gap| valid.add(gap.clone()));
    gaps
}

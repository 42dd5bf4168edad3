//! Where the bytes of arrays come from.
//!
//! Array code makes and drops large temporaries all the time, and a fresh page costs more than the arithmetic on it.
//! So large blocks are mapped directly, on huge pages, and the latest to be dropped are kept for the next request.

use std::alloc::{self, Layout};
use std::ptr::{NonNull, null_mut};

use parking_lot::Mutex;

/// Smaller blocks come from the allocator.
const LARGE: usize = 512 << 10;
const LINE: usize = 64;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;
/// Larger zeros are left to the system, which supplies only the pages that are used.
const MOST_CLEARED: usize = 32 << 20;
const MOST_SPARES: usize = 24;
const MOST_SPARE_BYTES: usize = 512 << 20;

static SPARES: Mutex<Spares> = Mutex::new(Spares { blocks: Vec::new(), mapped: 0 });

struct Spares {
    /// The start and the mapped length of each, the latest last.
    blocks: Vec<(usize, usize)>,
    /// How many blocks have ever been mapped.
    mapped: usize,
}

#[inline]
pub fn allocate(len: usize, zeroed: bool) -> Option<NonNull<u8>> {
    if len >= LARGE {
        return allocate_large(len, zeroed, false);
    }
    // SAFETY: the layout is never empty.
    NonNull::new(unsafe { if zeroed { alloc::alloc_zeroed(layout(len)) } else { alloc::alloc(layout(len)) } })
}

/// A block that is unlikely to be used. It leaves the latest spares, which the cache may still hold, to others.
pub fn reserve(len: usize) -> Option<NonNull<u8>> {
    if len >= LARGE { allocate_large(len, false, true) } else { allocate(len, false) }
}

/// # Safety
/// `start` must have come from [`allocate`] or [`reserve`] for this length, and not be used again.
pub unsafe fn release(start: NonNull<u8>, len: usize, was_used: bool) {
    if len < LARGE {
        // SAFETY: the caller's promise.
        return unsafe { alloc::dealloc(start.as_ptr(), layout(len)) };
    }
    // SAFETY: a large block has its mapped length just before it.
    let block = (start.as_ptr() as usize, unsafe { start.cast::<usize>().sub(1).read() });
    if block.1 > MOST_SPARE_BYTES {
        return unmap(block);
    }
    let blocks = &mut SPARES.lock().blocks;
    blocks.insert(if was_used { blocks.len() } else { 0 }, block);
    while blocks.len() > MOST_SPARES || blocks.iter().map(|block| block.1).sum::<usize>() > MOST_SPARE_BYTES {
        unmap(blocks.remove(0));
    }
}

/// A block that vectors will run over starts on a cache line.
fn layout(len: usize) -> Layout {
    Layout::from_size_align(len.max(1), if len < 1024 { 16 } else { LINE }).expect("it is small")
}

fn allocate_large(len: usize, zeroed: bool, oldest: bool) -> Option<NonNull<u8>> {
    let length = mapped_length(len).filter(|&length| length <= isize::MAX as usize)?;
    let mut spares = SPARES.lock();
    let fitting = spares.blocks.iter().enumerate().filter(|(_, block)| (length..=2 * length).contains(&block.1));
    let best = fitting.min_by_key(|&(index, block)| (block.1, if oldest { index } else { !index }));
    if let Some((index, _)) = best.filter(|_| !zeroed || len <= MOST_CLEARED) {
        let start = spares.blocks.remove(index).0 as *mut u8;
        drop(spares);
        // SAFETY: the block has room for that length, and nothing else uses it.
        unsafe { start.write_bytes(0, if zeroed { len } else { 0 }) };
        return NonNull::new(start);
    }
    let base = map(length).or_else(|| {
        spares.blocks.drain(..).for_each(unmap);
        map(length)
    })?;
    spares.mapped += 1;
    // Operands that all start a page would compete for the same sets of the cache.
    let start = NonNull::new((base + LINE * (1 + spares.mapped * 5 % (PAGE / LINE - 1))) as *mut u8)?;
    // SAFETY: that is in the first page of the mapping.
    unsafe { start.cast::<usize>().sub(1).write(length) };
    Some(start)
}

/// Lengths fall in a few classes, so that a block serves for an array of nearly the same size.
fn mapped_length(len: usize) -> Option<usize> {
    let len = len.checked_add(PAGE)?;
    let grain = (len.checked_next_power_of_two()? / 16).min(16 * HUGE_PAGE);
    len.checked_next_multiple_of(if len > HUGE_PAGE { grain.max(HUGE_PAGE) } else { grain })
}

/// The system refuses what the machine could never hold.
fn map(length: usize) -> Option<usize> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: a new mapping disturbs nothing, and advice changes no contents.
    unsafe {
        let base =
            Some(libc::mmap(null_mut(), length, access, kind, -1, 0)).filter(|&base| base != libc::MAP_FAILED)?;
        if length > HUGE_PAGE {
            libc::madvise(base, length, libc::MADV_HUGEPAGE);
        }
        Some(base as usize)
    }
}

fn unmap((start, length): (usize, usize)) {
    // SAFETY: the block was released, and starts in the first page of its mapping.
    unsafe { libc::munmap((start & !(PAGE - 1)) as *mut _, length) };
}

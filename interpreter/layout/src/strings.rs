//! Lengthens a string's own buffer.
//!
//! The VM keeps no spare room, but the allocator rounds sizes up in proportion, so `realloc` seldom moves the text.

use std::alloc::{Layout, realloc};
use std::mem::offset_of;
use std::sync::atomic::{AtomicI64, AtomicPtr, AtomicUsize};

use rustpython_vm::builtins::PyStr;
use rustpython_vm::common::str::{StrData, StrKind};
use rustpython_vm::common::wtf8::Wtf8;
use rustpython_vm::object::payload_offset;
use rustpython_vm::{AsObject, Py, VirtualMachine};

/// From this size on the allocator rounds up by a fixed amount, so room has to be asked for.
const HUGE: usize = 1 << 20;

/// `PyStr`. Each use checks it again, since strings grow even where the self-test has failed.
#[expect(dead_code, reason = "the VM makes these")]
struct Str {
    data: Data,
    hash: AtomicI64,
}

#[expect(dead_code, reason = "the VM makes these")]
struct Data {
    buffer: Box<[u8]>,
    kind: StrKind,
    length: AtomicUsize,
    index: AtomicPtr<()>,
}

const _: () = assert!(size_of::<Str>() == size_of::<PyStr>());

/// `None` if the string is unchanged, as when there is no memory.
///
/// # Safety
/// Nothing may be using `text`, which must not be empty, nor be `piece`.
pub unsafe fn grow_string(text: &Py<PyStr>, piece: &Py<PyStr>) -> Option<()> {
    let (kind, characters) = (text.kind() | piece.kind(), text.char_len() + piece.char_len());
    let (old, added) = (std::ptr::from_ref(text.as_bytes()), piece.as_bytes());
    let payload = text.as_object().as_raw().wrapping_byte_add(payload_offset::<PyStr>()).cast::<PyStr>().cast_mut();
    let buffer = payload.wrapping_byte_add(offset_of!(Str, data.buffer)).cast::<*mut [u8]>();
    // SAFETY: those two words are inside the payload, as the sizes are the same.
    let block = Some(unsafe { buffer.read() }).filter(|&block| std::ptr::eq(block, old))?;
    // SAFETY: the block is the string's box, and the caller promises that nothing else uses it.
    let block = unsafe { lengthen(block, added.len()) }?;
    // SAFETY: the block has room for the piece after the old text, and two strings side by side are a string of the
    // wider kind. The old box is gone, so an empty one takes its place before the assignment drops the payload.
    unsafe {
        block.cast::<u8>().add(old.len()).copy_from_nonoverlapping(added.as_ptr(), added.len());
        buffer.cast::<Box<[u8]>>().write(Box::default());
        *payload = StrData::new_with_char_len(Box::from_raw(block as *mut Wtf8), kind, characters).into();
    }
    Some(())
}

/// # Safety
/// `block` must come from a box that is not empty. Unless the result is `None`, it takes that box's place.
unsafe fn lengthen(block: *mut [u8], more: usize) -> Option<*mut [u8]> {
    let size = block.len().checked_add(more).filter(|&size| size < isize::MAX as usize / 2)?;
    let resize = |start: *mut u8, from: usize, to: usize| {
        // SAFETY: each call passes a live block of bytes with its present size, and a new size that is not zero.
        Some(unsafe { realloc(start, Layout::from_size_align_unchecked(from, 1), to) }).filter(|start| !start.is_null())
    };
    let mut start = resize(block.cast(), block.len(), size)?;
    // It has had to move. Shrinking by a third leaves a block where it is, so that much room stays behind it.
    if size >= HUGE
        && start != block.cast()
        && let Some(roomy) = resize(start, size, size + size / 2)
    {
        start =
            resize(roomy, size + size / 2, size).unwrap_or_else(|| std::alloc::handle_alloc_error(Layout::new::<u8>()));
    }
    Some(std::ptr::slice_from_raw_parts_mut(start, size))
}

pub(crate) fn self_test(vm: &VirtualMachine) -> Option<bool> {
    let (text, piece) = (vm.ctx.new_str(String::from("ab")), vm.ctx.new_str(String::from("cé")));
    // SAFETY: the text is new, and only we have it.
    unsafe { grow_string(&text, &piece) }?;
    Some(text.as_bytes() == "abcé".as_bytes() && text.char_len() == 4)
}

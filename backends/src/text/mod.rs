//! The operations on strings. Each is written once, for both widths of character.
//!
//! Every routine takes the heap first. One that gives a sequence takes that sequence's layout next.

mod numbers;

use pyp_analyzer::ir::Storage;
use pyp_analyzer::ir::text::{Property, TextOp};
use rustpython_unicode::{case, classify};

use crate::heap::Heap;
use crate::seq::{Layout, Seq, copy_bytes};

pub use numbers::push_float;

/// A new string, unless its layout is for ASCII and it has more.
pub fn new_text(heap: &mut Heap, layout: &'static Layout, text: &str) -> Option<u64> {
    if layout.width() == 1 {
        return text.is_ascii().then(|| made(heap, layout, [text.as_bytes()]));
    }
    Some(made(heap, layout, [&text.chars().map(u32::from).collect::<Buffer<u32>>()[..]]))
}

/// Appends a string, unless it has a lone surrogate.
pub fn push_text(string: &Seq, text: &mut String) -> Option<()> {
    if string.is_empty() || string.layout().width() == 1 {
        return str::from_utf8(characters(string)).ok().map(|ascii| text.push_str(ascii));
    }
    let all = characters::<u32>(string).iter().map(|&code| char::from_u32(code));
    all.clone().all(|it| it.is_some()).then(|| text.extend(all.flatten()))
}

/// The function for `op`, on strings with characters stored in this way. What the operation holds is its last operand.
pub(crate) fn address(op: TextOp, storage: Storage) -> usize {
    if storage == Storage::U8 { address_for::<u8>(op) } else { address_for::<u32>(op) }
}

/// What the operation holds.
pub(crate) fn detail(op: TextOp) -> Option<i64> {
    match op {
        TextOp::Is(property) => Some(property as i64),
        TextOp::Strip { left, right } => Some(i64::from(left) | i64::from(right) << 1),
        _ => None,
    }
}

fn address_for<C: Character>(op: TextOp) -> usize {
    (match op {
        TextOp::Is(_) => is::<C> as *const (),
        TextOp::StartsWith => starts_with::<C> as *const (),
        TextOp::EndsWith => ends_with::<C> as *const (),
        TextOp::Find => find::<C, false> as *const (),
        TextOp::FindLast => find::<C, true> as *const (),
        TextOp::Count => count::<C> as *const (),
        TextOp::ToInt => numbers::to_int::<C> as *const (),
        TextOp::ToFloat => numbers::to_float::<C> as *const (),
        TextOp::Strip { .. } => strip::<C> as *const (),
        TextOp::Lower => recase::<C, false> as *const (),
        TextOp::Upper => recase::<C, true> as *const (),
        TextOp::Replace => replace::<C> as *const (),
        TextOp::Split => split::<C> as *const (),
        TextOp::SplitLines => split_lines::<C> as *const (),
        TextOp::Join => join::<C> as *const (),
        TextOp::Build => build::<C> as *const (),
        TextOp::FromInt => numbers::from_int::<C> as *const (),
        TextOp::FromFloat => numbers::from_float::<C> as *const (),
        TextOp::Pad => numbers::pad::<C> as *const (),
    }) as usize
}

/// A byte of ASCII, or a code point.
trait Character: Copy + PartialEq + From<u8> + Into<u32> + 'static {
    /// `None` if the strings that are made of these cannot hold it.
    fn of(code: u32) -> Option<Self>;

    /// Where `part`, which is not empty, first lies in `text`.
    #[inline(always)]
    fn search(text: &[Self], part: &[Self]) -> Option<usize> {
        text.windows(part.len()).position(|window| window[0] == part[0] && window == part)
    }

    /// A lone surrogate has none of the properties.
    #[inline(always)]
    fn has(self, ascii: fn(&u8) -> bool, other: fn(char) -> bool) -> bool {
        match self.into() {
            code @ ..128 => ascii(&(code as u8)),
            code => char::from_u32(code).is_some_and(other),
        }
    }

    #[inline(always)]
    fn is_space(self) -> bool {
        self.has(|byte| matches!(byte, 9..=13 | 28..=32), classify::is_space)
    }
}

impl Character for u8 {
    fn of(code: u32) -> Option<u8> {
        (code < 128).then_some(code as u8)
    }

    #[inline(always)]
    fn search(text: &[u8], part: &[u8]) -> Option<usize> {
        match part {
            [byte] if text.len() < 32 => text.iter().position(|other| other == byte),
            [byte] => memchr::memchr(*byte, text),
            _ => memchr::memmem::find(text, part),
        }
    }
}

impl Character for u32 {
    fn of(code: u32) -> Option<u32> {
        Some(code)
    }
}

#[inline]
fn characters<C: Character>(text: &Seq) -> &[C] {
    // SAFETY: a string has one aligned column of these, and the reference to nothing has no elements.
    unsafe { std::slice::from_raw_parts(text.data.cast(), text.len()) }
}

fn string<'a>(word: u64) -> &'a Seq {
    // SAFETY: callers pass words of a column of strings, or those that lowered code has passed as strings.
    unsafe { &*(word as *const Seq) }
}

/// A new string of these parts.
#[inline(always)]
fn made<'a, C: Character>(
    heap: &mut Heap,
    layout: &'static Layout,
    parts: impl IntoIterator<Item = &'a [C], IntoIter: Clone>,
) -> u64 {
    let parts = parts.into_iter();
    let mut len = 0;
    for part in parts.clone() {
        len += part.len();
    }
    let text = heap.allocate_compact(layout, len);
    for part in parts {
        assert!(text.len + part.len() <= text.capacity);
        // SAFETY: there is room, in one column of these.
        unsafe { copy_bytes(part.as_ptr().cast(), text.data.cast::<C>().add(text.len).cast(), size_of_val(part)) };
        text.len += part.len();
    }
    text.word()
}

/// A new list of new strings.
fn list_of<'a, C: Character>(
    heap: &mut Heap,
    layout: &'static Layout,
    of: &Seq,
    parts: impl Iterator<Item = &'a [C]>,
) -> u64 {
    let list = heap.allocate_compact(layout, (of.len() / 4).clamp(4, 16));
    let room = list.bytes_held();
    for part in parts {
        list.push(&[made(heap, of.layout(), [part])]);
    }
    heap.charge(list.bytes_held() - room);
    list.word()
}

extern "C" fn is<C: Character>(_: &mut Heap, text: &Seq, property: usize) -> u8 {
    let text = characters::<C>(text);
    let all = |ascii, other| !text.is_empty() && text.iter().all(|it| it.has(ascii, other));
    let any = |ascii, other| text.iter().any(|it| it.has(ascii, other));
    let lower = || any(u8::is_ascii_lowercase, case::is_lowercase);
    let upper = || any(u8::is_ascii_uppercase, case::is_uppercase);
    let title = || any(|_| false, case::is_titlecase);
    match Property::from_repr(property).expect("`detail` gave it") {
        Property::Alpha => all(u8::is_ascii_alphabetic, classify::is_alpha),
        Property::Alnum => all(u8::is_ascii_alphanumeric, classify::is_alnum),
        Property::Decimal => all(u8::is_ascii_digit, classify::is_decimal),
        Property::Digit => all(u8::is_ascii_digit, classify::is_digit),
        Property::Space => !text.is_empty() && text.iter().all(|it| it.is_space()),
        Property::Lower => lower() && !upper() && !title(),
        Property::Upper => upper() && !lower() && !title(),
    }
    .into()
}

extern "C" fn starts_with<C: Character>(_: &mut Heap, text: &Seq, part: &Seq) -> u8 {
    let (text, part) = (characters::<C>(text), characters(part));
    (part.first().is_none_or(|first| text.first() == Some(first)) && text.starts_with(part)).into()
}

extern "C" fn ends_with<C: Character>(_: &mut Heap, text: &Seq, part: &Seq) -> u8 {
    characters::<C>(text).ends_with(characters(part)).into()
}

extern "C" fn find<C: Character, const LAST: bool>(
    _: &mut Heap,
    text: &Seq,
    part: &Seq,
    start: usize,
    stop: usize,
) -> i64 {
    let part = characters::<C>(part);
    let place = characters::<C>(text).get(start..stop.min(text.len())).and_then(|text| match part {
        [] => Some(if LAST { text.len() } else { 0 }),
        _ if LAST => text.windows(part.len()).rposition(|window| window == part),
        _ => C::search(text, part),
    });
    place.map_or(-1, |place| (start + place) as i64)
}

/// What lies between the first `most` places of a separator that is not empty.
fn pieces<'a, C: Character>(text: &'a [C], separator: &'a [C], mut most: u64) -> impl Iterator<Item = &'a [C]> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let place = if most > 0 { C::search(text, separator) } else { None };
        (rest, most) = (place.map(|place| &text[place + separator.len()..]), most.saturating_sub(1));
        Some(&text[..place.unwrap_or(text.len())])
    })
}

extern "C" fn count<C: Character>(_: &mut Heap, text: &Seq, part: &Seq) -> usize {
    match characters::<C>(part) {
        [] => text.len() + 1,
        [one] => characters::<C>(text).iter().filter(|&it| it == one).count(),
        part => pieces(characters(text), part, u64::MAX).count() - 1,
    }
}

extern "C" fn strip<C: Character>(heap: &mut Heap, layout: &'static Layout, text: &Seq, these: &Seq, ends: u64) -> u64 {
    let (whole, mut text, is_blank) = (text, characters::<C>(text), these.word() == Seq::nothing());
    let goes = |it: &&C| if is_blank { it.is_space() } else { characters(these).iter().any(|other: &C| other == *it) };
    if ends & 1 != 0 {
        text = &text[text.iter().take_while(goes).count()..];
    }
    if ends & 2 != 0 {
        text = &text[..text.len() - text.iter().rev().take_while(goes).count()];
    }
    if text.len() == whole.len() { whole.word() } else { made(heap, layout, [text]) }
}

extern "C" fn recase<C: Character, const UPPER: bool>(heap: &mut Heap, layout: &'static Layout, text: &Seq) -> u64 {
    let text = characters::<C>(text);
    // From the micro sign on, some capitals lie elsewhere.
    if text.iter().all(|&it| it.into() < if UPPER { 0xb5 } else { 0x100 }) {
        let copy = made(heap, layout, [text]);
        // SAFETY: it has just been made, of so many characters.
        for it in unsafe { std::slice::from_raw_parts_mut(string(copy).data.cast::<C>(), text.len()) } {
            let code = (*it).into() as u8;
            let moves =
                if UPPER { code.is_ascii_lowercase() } else { matches!(code, b'A'..=b'Z' | 0xc0..=0xd6 | 0xd8..=0xde) };
            *it = (code ^ (u8::from(moves) << 5)).into();
        }
        return copy;
    }
    // A character's other case may be longer, and may depend on its neighbours.
    let Some(whole) = text.iter().map(|&it| char::from_u32(it.into())).collect::<Option<String>>() else {
        return Seq::nothing();
    };
    let changed = if UPPER { whole.to_uppercase() } else { whole.to_lowercase() };
    made(heap, layout, [&changed.chars().filter_map(|it| C::of(it.into())).collect::<Buffer<C>>()[..]])
}

type Buffer<C> = smallvec::SmallVec<[C; 64]>;

extern "C" fn replace<C: Character>(heap: &mut Heap, layout: &'static Layout, text: &Seq, old: &Seq, new: &Seq) -> u64 {
    if old.is_empty() {
        return Seq::nothing();
    }
    let parts: Vec<_> = pieces(characters::<C>(text), characters(old), u64::MAX).collect();
    made(heap, layout, parts.iter().flat_map(|&part| [characters(new), part]).skip(1))
}

/// A negative `most` is as good as no limit.
extern "C" fn split<C: Character>(
    heap: &mut Heap,
    layout: &'static Layout,
    text: &Seq,
    separator: &Seq,
    mut most: u64,
) -> u64 {
    let mut rest = characters::<C>(text);
    if separator.word() != Seq::nothing() {
        return match characters(separator) {
            [] => Seq::nothing(),
            separator => list_of(heap, layout, text, pieces(rest, separator, most)),
        };
    }
    let words = std::iter::from_fn(|| {
        rest = &rest[rest.iter().position(|it| !it.is_space())?..];
        let end = if most > 0 { rest.iter().position(|it| it.is_space()) } else { None };
        most = most.saturating_sub(1);
        rest.split_off(..end.unwrap_or(rest.len()))
    });
    list_of(heap, layout, text, words)
}

extern "C" fn split_lines<C: Character>(heap: &mut Heap, layout: &'static Layout, text: &Seq) -> u64 {
    let mut rest = characters::<C>(text);
    let lines = std::iter::from_fn(|| {
        rest.first()?;
        let end = rest.iter().position(|&it| matches!(it.into(), 10..=13 | 28..=30 | 0x85 | 0x2028 | 0x2029));
        let line = rest.split_off(..end.unwrap_or(rest.len()));
        let ending = if rest.starts_with(&[b'\r'.into(), b'\n'.into()]) { 2 } else { rest.len().min(1) };
        rest = &rest[ending..];
        line
    });
    list_of(heap, layout, text, lines)
}

extern "C" fn join<C: Character>(heap: &mut Heap, layout: &'static Layout, separator: &Seq, list: &Seq) -> u64 {
    let separator = characters::<C>(separator);
    if list.is_empty() || list.layout().has_references() {
        let parts = (0..list.len()).flat_map(|index| [separator, characters(string(list.get(0, index)))]);
        return made(heap, layout, parts.skip(1));
    }
    let Some(all) = (0..list.len()).map(|index| C::of(list.get(0, index) as u32)).collect::<Option<Buffer<C>>>() else {
        return Seq::nothing();
    };
    match separator {
        [] => made(heap, layout, [&all[..]]),
        _ => made(heap, layout, all.chunks(1).flat_map(|one| [separator, one]).skip(1)),
    }
}

unsafe extern "C" fn build<C: Character>(
    heap: &mut Heap,
    layout: &'static Layout,
    count: usize,
    parts: *const u64,
) -> u64 {
    // SAFETY: lowered code has written so many words there.
    let parts = unsafe { std::slice::from_raw_parts(parts, count) };
    made(heap, layout, parts.iter().map(|&part| characters::<C>(string(part))))
}

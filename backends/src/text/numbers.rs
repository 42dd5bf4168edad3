//! Numbers to text and back.

use std::fmt::Write;
use std::num::IntErrorKind::{Empty, InvalidDigit};

use pyp_analyzer::ir::text::{NO_NUMBER, ODD_NUMBER, Spec};

use super::{Buffer, Character, characters, made};
use crate::heap::Heap;
use crate::seq::{Layout, Seq};

/// Room for a `u64` in binary. A longer text is left to the interpreter, which has its own limit on digits.
const LONGEST: usize = 64;

/// Shows `read` the text without the whitespace around it, unless it has an underscore or anything beyond plain ASCII.
#[inline(always)]
fn plain<C: Character>(text: &Seq, read: impl FnOnce(&str) -> i64) -> i64 {
    let (text, mut room) = (characters::<C>(text), [0; LONGEST]);
    let Some(bytes) = room.get_mut(..text.len()) else { return ODD_NUMBER };
    for (byte, &character) in bytes.iter_mut().zip(text) {
        match character.into() {
            11 | 28..=31 | 95 | 128.. => return ODD_NUMBER,
            code => *byte = code as u8,
        }
    }
    // SAFETY: they are all ASCII.
    read(unsafe { str::from_utf8_unchecked(bytes.trim_ascii()) })
}

pub(super) extern "C" fn to_int<C: Character>(_: &mut Heap, text: &Seq, base: i64) -> i64 {
    let prefix = [(2, ["0b", "0B"]), (8, ["0o", "0O"]), (16, ["0x", "0X"])].into_iter().find(|it| it.0 == base);
    let has_prefix = |text: &str| prefix.is_some_and(|(_, both)| both.iter().any(|it| text.contains(it)));
    plain::<C>(text, |text| match i64::from_str_radix(text, base as u32) {
        Ok(int) if int != NO_NUMBER => int,
        Err(error) if matches!(error.kind(), Empty | InvalidDigit) && !has_prefix(text) => NO_NUMBER,
        _ => ODD_NUMBER,
    })
}

pub(super) extern "C" fn to_float<C: Character>(_: &mut Heap, text: &Seq) -> i64 {
    plain::<C>(text, |text| match text.parse::<f64>() {
        Ok(float) if float.is_nan() => ODD_NUMBER,
        Ok(float) => float.to_bits().cast_signed(),
        Err(_) => NO_NUMBER,
    })
}

/// Characters that are written from the last to the first.
struct Digits<C> {
    room: [C; LONGEST],
    start: usize,
}

impl<C: Character> Digits<C> {
    #[inline(always)]
    fn new() -> Self {
        Self { room: [0.into(); LONGEST], start: LONGEST }
    }

    #[inline(always)]
    fn put(&mut self, byte: u8) {
        self.start -= 1;
        self.room[self.start] = byte.into();
    }

    #[inline(always)]
    fn put_number<const BASE: u64>(&mut self, mut number: u64, least: usize) {
        let end = self.start;
        while number > 0 || end - self.start < least {
            self.put(b"0123456789abcdef"[(number % BASE) as usize]);
            number /= BASE;
        }
    }
}

pub(super) extern "C" fn from_int<C: Character>(heap: &mut Heap, layout: &'static Layout, int: i64, spec: i64) -> u64 {
    let (spec, size, mut digits) = (Spec::from_bits(spec), int.unsigned_abs(), Digits::<C>::new());
    match spec.kind {
        b'x' => digits.put_number::<16>(size, 1),
        b'o' => digits.put_number::<8>(size, 1),
        b'b' => digits.put_number::<2>(size, 1),
        _ => digits.put_number::<10>(size, 1),
    }
    signed(heap, layout, int < 0, &digits.room[digits.start..], spec)
}

pub(super) extern "C" fn from_float<C: Character>(heap: &mut Heap, layout: &'static Layout, x: f64, spec: i64) -> u64 {
    let (spec, size, negative) = (Spec::from_bits(spec), x.abs(), x.is_sign_negative() && !x.is_nan());
    let places = usize::from(spec.precision.unwrap_or(6));
    let text = match spec.kind {
        _ if !x.is_finite() => if x.is_nan() { "nan" } else { "inf" }.to_owned(),
        b'f' if let Some((whole, fraction)) = rounded(size, places) => {
            let mut digits = Digits::<C>::new();
            if places > 0 {
                digits.put_number::<10>(fraction, places);
                digits.put(b'.');
            }
            digits.put_number::<10>(whole, 1);
            return signed(heap, layout, negative, &digits.room[digits.start..], spec);
        }
        b'f' => format!("{size:.places$}"),
        b'e' => {
            let mut text = format!("{size:.places$e}");
            let exponent = text.split_off(text.find('e').expect("it is finite") + 1);
            write!(text, "{:+03}", exponent.parse::<i32>().expect("it is a number")).expect("a string has room");
            text
        }
        _ => {
            let mut text = String::new();
            push_float(size, &mut text);
            text
        }
    };
    signed(heap, layout, negative, &text.bytes().map(C::from).collect::<Buffer<C>>(), spec)
}

/// Appends `repr(x)`.
pub fn push_float(x: f64, text: &mut String) {
    // Elsewhere the two differ in when and how they write an exponent.
    if x == 0.0 || (1e-4..1e16).contains(&x.abs()) {
        text.push_str(ryu::Buffer::new().format_finite(x));
    } else {
        text.push_str(&rustpython_literal::float::to_string(x));
    }
}

pub(super) extern "C" fn pad<C: Character>(heap: &mut Heap, layout: &'static Layout, text: &Seq, spec: i64) -> u64 {
    let (spec, text) = (Spec::from_bits(spec), characters::<C>(text));
    let text = &text[..spec.precision.map_or(text.len(), |most| text.len().min(most.into()))];
    padded(heap, layout, &[], text, Spec { align: if spec.align == 0 { b'<' } else { spec.align }, ..spec })
}

/// The digits before and after the point, with a tie going to the even one, if 128 bits can hold the exact product.
fn rounded(size: f64, places: usize) -> Option<(u64, u64)> {
    let scale = 10u64.checked_pow(places as u32)?;
    let (exponent, fraction) = (size.to_bits() >> 52, size.to_bits() & ((1 << 52) - 1));
    let shift = 1075u64.checked_sub(exponent).filter(|shift| (1..128).contains(shift))?;
    let product = u128::from(fraction | 1 << 52) * u128::from(scale);
    let (below, rest, half) = (product >> shift, product & ((1 << shift) - 1), 1 << (shift - 1));
    let nearest = u64::try_from(below + u128::from(rest > half || rest == half && below & 1 == 1)).ok()?;
    Some((nearest / scale, nearest % scale))
}

#[inline(always)]
fn signed<C: Character>(heap: &mut Heap, layout: &'static Layout, negative: bool, digits: &[C], spec: Spec) -> u64 {
    let front = [if negative { b'-' } else { spec.sign }, b'0', spec.kind].map(C::from);
    let sign = &front[usize::from(!negative && spec.sign == 0)..if spec.prefixed { 3 } else { 1 }];
    if !spec.grouped {
        return padded(heap, layout, sign, digits, spec);
    }
    let (whole, mut grouped) =
        (digits.iter().take_while(|it| it.has(u8::is_ascii_digit, |_| false)).count(), digits.to_vec());
    (1..whole).rev().skip(2).step_by(3).for_each(|place| grouped.insert(place, b','.into()));
    padded(heap, layout, sign, &grouped, spec)
}

#[inline]
fn padded<C: Character>(heap: &mut Heap, layout: &'static Layout, sign: &[C], text: &[C], spec: Spec) -> u64 {
    let missing = usize::from(spec.width).saturating_sub(sign.len() + text.len());
    if missing == 0 {
        return made(heap, layout, [sign, text]);
    }
    let fill: Buffer<C> = smallvec::smallvec![if spec.fill == 0 { b' ' } else { spec.fill }.into(); missing];
    let parts = match spec.align {
        b'<' => [sign, text, &fill, &[]],
        b'=' => [sign, &fill, text, &[]],
        b'^' => [&fill[..missing / 2], sign, text, &fill[missing / 2..]],
        _ => [&fill, sign, text, &[]],
    };
    made(heap, layout, parts)
}

//! Numbers to text and back.

use std::io::Write;

use pyp_analyzer::ir::text::{NO_NUMBER, ODD_NUMBER, Spec};

use super::{Buffer, Character, characters, made};
use crate::heap::Heap;
use crate::seq::{Layout, Seq};

/// Its bytes without the whitespace around them. `None` if it has an underscore, or what may be another script's digit.
fn plain<C: Character>(text: &Seq) -> Option<Buffer<u8>> {
    let byte = |&it: &C| u8::of(it.into()).filter(|byte| !matches!(byte, b'_' | 11 | 28..=31));
    let text = characters::<C>(text);
    let start = text.iter().take_while(|it| byte(it).is_some_and(|it| it.is_ascii_whitespace())).count();
    let mut bytes: Buffer<u8> = text[start..].iter().map(byte).collect::<Option<_>>()?;
    bytes.truncate(bytes.trim_ascii_end().len());
    Some(bytes)
}

pub(super) extern "C" fn to_int<C: Character>(_: &mut Heap, text: &Seq) -> i64 {
    use std::num::IntErrorKind::{Empty, InvalidDigit};
    /// Python refuses a number past some length, whatever its value.
    const LONGEST: usize = 64;
    match plain::<C>(text).filter(|it| it.len() < LONGEST).and_then(|it| Some(str::from_utf8(&it).ok()?.parse())) {
        Some(Ok(int)) if int != NO_NUMBER => int,
        Some(Err::<_, std::num::ParseIntError>(error)) if matches!(error.kind(), Empty | InvalidDigit) => NO_NUMBER,
        _ => ODD_NUMBER,
    }
}

pub(super) extern "C" fn to_float<C: Character>(_: &mut Heap, text: &Seq) -> i64 {
    match plain::<C>(text).and_then(|it| Some(str::from_utf8(&it).ok()?.parse::<f64>())) {
        Some(Ok(float)) if !float.is_nan() => float.to_bits().cast_signed(),
        Some(Err(_)) => NO_NUMBER,
        _ => ODD_NUMBER,
    }
}

pub(super) extern "C" fn from_int<C: Character>(heap: &mut Heap, layout: &'static Layout, int: i64, spec: i64) -> u64 {
    let (spec, size, mut digits) = (Spec::from_bits(spec), int.unsigned_abs(), Buffer::new());
    match spec.kind {
        b'x' => push_digits::<16>(&mut digits, size, 1),
        b'b' => push_digits::<2>(&mut digits, size, 1),
        _ => push_digits::<10>(&mut digits, size, 1),
    }
    signed::<C>(heap, layout, int < 0, digits, spec)
}

pub(super) extern "C" fn from_float<C: Character>(heap: &mut Heap, layout: &'static Layout, x: f64, spec: i64) -> u64 {
    let (spec, size, mut digits) = (Spec::from_bits(spec), x.abs(), Buffer::new());
    let places = usize::from(spec.precision.unwrap_or(6));
    let mut written = Vec::new();
    match spec.kind {
        _ if !x.is_finite() => digits.extend_from_slice(if x.is_nan() { b"nan" } else { b"inf" }),
        b'f' if let Some((whole, fraction)) = rounded(size, places) => {
            push_digits::<10>(&mut digits, whole, 1);
            if places > 0 {
                digits.push(b'.');
                push_digits::<10>(&mut digits, fraction, places);
            }
        }
        b'f' => write!(written, "{size:.places$}").expect("a vector has room"),
        b'e' => {
            let text = format!("{size:.places$e}");
            let (significand, exponent) = text.split_once('e').expect("it is finite");
            let exponent: i32 = exponent.parse().expect("an exponent is a number");
            write!(written, "{significand}e{exponent:+03}").expect("a vector has room");
        }
        _ => written = rustpython_literal::float::to_string(size).into_bytes(),
    }
    digits.extend_from_slice(&written);
    signed::<C>(heap, layout, x.is_sign_negative() && !x.is_nan(), digits, spec)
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

#[inline]
fn push_digits<const BASE: u64>(digits: &mut Buffer<u8>, mut number: u64, least: usize) {
    let (mut room, mut start) = ([0; 64], 64);
    while number > 0 || room.len() - start < least {
        start -= 1;
        room[start] = b"0123456789abcdef"[(number % BASE) as usize];
        number /= BASE;
    }
    digits.extend_from_slice(&room[start..]);
}

#[inline]
fn signed<C: Character>(
    heap: &mut Heap,
    layout: &'static Layout,
    negative: bool,
    mut digits: Buffer<u8>,
    spec: Spec,
) -> u64 {
    if spec.grouped {
        let whole = digits.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (1..whole).rev().skip(2).step_by(3).for_each(|place| digits.insert(place, b','));
    }
    let sign = [if negative { b'-' } else { spec.sign }.into()];
    let digits: Buffer<C> = digits.iter().map(|&byte| byte.into()).collect();
    padded(heap, layout, if negative || spec.sign != 0 { &sign } else { &[] }, &digits, spec)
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

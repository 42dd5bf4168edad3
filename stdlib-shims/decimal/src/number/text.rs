//! Reads and writes numerals.

use std::fmt::Write;

use super::{Coefficient, Kind, LIMIT, Number};

impl Number {
    /// Takes no spaces or underscores. The exponent may be out of range, and is only kept from overflowing.
    pub fn parse(text: &str) -> Option<Self> {
        let (negative, text) = split_sign(text.as_bytes());
        if text.first()?.is_ascii_alphabetic() {
            return parse_special(negative, &text.to_ascii_lowercase());
        }
        let (whole, rest) = split_digits(text);
        let (fraction, rest) = rest.strip_prefix(b".").map_or((&[][..], rest), split_digits);
        let exponent = match rest {
            _ if whole.is_empty() && fraction.is_empty() => return None,
            [] => 0,
            [b'e' | b'E', exponent @ ..] => parse_exponent(exponent)?,
            _ => return None,
        };
        let coefficient = Coefficient::parse(whole.iter().chain(fraction).copied());
        Some(Self::new(negative, coefficient, exponent - fraction.len() as i64))
    }

    /// As `str` gives it.
    pub fn to_text(&self, capitals: bool) -> String {
        let mut text = String::with_capacity(48);
        if self.negative {
            text.push('-');
        }
        text.push_str(match self.kind {
            Kind::Finite => "",
            Kind::Infinite => "Infinity",
            Kind::QuietNan => "NaN",
            Kind::SignallingNan => "sNaN",
        });
        if self.is_finite() {
            let point = self.usual_point();
            self.write_digits(point, &mut text);
            let exponent = self.adjusted() + 1 - point;
            if exponent != 0 {
                _ = write!(text, "{}{exponent:+}", if capitals { 'E' } else { 'e' });
            }
        } else if !self.coefficient.is_zero() {
            _ = write!(text, "{}", self.coefficient);
        }
        text
    }

    /// How many digits come before the point, where an exponent is written only when it has to be or saves zeros.
    pub(super) fn usual_point(&self) -> i64 {
        let adjusted = self.adjusted();
        if self.exponent <= 0 && adjusted >= -6 { adjusted + 1 } else { 1 }
    }

    /// Writes the coefficient with a point after this many of its digits, and the zeros that this calls for.
    pub(super) fn write_digits(&self, point: i64, text: &mut String) {
        if point <= 0 {
            text.push_str("0.");
            text.extend((point..0).map(|_| '0'));
        }
        let start = text.len();
        _ = write!(text, "{}", self.coefficient);
        let digits = (text.len() - start) as i64;
        if (1..digits).contains(&point) {
            text.insert(start + point as usize, '.');
        }
        text.extend((digits..point).map(|_| '0'));
    }
}

fn parse_special(negative: bool, text: &[u8]) -> Option<Number> {
    let (kind, payload) = match text {
        b"inf" | b"infinity" => (Kind::Infinite, &[][..]),
        [b'n', b'a', b'n', payload @ ..] => (Kind::QuietNan, payload),
        [b's', b'n', b'a', b'n', payload @ ..] => (Kind::SignallingNan, payload),
        _ => return None,
    };
    let is_valid = payload.iter().all(u8::is_ascii_digit);
    is_valid.then(|| Number { kind, ..Number::new(negative, Coefficient::parse(payload.iter().copied()), 0) })
}

fn parse_exponent(text: &[u8]) -> Option<i64> {
    let (negative, text) = split_sign(text);
    let (digits @ [_, ..], []) = split_digits(text) else { return None };
    let append = |size: i64, digit: &u8| size.saturating_mul(10).saturating_add((digit - b'0').into());
    let size = digits.iter().fold(0, append).min(4 * LIMIT);
    Some(if negative { -size } else { size })
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'+' | b'-'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

pub(super) fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

//! `format` for finite numbers, with the usual options: `[[fill]align][sign][z][0][width][,][.places][type]`.

use std::fmt::Write;

use super::text::split_digits;
use super::{Arithmetic, Declined, Number, Outcome, Rounding};

/// Anything wider is declined.
const WIDEST: i64 = 1 << 24;

pub struct Format {
    fill: char,
    align: u8,
    sign: Option<u8>,
    unsigned_zero: bool,
    zero_padded: bool,
    width: usize,
    separator: Option<u8>,
    places: Option<i64>,
    style: Option<u8>,
}

impl Format {
    /// `None` if it is wrong, or has other options.
    pub fn parse(text: &str) -> Option<Self> {
        let (fill, text) = match text.char_indices().nth(1) {
            Some((at, '<' | '>' | '=' | '^')) => (text.chars().next()?, &text[at..]),
            _ => (' ', text),
        };
        let rest = &mut text.as_bytes();
        let (align, sign) = (take(rest, b"<>=^"), take(rest, b"+- "));
        let (unsigned_zero, zero_padded) = (take(rest, b"z").is_some(), take(rest, b"0").is_some());
        let (width, separator) = (take_count(rest).unwrap_or(0) as usize, take(rest, b",_"));
        let places = if take(rest, b".").is_some() { Some(take_count(rest)?) } else { None };
        let style = take(rest, b"eEfFgG%");
        let is_valid = rest.is_empty() && !(zero_padded && align.is_some());
        let align = align.unwrap_or(b'>');
        is_valid.then_some(Self { fill, align, sign, unsigned_zero, zero_padded, width, separator, places, style })
    }

    pub fn apply(&self, number: &Number, rounding: Rounding, capitals: bool) -> Outcome<String> {
        if !number.is_finite() || number.exponent.abs() > WIDEST {
            return Err(Declined::Rare);
        }
        let style = self.style.unwrap_or(if capitals { b'G' } else { b'g' });
        let (number, point) = self.rounded(number, style, rounding)?;
        let mut body = String::with_capacity(48);
        number.write_digits(point, &mut body);
        let whole_digits = point.max(1) as usize;
        let exponent = number.adjusted() + 1 - point;
        if exponent != 0 || style.eq_ignore_ascii_case(&b'e') {
            _ = write!(body, "{}{exponent:+}", if style.is_ascii_uppercase() { 'E' } else { 'e' });
        } else if style == b'%' {
            body.push('%');
        }
        let sign = match self.sign {
            _ if number.negative && !(self.unsigned_zero && number.is_zero()) => "-",
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        };
        Ok(self.padded(sign, self.grouped(body, whole_digits, self.width.saturating_sub(sign.len()))))
    }

    /// The digits to show, and how many of them come before the point.
    fn rounded(&self, number: &Number, style: u8, rounding: Rounding) -> Outcome<(Number, i64)> {
        let mut arithmetic = Arithmetic { rounding, ..Arithmetic::WIDEST };
        let mut number = number.clone();
        match (style.to_ascii_lowercase(), self.places) {
            (b'e', None) => Ok((number, 1)),
            (b'e', Some(places)) if number.is_zero() => Ok((number, 1 - places)),
            (b'e', Some(places)) => {
                let number = Arithmetic { precision: places + 1, ..arithmetic }.fit(number)?;
                Ok((arithmetic.rescale(&number, number.adjusted() - places)?, 1))
            }
            (b'g', digits) => {
                arithmetic.precision = digits.unwrap_or(arithmetic.precision).max(1);
                let number = arithmetic.fit(number)?;
                let point = number.usual_point();
                Ok((number, point))
            }
            (_, places) => {
                number.exponent += if style == b'%' { 2 } else { 0 };
                let number = arithmetic.rescale(&number, places.map_or(number.exponent.min(0), |places| -places))?;
                let point = number.adjusted() + 1;
                Ok((number, point))
            }
        }
    }

    /// Adds separators and leading zeros to the digits before the point.
    fn grouped(&self, body: String, digits: usize, width: usize) -> String {
        if self.separator.is_none() && !self.zero_padded {
            return body;
        }
        let wanted = if self.zero_padded { width.saturating_sub(body.len() - digits) } else { 0 };
        // Every fourth character is a separator, but never the first.
        let separators = if self.separator.is_some() { wanted.saturating_sub(1) / 4 } else { 0 };
        let count = digits.max(wanted - separators);
        let mut text = String::with_capacity(body.len() + 2 * count);
        let whole = std::iter::repeat_n('0', count - digits).chain(body[..digits].chars());
        for (digit, left) in whole.zip((0..count).rev()) {
            text.push(digit);
            text.extend(self.separator.filter(|_| left > 0 && left.is_multiple_of(3)).map(char::from));
        }
        text + &body[digits..]
    }

    fn padded(&self, sign: &str, body: String) -> String {
        let missing = self.width.saturating_sub(sign.len() + body.len());
        if missing == 0 && sign.is_empty() {
            return body;
        }
        let (before, between) = match self.align {
            b'<' => (0, 0),
            b'^' => (missing / 2, 0),
            b'=' => (0, missing),
            _ => (missing, 0),
        };
        let fill = |count| std::iter::repeat_n(self.fill, count);
        let start = fill(before).chain(sign.chars()).chain(fill(between));
        start.chain(body.chars()).chain(fill(missing - before - between)).collect()
    }
}

fn take(rest: &mut &[u8], choices: &[u8]) -> Option<u8> {
    let (&first, others) = rest.split_first().filter(|(first, _)| choices.contains(first))?;
    *rest = others;
    Some(first)
}

fn take_count(rest: &mut &[u8]) -> Option<i64> {
    let (digits, others) = split_digits(rest);
    let count = str::from_utf8(digits).ok()?.parse().ok().filter(|&count| count <= WIDEST)?;
    *rest = others;
    Some(count)
}

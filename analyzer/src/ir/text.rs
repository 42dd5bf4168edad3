//! Operations on strings, with Python's meaning. None changes an operand.
//!
//! A string is a sequence of the class [`Class::TEXT`], of bytes or of code points. An operation that gives a
//! sequence gives a new one, or the reference to nothing where it leaves the answer to the interpreter.

use super::{Class, Ty};

impl Class {
    pub const TEXT: Class = Class(0);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, serde::Serialize, serde::Deserialize)]
#[strum(serialize_all = "snake_case")]
pub enum TextOp {
    /// `text`: `isalpha` and its like.
    Is(Property),
    /// `text, part`.
    StartsWith,
    EndsWith,
    /// `text, part, start, stop`, where those two lie within the text or past it.
    Find,
    FindLast,
    /// `text, part`.
    Count,
    /// `text`, and for an int its base in `2..=36`: the number, or its bits, or else [`NO_NUMBER`] or [`ODD_NUMBER`].
    ToInt,
    ToFloat,

    /// `text, characters`, which are whitespace if they are the reference to nothing.
    Strip {
        left: bool,
        right: bool,
    },
    Lower,
    Upper,
    /// `text, old, new`.
    Replace,
    /// `text, separator, most splits`, with whitespace as for `Strip`. The class is that of the list.
    Split,
    SplitLines,
    /// `separator, list`, whose class this has. Its elements are strings, or code points.
    Join,
    /// `parts...`, at most [`MOST_PARTS`].
    Build,
    /// `value, specification` as `format` has it, where the last is the bits of a [`Spec`].
    FromInt,
    FromFloat,
    Pad,
}

/// What a text that Python refuses to read as a number gives, and one that only the interpreter can judge.
pub const NO_NUMBER: i64 = 0x7ff4_0000_0000_0001;
pub const ODD_NUMBER: i64 = NO_NUMBER + 1;
pub const MOST_PARTS: usize = 64;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumString, strum::FromRepr, serde::Serialize, serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
pub enum Property {
    Alpha,
    Alnum,
    Decimal,
    Digit,
    Space,
    Lower,
    Upper,
}

/// A format specification that needs no locale, and has only ASCII in it. A field that was left out is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spec {
    pub fill: u8,
    /// One of `<>^=`.
    pub align: u8,
    /// `+` or a space.
    pub sign: u8,
    pub width: u8,
    /// Thousands are parted by commas.
    pub grouped: bool,
    pub precision: Option<u8>,
    /// One of `dxobfes`.
    pub kind: u8,
    /// With `0x` or the like.
    pub prefixed: bool,
}

impl TextOp {
    pub fn result(self) -> Ty {
        use TextOp::*;
        match self {
            Is(_) | StartsWith | EndsWith => Ty::Bool,
            Find | FindLast | Count | ToInt | ToFloat => Ty::Int,
            _ => Ty::Ref,
        }
    }
}

impl Spec {
    /// `None` for what this cannot hold.
    pub fn parse(text: &str) -> Option<Spec> {
        let (mut spec, mut rest) = (Spec::default(), Some(text.as_bytes()).filter(|it| it.is_ascii())?);
        let is_align = |byte: &u8| b"<>^=".contains(byte);
        if let [fill @ 1..=127, align, after @ ..] = rest
            && is_align(align)
        {
            (spec.fill, spec.align, rest) = (*fill, *align, after);
        } else {
            spec.align = take(&mut rest, b"<>^=");
        }
        spec.sign = take(&mut rest, b"+ ");
        spec.prefixed = take(&mut rest, b"#") != 0;
        if take(&mut rest, b"0") != 0 {
            // Its meaning depends on the type of the value.
            (spec.align == 0).then_some(())?;
            (spec.fill, spec.align) = (b'0', b'=');
        }
        spec.width = number(&mut rest).unwrap_or(Some(0))?;
        spec.grouped = take(&mut rest, b",") != 0;
        if take(&mut rest, b".") != 0 {
            spec.precision = Some(number(&mut rest)?.filter(|&digits| digits < u8::MAX)?);
        }
        spec.kind = take(&mut rest, b"dxobfes");
        // Zeros in front are grouped too.
        let is_odd = spec.grouped && spec.fill == b'0' || spec.prefixed && !spec.has_other_base();
        (rest.is_empty() && !is_odd).then_some(spec)
    }

    /// What follows a `%`, with the rest of the template.
    pub fn parse_percent(text: &str) -> Option<(Spec, &str)> {
        let mut rest = text.as_bytes();
        let (fill, align) = match take(&mut rest, b"-0") {
            b'-' => (0, b'<'),
            b'0' => (b'0', b'='),
            _ => (0, b'>'),
        };
        rest.first().filter(|&&byte| byte != b'0')?;
        let width = number(&mut rest).unwrap_or(Some(0))?;
        let precision =
            if take(&mut rest, b".") == 0 { None } else { Some(number(&mut rest)?.filter(|&it| it < u8::MAX)?) };
        let kind = Some(take(&mut rest, b"sdxef")).filter(|&kind| kind != 0)?;
        Some((Spec { fill, align, width, precision, kind, ..Spec::default() }, &text[text.len() - rest.len()..]))
    }

    pub fn suits_ints(self) -> bool {
        self.precision.is_none() && (matches!(self.kind, 0 | b'd') || self.has_other_base() && !self.grouped)
    }

    fn has_other_base(self) -> bool {
        matches!(self.kind, b'x' | b'o' | b'b')
    }

    pub fn suits_floats(self) -> bool {
        matches!(self.kind, b'f' | b'e') || self.kind == 0 && self.precision.is_none()
    }

    pub fn suits_strings(self) -> bool {
        matches!(self.kind, 0 | b's') && self.align != b'=' && self.sign == 0 && !self.grouped
    }

    pub fn bits(self) -> i64 {
        let Spec { fill, align, sign, width, grouped, precision, kind, prefixed } = self;
        i64::from_le_bytes([
            fill,
            align,
            sign,
            width,
            grouped.into(),
            precision.map_or(0, |it| it + 1),
            kind,
            prefixed.into(),
        ])
    }

    pub fn from_bits(bits: i64) -> Spec {
        let [fill, align, sign, width, grouped, precision, kind, prefixed] = bits.to_le_bytes();
        Spec {
            fill,
            align,
            sign,
            width,
            grouped: grouped != 0,
            precision: precision.checked_sub(1),
            kind,
            prefixed: prefixed != 0,
        }
    }
}

/// The next byte if it is one of these, or else 0.
fn take(rest: &mut &[u8], choices: &[u8]) -> u8 {
    if rest.first().is_some_and(|byte| choices.contains(byte)) { *rest.split_off_first().unwrap_or(&0) } else { 0 }
}

/// `None` if there are no digits, and `Some(None)` if they are too many.
fn number(rest: &mut &[u8]) -> Option<Option<u8>> {
    let digits = rest.split_off(..rest.iter().take_while(|byte| byte.is_ascii_digit()).count())?;
    (!digits.is_empty()).then(|| str::from_utf8(digits).ok()?.parse().ok())
}

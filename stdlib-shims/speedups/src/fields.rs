//! Upstream formats one number or string through several temporary strings, and a float's `repr` by printing it twice.

use num_traits::ToPrimitive;
use pyp_stdlib_shims::patch;
use rustpython_vm::builtins::{PyFloat, PyInt, PyStr, PyStrRef};
use rustpython_vm::{Context, PyObject, PyResult, VirtualMachine};

use crate::{decimals, positional};

/// The common part of a format specification: `[<>^][0][width][.places][dfs]`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Spec {
    pub(crate) align: Option<u8>,
    pub(crate) has_zeros: bool,
    pub(crate) width: usize,
    pub(crate) places: Option<u32>,
    pub(crate) style: Option<u8>,
}

pub(crate) fn install_in_types(ctx: &Context) {
    let types = &ctx.types;
    types.float_type.slots.repr.store(Some(float_repr));
    for class in [types.int_type, types.float_type, types.str_type] {
        patch::method(ctx, class, "__format__", |stock, args, vm| {
            let quick = || {
                let [value, spec] = positional(&args) else { return None };
                // With no specification a string must give itself, and not a copy.
                let spec = spec.downcast_ref::<PyStr>()?.as_bytes();
                if spec.is_empty() && value.downcastable::<PyStr>() {
                    return None;
                }
                let mut text = String::new();
                Spec::parse(spec)?.write(value, &mut text, vm)?;
                Some(vm.ctx.new_str(text).into())
            };
            quick().map_or_else(|| stock.call(args, vm), Ok)
        });
    }
}

fn float_repr(float: &PyObject, vm: &VirtualMachine) -> PyResult<PyStrRef> {
    let (float, mut text) = (float.try_to_ref::<PyFloat>(vm)?.to_f64(), String::new());
    pyp_backends::push_float(float, &mut text);
    Ok(vm.ctx.new_str(text))
}

impl Spec {
    pub(crate) fn parse(mut text: &[u8]) -> Option<Self> {
        let align = take(&mut text, b"<>^");
        let spec = Self { align, ..Self::take_from_zero_flag(&mut text)? };
        (text.is_empty() && !(spec.has_zeros && align.is_some())).then_some(spec)
    }

    /// The part that `%` has too.
    pub(crate) fn take_from_zero_flag(text: &mut &[u8]) -> Option<Self> {
        let has_zeros = take(text, b"0").is_some();
        if text.first() == Some(&b'0') {
            return None;
        }
        let width = take_number(text).unwrap_or(0);
        let places = if take(text, b".").is_some() { Some(take_number(text)? as u32) } else { None };
        Some(Self { align: None, has_zeros, width, places, style: take(text, b"dfs") })
    }

    /// Adds the formatted value to `out`, if it is an exact int, float or string that suits this.
    pub(crate) fn write(self, value: &PyObject, out: &mut String, vm: &VirtualMachine) -> Option<()> {
        if let Some(text) = value.downcast_ref_if_exact::<PyStr>(vm) {
            let suits = matches!((self.has_zeros, self.places, self.style), (false, None, None | Some(b's')));
            let length = if self.width > 0 { text.char_len() } else { 0 };
            self.pad(text.to_str().filter(|_| suits)?, length, b'<', out);
            return Some(());
        }
        let (is_negative, (digits, places)) = if let Some(float) = value.downcast_ref_if_exact::<PyFloat>(vm) {
            let float = float.to_f64();
            let number = match (self.places, self.style) {
                (None, None) if self.width == 0 => {
                    pyp_backends::push_float(float, out);
                    return Some(());
                }
                (places, Some(b'f')) => (decimals::scaled(float, places.unwrap_or(6))?, places.unwrap_or(6)),
                _ => return None,
            };
            (float.is_sign_negative(), number)
        } else {
            let suits = matches!((self.places, self.style), (None, None | Some(b'd')));
            let int = value.downcast_ref_if_exact::<PyInt>(vm).filter(|_| suits)?.as_bigint().to_i64()?;
            (int < 0, (int.unsigned_abs(), 0))
        };
        let mut buffer = [0; 24];
        let number = decimals::spell(&mut buffer, is_negative, digits, places);
        if self.has_zeros {
            let (sign, size) = number.split_at(is_negative.into());
            out.push_str(sign);
            out.extend(std::iter::repeat_n('0', self.width.saturating_sub(number.len())));
            out.push_str(size);
        } else {
            self.pad(number, number.len(), b'>', out);
        }
        Some(())
    }

    fn pad(self, text: &str, length: usize, usual_align: u8, out: &mut String) {
        let spaces = self.width.saturating_sub(length);
        let before = match self.align.unwrap_or(usual_align) {
            b'<' => 0,
            b'^' => spaces / 2,
            _ => spaces,
        };
        out.reserve(text.len() + spaces);
        out.extend(std::iter::repeat_n(' ', before));
        out.push_str(text);
        out.extend(std::iter::repeat_n(' ', spaces - before));
    }
}

/// Removes the first byte, if it is one of `choices`.
pub(crate) fn take(text: &mut &[u8], choices: &[u8]) -> Option<u8> {
    let (&first, rest) = text.split_first().filter(|(first, _)| choices.contains(first))?;
    *text = rest;
    Some(first)
}

/// Takes three digits at most. Any more stay in the text, which then does not parse.
pub(crate) fn take_number(text: &mut &[u8]) -> Option<usize> {
    let (digits, rest) = text.split_at(text.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count());
    *text = rest;
    digits.iter().map(|digit| usize::from(digit - b'0')).reduce(|number, digit| number * 10 + digit)
}

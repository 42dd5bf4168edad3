//! `%` and `str.format` on constant templates, which are parsed while lifting.

use std::ops::Range;

use pyp_analyzer::ir::text::Spec;

use crate::calls::Arguments;
use crate::code::Constant;
use crate::lifter::{Flow, Lifter};
use crate::live::{Path, Step};
use crate::value::Val;

impl Lifter<'_> {
    /// `template % values`, if the template has only `%s`, `%d`, `%x`, `%e` and `%f` in it.
    pub(crate) fn fill_template(&mut self, template: &Val, values: &Val) -> Flow<Option<Val>> {
        let Some((path, text)) = self.template(template) else { return Ok(None) };
        let mut values = if let Val::Tuple(all) = values { all.iter() } else { std::slice::from_ref(values).iter() };
        let (mut parts, mut start) = (Vec::new(), 0);
        while let Some(mark) = text[start..].find('%').map(|offset| start + offset) {
            parts.extend(self.literal(path, &text, start..mark));
            let Some((spec, after)) = Spec::parse_percent(&text[mark + 1..]) else { return Ok(None) };
            let Some(val) = values.next().map(|val| self.resolve(val)) else { return Ok(None) };
            let val = match (spec.kind, &val) {
                (_, Val::Union(..) | Val::Blend(..)) => return Ok(None),
                (b's', Val::Int(_) | Val::Float(_)) => self.format_with(&val, Spec::default())?.expect("it has a text"),
                _ => val,
            };
            let Some(part) = self.format_with(&val, spec)? else { return Ok(None) };
            parts.push(part);
            start = text.len() - after.len();
        }
        parts.extend(self.literal(path, &text, start..text.len()));
        if values.len() == 0 { self.build_text(&parts) } else { Ok(None) }
    }

    /// `template.format(...)`, if each field is one of the arguments with a constant specification.
    pub(crate) fn fill_fields(&mut self, arguments: &Arguments) -> Flow<Option<Val>> {
        let Some((path, text)) = arguments.values.first().and_then(|first| self.template(first)) else {
            return Ok(None);
        };
        let Some(pieces) = pieces(&text, arguments) else { return Ok(None) };
        let mut parts = Vec::new();
        for piece in pieces {
            match piece {
                Piece::Literal(bytes) => parts.extend(self.literal(path, &text, bytes)),
                Piece::Field(index, spec) => match self.format_with(&arguments.values[index], spec)? {
                    Some(part) => parts.push(part),
                    None => return Ok(None),
                },
            }
        }
        self.build_text(&parts)
    }

    fn template(&mut self, val: &Val) -> Option<(Path, String)> {
        if let (&Val::Entry(path), Some(Constant::Text(text))) = (val, self.constant_of(val)) {
            Some((path, text))
        } else {
            None
        }
    }

    /// `None` if it is empty.
    fn literal(&mut self, template: Path, text: &str, bytes: Range<usize>) -> Option<Val> {
        let [start, count] = [&text[..bytes.start], &text[bytes]].map(|part| part.chars().count() as u32);
        (count > 0).then(|| self.constant_text(Step::Piece(template, start, count)))
    }
}

enum Piece {
    Literal(Range<usize>),
    /// With the index of its argument, where the template is the first.
    Field(usize, Spec),
}

fn pieces(text: &str, arguments: &Arguments) -> Option<Vec<Piece>> {
    let positional = arguments.values.len() - arguments.keywords.len();
    let (mut pieces, mut start, mut counted, mut is_numbered) = (Vec::new(), 0, 0, false);
    while let Some(mark) = text[start..].find(['{', '}']).map(|offset| start + offset) {
        let (brace, rest) = text[mark..].split_at(1);
        let is_doubled = rest.starts_with(brace);
        pieces.push(Piece::Literal(start..mark + usize::from(is_doubled)));
        if is_doubled {
            start = mark + 2;
            continue;
        }
        let (field, _) = rest.split_once('}').filter(|(field, _)| brace == "{" && !field.contains('{'))?;
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        let index = if name.is_empty() {
            counted += 1;
            Some(counted).filter(|&index| index < positional)
        } else if name.bytes().all(|byte| byte.is_ascii_digit()) {
            is_numbered = true;
            name.parse::<usize>().ok()?.checked_add(1).filter(|&index| index < positional)
        } else {
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_').then_some(())?;
            arguments.keywords.iter().position(|keyword| keyword == name).map(|index| positional + index)
        };
        pieces.push(Piece::Field(index?, Spec::parse(spec)?));
        start = mark + field.len() + 2;
    }
    pieces.push(Piece::Literal(start..text.len()));
    // Python refuses a template that numbers only some of its fields.
    (counted == 0 || !is_numbered).then_some(pieces)
}

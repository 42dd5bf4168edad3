//! Splits lines into fields, around comments and quotes.

use rustpython_vm::{PyResult, VirtualMachine};

pub(super) struct Syntax {
    /// `None` stands for any run of white space.
    pub delimiter: Option<char>,
    pub quote: Option<char>,
    pub comments: Vec<String>,
}

#[derive(Default)]
pub(super) struct Row {
    line: String,
    /// The fields one after another, and where each ends.
    text: String,
    ends: Vec<usize>,
}

/// Replaces its argument with the next line, if there is one.
type NextLine<'a> = dyn FnMut(&mut String) -> PyResult<bool> + 'a;

impl Syntax {
    /// Reads a row, which has no fields if its line has no data. Returns false at the end of the input.
    pub fn split(&self, row: &mut Row, next_line: &mut NextLine, vm: &VirtualMachine) -> PyResult<bool> {
        if !next_line(&mut row.line)? {
            return Ok(false);
        }
        row.text.clear();
        row.ends.clear();
        let mut at = 0;
        loop {
            if self.delimiter.is_none() {
                at = row.line.len() - row.line[at..].trim_start_matches(|c| is_space(c) && !is_newline(c)).len();
            }
            let quote = self.quote.filter(|&quote| row.line[at..].starts_with(quote));
            if let Some(quote) = quote {
                at = row.take_quoted(quote, at + quote.len_utf8(), next_line)?;
            }
            let (field, rest) = row.line[at..].split_at(self.field_length(&row.line[at..]));
            let separator = rest.chars().next().filter(|&c| !is_newline(c) && !self.starts_comment(rest));
            let follows_delimiter = self.delimiter.is_some() && !row.ends.is_empty();
            if !field.is_empty() || quote.is_some() || separator.is_some() || follows_delimiter {
                row.text.push_str(field);
                row.ends.push(row.text.len());
            }
            match separator {
                Some(separator) => at += field.len() + separator.len_utf8(),
                None if matches!(rest, "" | "\n" | "\r" | "\r\n") || self.starts_comment(rest) => return Ok(true),
                None => {
                    return Err(vm.new_value_error(
                        "Found an unquoted embedded newline within a single line of input.  \
                         This is currently not supported.",
                    ));
                }
            }
        }
    }

    fn field_length(&self, text: &str) -> usize {
        let ends_field = |&(at, c): &(usize, char)| {
            self.delimiter.map_or_else(|| is_space(c), |delimiter| c == delimiter || is_newline(c))
                || self.starts_comment(&text[at..])
        };
        text.char_indices().find(ends_field).map_or(text.len(), |(at, _)| at)
    }

    fn starts_comment(&self, text: &str) -> bool {
        // The first bytes settle it for nearly every character, without a call to `memcmp`.
        let first = text.bytes().next();
        self.comments.iter().any(|comment| comment.bytes().next() == first && text.starts_with(comment.as_str()))
    }
}

impl Row {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn field(&self, index: usize) -> &str {
        &self.text[index.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[index]]
    }

    /// Takes the text up to the closing quote, which may be on a later line, and returns the position after it.
    /// Two quotes stand for one.
    fn take_quoted(&mut self, quote: char, mut at: usize, next_line: &mut NextLine) -> PyResult<usize> {
        loop {
            let Some((inside, after)) = self.line[at..].split_once(quote) else {
                self.text.push_str(&self.line[at..]);
                if !next_line(&mut self.line)? {
                    return Ok(self.line.len());
                }
                at = 0;
                continue;
            };
            self.text.push_str(inside);
            at = self.line.len() - after.len();
            if !after.starts_with(quote) {
                return Ok(at);
            }
            self.text.push(quote);
            at += quote.len_utf8();
        }
    }
}

/// As `str.isspace` says.
pub(super) fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn is_newline(c: char) -> bool {
    matches!(c, '\r' | '\n')
}

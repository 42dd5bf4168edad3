//! Colours Python's keywords, strings, numbers and comments.

use ruff_python_ast::PySourceType;
use ruff_python_ast::token::TokenKind;

use super::text;

/// Each line as HTML that stands by itself. The source's lines must end in `\n`.
pub fn lines(source: &str) -> Vec<String> {
    let (mut html, mut done) = (String::new(), 0);
    for token in ruff_python_parser::parse_unchecked_source(source, PySourceType::Python).tokens() {
        let (kind, range) = token.as_tuple();
        if let Some((class, before)) = class(kind).zip(source.get(done..range.start().into())) {
            let open = format!("<span class={class}>");
            let lines = text(&source[range]).replace('\n', &format!("</span>\n{open}"));
            html += &format!("{}{open}{lines}</span>", text(before));
            done = range.end().into();
        }
    }
    html += &text(&source[done..]);
    html.lines().map(str::to_owned).collect()
}

fn class(kind: TokenKind) -> Option<&'static str> {
    use TokenKind::*;
    match kind {
        Comment => Some("comment"),
        Int | Float | Complex => Some("number"),
        String | FStringStart | FStringMiddle | FStringEnd | TStringStart | TStringMiddle | TStringEnd => {
            Some("string")
        }
        _ => kind.is_keyword().then_some("keyword"),
    }
}

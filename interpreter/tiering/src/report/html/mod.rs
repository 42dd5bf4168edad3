//! The report as one web page: the source with a verdict beside each loop, and then a card for each.
//!
//! The page has no script and loads nothing. Whatever comes from the program, be it source, a file's name or a reason
//! that quotes either, must go through [`text`], and never into an attribute.

mod card;
mod costs;
mod graph;
mod highlight;
mod source;

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use html_escape::encode_text as text;
use pyp_measure::Seconds;

use super::{Entry, Report, Tier};

pub struct Page<'a> {
    report: &'a Report,
    /// The dearest first.
    items: Vec<Item<'a>>,
}

#[derive(Clone, Copy)]
struct Item<'a> {
    entry: &'a Entry,
    is_function: bool,
    /// Its card is `#c0`, and its verdict in the source `#v0`.
    id: usize,
}

impl<'a> Page<'a> {
    pub fn new(report: &'a Report) -> Self {
        let functions = report.functions.iter().map(|entry| (entry, true));
        let mut entries: Vec<_> = report.loops.iter().map(|entry| (entry, false)).chain(functions).collect();
        // The loops of a region share its time, which says less than a kernel's own.
        let weight = |entry: &Entry| if entry.own_time { 4.0 * entry.seconds } else { entry.seconds };
        entries.sort_by(|(a, _), (b, _)| weight(b).total_cmp(&weight(a)));
        let items = entries.into_iter().zip(0..).map(|((entry, is_function), id)| Item { entry, is_function, id });
        Self { report, items: items.collect() }
    }

    fn totals(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let count = |is_meant: fn(&Entry) -> bool| self.items.iter().filter(|item| is_meant(item.entry)).count();
        let totals = [
            (Seconds(self.report.seconds).to_string(), "in all"),
            (self.items.len().to_string(), "hot loops and functions"),
            (count(|entry| entry.parallel).to_string(), "shown to be parallel"),
            (count(|entry| entry.lanes > 0).to_string(), "on vector lanes"),
            (count(|entry| entry.backend == Tier::Interpreter).to_string(), "left interpreted"),
        ];
        write!(f, "<ul class=totals>")?;
        totals.iter().try_for_each(|(number, meaning)| write!(f, "<li><b>{number}</b> {meaning}"))?;
        writeln!(f, "</ul>")
    }
}

impl Display for Page<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut files: Vec<&str> = Vec::new();
        for Item { entry, .. } in &self.items {
            files.extend((!files.contains(&&*entry.file)).then_some(&*entry.file));
        }
        let title = files.first().map_or("What pyp did".to_owned(), |file| format!("What pyp did with {}", name(file)));
        writeln!(
            f,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
<header><h1>{title}</h1>"#,
            title = text(&title),
            style = include_str!("page.css"),
        )?;
        if !self.items.is_empty() {
            self.totals(f)?;
        }
        writeln!(f, "</header><main>")?;
        if self.items.is_empty() {
            writeln!(f, "<p class=aside>No loop or function was hot enough to compile.</p>")?;
        }
        for file in files {
            let items: Vec<_> = self.items.iter().copied().filter(|item| item.entry.file == file).collect();
            source::write(f, file, &items, self.report.seconds)?;
        }
        if self.items.iter().any(|item| !item.entry.own_time) {
            writeln!(f, "<p class=aside>≤ marks a time that may include the compiled code around it.</p>")?;
        }
        let mut cards = card::Cards::default();
        self.items.iter().try_for_each(|item| cards.write(f, item))?;
        writeln!(f, "</main></html>")
    }
}

impl Item<'_> {
    fn time(&self) -> String {
        match self.entry {
            Entry { seconds: 0.0, .. } => "untimed".to_owned(),
            Entry { seconds, own_time, .. } => format!("{}{}", if *own_time { "" } else { "≤ " }, Seconds(*seconds)),
        }
    }

    fn badge(&self) -> String {
        let Entry { backend, lanes, .. } = self.entry;
        let lanes = if *lanes > 0 { format!(" · {lanes} lanes") } else { String::new() };
        format!(r#"<span class="badge {backend}">{backend}{lanes}</span>"#)
    }
}

/// Without its folders.
fn name(file: &str) -> &str {
    Path::new(file).file_name().and_then(|name| name.to_str()).unwrap_or(file)
}

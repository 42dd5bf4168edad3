//! One file's source, with the time and the verdict beside each loop and function.

use std::fmt::{self, Formatter};

use super::{Item, highlight, text};
use crate::report::source::read;

/// In a longer file, what is this far before or after any hot line is folded away.
const LONG_FILE: usize = 80;
const NEAR: (usize, usize) = (6, 24);

/// `whole` is the seconds of the run.
pub fn write(f: &mut Formatter<'_>, file: &str, items: &[Item<'_>], whole: f64) -> fmt::Result {
    let lines = read(file).map_or(Vec::new(), |source| highlight::lines(&source));
    let lacks = if lines.is_empty() { " <small>Its source is in no file that could be read.</small>" } else { "" };
    writeln!(f, "<section class=file><h2>{}{lacks}</h2>", text(file))?;

    let hot = || items.iter().map(|item| item.entry.line as usize);
    // A file can have been shortened since it ran.
    let mut numbers: Vec<_> = (1..=lines.len()).chain(hot()).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let is_near = |&number: &usize| hot().any(|hot| (hot.saturating_sub(NEAR.0)..=hot + NEAR.1).contains(&number));
    for stretch in numbers.chunk_by(|a, b| is_near(a) == is_near(b)) {
        let is_folded = lines.len() > LONG_FILE && stretch.len() > NEAR.0 && !is_near(&stretch[0]);
        if is_folded {
            writeln!(f, "<details><summary>lines {} to {}</summary>", stretch[0], stretch[stretch.len() - 1])?;
        }
        for &number in stretch {
            let code = lines.get(number.wrapping_sub(1)).map_or("", String::as_str);
            write!(f, "<div class=line><i>{number}</i><code>{code}</code><div>")?;
            items.iter().filter(|item| item.entry.line as usize == number).try_for_each(|it| verdict(f, it, whole))?;
            writeln!(f, "</div></div>")?;
        }
        if is_folded {
            writeln!(f, "</details>")?;
        }
    }
    writeln!(f, "</section>")
}

fn verdict(f: &mut Formatter<'_>, item: &Item<'_>, whole: f64) -> fmt::Result {
    let Item { entry, id, .. } = item;
    let share = if entry.own_time { (100.0 * entry.seconds / whole).min(100.0) } else { 0.0 };
    write!(f, r##"<a class=verdict id=v{id} href="#c{id}"><time style="--share:{share:.0}%">{}</time>"##, item.time())?;
    write!(f, "{}<span class=reason>{}</span></a>", item.badge(), text(&entry.reason))
}

//! All that is known of one loop or function.

use std::fmt::{self, Formatter};
use std::sync::Arc;

use super::{Item, costs, graph, name, text};
use crate::report::Listing;

#[derive(Default)]
pub struct Cards {
    /// The listings so far. The first is `#l0`.
    listed: Vec<Arc<str>>,
}

impl Cards {
    pub fn write(&mut self, f: &mut Formatter<'_>, item: &Item<'_>) -> fmt::Result {
        let Item { entry, id, is_function } = *item;
        let (kind, file) = (if is_function { "Function" } else { "Loop" }, text(name(&entry.file)));
        write!(f, r##"<article id=c{id}><h2><a href="#v{id}">{kind} at {file}:{}</a>"##, entry.line)?;
        let parallel = if entry.parallel { r#"<span class="badge parallel">parallel</span>"# } else { "" };
        writeln!(f, "{}{parallel}<time>{}</time></h2>", item.badge(), item.time())?;

        write!(f, "<div class=panes><div><dl><dt>why<dd>{}", text(&entry.reason))?;
        // The table says the same of costs.
        for (heading, remark) in entry.remarks().filter(|(heading, _)| *heading != "cost") {
            write!(f, "<dt>{heading}<dd>{}", text(remark))?;
        }
        writeln!(f, "</dl>")?;
        costs::write(f, entry)?;
        writeln!(f, "</div>")?;
        graph::write(f, &entry.dependences)?;
        write!(f, "</div>")?;
        entry.listings.iter().try_for_each(|listing| self.listing(f, listing))?;
        writeln!(f, "</article>")
    }

    /// Many loops share one, and it can be long, so all but the first only point to it.
    fn listing(&mut self, f: &mut Formatter<'_>, Listing { title, text: code }: &Listing) -> fmt::Result {
        if let Some(id) = self.listed.iter().position(|other| other == code) {
            return write!(f, r##"<a class=listed href="#l{id}">{title} <small>shown above</small></a>"##);
        }
        write!(f, "<details><summary>{title} <small>{} lines</small></summary>", code.lines().count())?;
        write!(f, "<pre id=l{}>{}</pre></details>", self.listed.len(), text(code))?;
        self.listed.push(Arc::clone(code));
        Ok(())
    }
}

//! Columns of text, for a terminal or for Markdown. The first is set to the left, and the others to the right.

use std::fmt::{self, Display, Formatter};

/// The heading, and then the rows. A row may end early.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(heading: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Table(Vec::new());
        table.row(heading);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    pub fn to_markdown(&self) -> String {
        let mut lines: Vec<_> = self.0.iter().map(|row| format!("| {} |\n", row.join(" | "))).collect();
        lines.insert(1, format!("| --- |{}\n", " ---: |".repeat(self.0[0].len() - 1)));
        lines.concat()
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        for row in &self.0 {
            let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column).unwrap_or(0)) {
                (0, width) => format!("{cell:<width$}"),
                (_, width) => format!("   {cell:>width$}"),
            });
            writeln!(f, "{}", cells.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_characters() {
        let mut table = Table::new(["name", "time"]);
        table.row(["a", "1.00 µs"]);
        assert_eq!(table.to_string(), "name      time\na      1.00 µs\n");
        assert_eq!(table.to_markdown(), "| name | time |\n| --- | ---: |\n| a | 1.00 µs |\n");
    }
}

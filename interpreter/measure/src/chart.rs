//! A bar chart of speed-ups, as an SVG file that needs no other.

use std::fmt::{self, Display, Formatter};

use html_escape::encode_text;

const WIDTH: f64 = 760.0;
/// Where the bars may be. Their labels are to the left, and their notes run on to the right.
const LEFT: f64 = 170.0;
const RIGHT: f64 = 610.0;
const TOP: f64 = 98.0;
const BAR: f64 = 18.0;
const GAP: f64 = 10.0;
/// They stay apart for colour-blind eyes.
const COLOURS: [&str; 6] = ["#3b6fd4", "#e08a1e", "#1a9c84", "#9a5fd0", "#d1547b", "#7d8799"];

pub struct Chart {
    pub title: String,
    pub subtitle: String,
    /// What each colour stands for.
    pub series: Vec<String>,
    pub rows: Vec<(String, Vec<Bar>)>,
    pub scale: Scale,
}

pub struct Bar {
    /// A position in [`Chart::series`].
    pub series: usize,
    /// Above 0.
    pub ratio: f64,
    /// The ends of its whisker.
    pub range: Option<(f64, f64)>,
    pub note: String,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    /// Bars start from 0.
    Linear,
    /// Bars start from 1, and a loss points left.
    Logarithmic,
}

impl Chart {
    /// The marks on the axis. The first and the last are its ends.
    fn ticks(&self) -> Vec<f64> {
        let bars = self.rows.iter().flat_map(|(_, bars)| bars);
        let ends = bars.map(|bar| bar.range.unwrap_or((bar.ratio, bar.ratio)));
        let (least, most) = ends.fold((1f64, 1f64), |(least, most), (low, high)| (least.min(low), most.max(high)));
        if self.scale == Scale::Logarithmic {
            let powers = least.log10().floor() as i32..=(most.log10().ceil() as i32).max(1);
            return powers.map(|power| 10f64.powi(power)).collect();
        }
        let decade = 10f64.powi(most.log10() as i32);
        let steps = [0.25, 0.5, 1.0].map(|step| step * decade);
        let step = steps.into_iter().find(|step| most / step <= 6.0).unwrap_or(2.0 * decade);
        (0..=(most / step).ceil() as u32).map(|count| f64::from(count) * step).collect()
    }

    fn heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, r#"<text x="20" y="30" font-size="16" font-weight="600">{}</text>"#, text(&self.title))?;
        writeln!(f, r##"<text x="20" y="50" fill="#5b6577">{}</text>"##, text(&self.subtitle))?;
        let mut x = 20.0;
        for (series, name) in self.series.iter().enumerate() {
            writeln!(f, r#"<rect x="{x}" y="66" width="11" height="11" rx="2" fill="{}"/>"#, colour(series))?;
            writeln!(f, r#"<text x="{}" y="76">{}</text>"#, x + 16.0, text(name))?;
            x += 36.0 + 7.0 * name.chars().count() as f64;
        }
        Ok(())
    }
}

impl Display for Chart {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (ticks, is_linear) = (self.ticks(), self.scale == Scale::Linear);
        let along = |ratio: f64| if is_linear { ratio } else { ratio.ln() };
        let (first, last) = (along(ticks[0]), along(ticks[ticks.len() - 1]));
        let x = |ratio: f64| (LEFT + (RIGHT - LEFT) * (along(ratio) - first) / (last - first)).round();
        let bottom = TOP + self.rows.iter().map(|(_, bars)| BAR * bars.len() as f64 + GAP).sum::<f64>();
        let (height, origin) = (bottom + 34.0, if is_linear { LEFT } else { x(1.0) });

        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" width="{WIDTH}" "#)?;
        writeln!(f, r##"height="{height}" font-family="system-ui, sans-serif" font-size="12" fill="#1c2433">"##)?;
        writeln!(f, r##"<title>{}</title><rect width="100%" height="100%" rx="8" fill="#fff"/>"##, text(&self.title))?;
        self.heading(f)?;
        for &tick in &ticks {
            let (x, below) = (x(tick), bottom + 16.0);
            writeln!(f, r##"<path d="M{x} {}V{bottom}" stroke="#e4e8ef"/>"##, TOP - GAP)?;
            writeln!(f, r##"<text x="{x}" y="{below}" text-anchor="middle" fill="#5b6577">{tick}×</text>"##)?;
        }
        writeln!(f, r##"<path d="M{} {}V{bottom}" stroke="#8a93a5"/>"##, x(1.0), TOP - GAP)?;

        let mut y = TOP;
        for (label, bars) in &self.rows {
            let middle = y + BAR * bars.len() as f64 / 2.0 + 3.0;
            writeln!(f, r#"<text x="{}" y="{middle}" text-anchor="end">{}</text>"#, LEFT - 10.0, text(label))?;
            for Bar { series, ratio, range, note } in bars {
                let (left, width) = (origin.min(x(*ratio)), (x(*ratio) - origin).abs().max(1.0));
                let (thickness, fill) = (BAR - 2.0, colour(*series));
                writeln!(f, r#"<rect x="{left}" y="{y}" width="{width}" height="{thickness}" rx="2" fill="{fill}"/>"#)?;
                if let Some((low, high)) = range.map(|(low, high)| (x(low), x(high))) {
                    writeln!(f, r##"<path d="M{low} {}v8m0-4H{high}m0-4v8" fill="none" stroke="#1c2433"/>"##, y + 4.0)?;
                }
                let end = x(range.map_or(*ratio, |(_, high)| high).max(1.0));
                writeln!(f, r#"<text x="{}" y="{}">{}</text>"#, end + 6.0, y + 12.0, text(note))?;
                y += BAR;
            }
            y += GAP;
        }
        writeln!(f, "</svg>")
    }
}

fn colour(series: usize) -> &'static str {
    COLOURS[series % COLOURS.len()]
}

/// XML has no way to write most control characters.
fn text(raw: &str) -> String {
    encode_text(&raw.replace(char::is_control, " ")).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(scale: Scale, ratios: &[f64]) -> Chart {
        let bars = ratios.iter().map(|&ratio| Bar { series: 0, ratio, range: None, note: String::new() }).collect();
        let (title, rows) = ("<b>\u{1}".to_owned(), vec![("a & b".to_owned(), bars)]);
        Chart { title, subtitle: String::new(), series: Vec::new(), rows, scale }
    }

    #[test]
    fn the_axis_holds_every_bar_and_parity() {
        assert_eq!(chart(Scale::Linear, &[0.2, 23.0]).ticks(), [0.0, 5.0, 10.0, 15.0, 20.0, 25.0]);
        assert_eq!(chart(Scale::Linear, &[]).ticks(), [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_eq!(chart(Scale::Logarithmic, &[0.5, 30.0]).ticks(), [0.1, 1.0, 10.0, 100.0]);
    }

    #[test]
    fn labels_stay_text() {
        let svg = chart(Scale::Linear, &[2.0]).to_string();
        assert!(svg.contains(">&lt;b&gt; <") && svg.contains(">a &amp; b<") && !svg.contains("<b>"));
    }
}

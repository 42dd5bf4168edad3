//! What the cost model predicted for each tier, against what was measured there.

use std::fmt::{self, Formatter};

use pyp_measure::Seconds;

use super::text;
use crate::report::{Candidate, Entry, Tier};

/// The scale spans at least this ratio, so that times that are close look it.
const LEAST_SPAN: f64 = 10.0;

pub fn write(f: &mut Formatter<'_>, Entry { candidates, parallel, .. }: &Entry) -> fmt::Result {
    let times = || candidates.iter().flat_map(|it| [Some(it.predicted), it.measured]).flatten().filter(|&it| it > 0.0);
    let Some((least, most)) = times().reduce(f64::min).zip(times().reduce(f64::max)) else { return Ok(()) };
    let span = (most / least).max(LEAST_SPAN).ln();
    let dot = |class: &str, time: f64| {
        format!(r#"<i class={class} style="left:{:.0}%"></i>"#, 100.0 * (time / least).max(1.0).ln() / span)
    };
    let shown = |time: Option<f64>| time.map_or("–".to_owned(), |time| Seconds(time).to_string());

    write!(f, "<h3>Predicted and measured</h3><table class=costs><thead><tr><th>its largest entry<th>log scale")?;
    write!(f, "<th><i class=predicted></i> predicted<th><i class=measured></i> measured<th>to set up<tbody>")?;
    for candidate in candidates {
        let Candidate { backend, predicted, measured, setup, chosen, .. } = *candidate;
        write!(f, "<tr{}><th>{backend}", if chosen { " class=chosen" } else { "" })?;
        let measured_dot = measured.map_or(String::new(), |time| dot("measured", time));
        write!(f, "<td><div class=track>{measured_dot}{}</div>", dot("predicted", predicted))?;
        let times = [Some(predicted), measured, (setup > 0.0).then_some(setup)];
        times.into_iter().try_for_each(|time| write!(f, "<td>{}", shown(time)))?;
    }
    write!(f, "</table>")?;
    if !parallel && candidates.iter().any(|it| it.backend == Tier::Threads && it.measured.is_none()) {
        write!(f, "<p class=aside>threads: only if its iterations were independent, which was not shown</p>")?;
    }
    let mut notes = candidates.iter().filter_map(|it| Some((it.backend, it.note.as_ref()?)));
    notes.try_for_each(|(backend, note)| write!(f, "<p class=aside>{backend}: {}</p>", text(note)))
}

//! Shows what was measured: as a table with notes, as JSON, and as a chart.

use pyp::Backend;
use pyp_measure::{Bar, Chart, Ratio, Scale, Seconds, Summary, Table};
use serde_json::json;

use super::trial::{Ending, Trial};

/// Runs that lie further apart than this share of their median were probably disturbed.
const NOISY: f64 = 0.5;

pub struct Results {
    script: String,
    /// Python, and then pyp from its simplest back end up.
    trials: Vec<Trial>,
    compares_output: bool,
}

/// A median, or the time after which a run was stopped.
#[derive(Clone, Copy)]
struct Time {
    seconds: f64,
    is_bound: bool,
}

impl Results {
    pub fn new(script: String, mut trials: Vec<Trial>, compares_output: bool) -> Self {
        trials.sort_by_key(|Trial { way, .. }| {
            (way.backend == Some(Backend::Auto), way.backend.map(|backend| backend as u8), way.threads)
        });
        Self { script, trials, compares_output }
    }

    pub fn agree(&self) -> bool {
        self.trials.iter().all(|trial| trial.difference.is_none())
    }

    pub fn has_times(&self) -> bool {
        self.trials.iter().any(|trial| trial.summary().is_some())
    }

    pub fn to_text(&self) -> String {
        let mut table = Table::new(["", "runs", "median", "± σ", "min", "max", "cores", "speed-up"]);
        for (trial, time) in self.timed() {
            let (name, shown) = (trial.label(), |seconds| Seconds(seconds).to_string());
            let mut cells = match trial.summary() {
                Some(Summary { median, deviation, min, max, .. }) => {
                    let cores = trial.cpu_seconds.iter().sum::<f64>() / trial.seconds.iter().sum::<f64>();
                    let (runs, deviation) = (trial.seconds.len().to_string(), deviation.map_or(String::new(), shown));
                    vec![name, runs, shown(median), deviation, shown(min), shown(max), format!("{cores:.1}")]
                }
                None => vec![name, "0".to_owned(), time.text()],
            };
            cells.resize(7, String::new());
            cells.extend(self.speed_up_text(time));
            table.row(cells);
        }
        format!("{table}\n{}\n", self.notes().join("\n"))
    }

    pub fn to_json(&self) -> String {
        let result = |trial: &Trial| {
            let summary = trial.summary();
            let baseline = self.baseline().filter(|(_, time)| !time.is_bound);
            json!({
                "name": trial.way.name,
                "backend": trial.way.backend.map(|backend| backend.to_string()),
                "threads": trial.way.threads,
                "seconds": trial.seconds,
                "cpu_seconds": trial.cpu_seconds,
                "summary": summary,
                "speedup": baseline.zip(summary).map(|((_, base), summary)| base.seconds / summary.median),
                "stopped_after": if let Ending::Stopped(limit) = trial.ending { Some(limit) } else { None },
                "error": if let Ending::Unable(complaint) = &trial.ending { Some(complaint) } else { None },
                "difference": trial.difference,
                "idle": trial.is_idle,
                "adapter": trial.adapter,
            })
        };
        let all = json!({
            "version": 1,
            "script": self.script,
            "agree": self.agree(),
            "interrupted": self.trials.iter().any(|trial| trial.ending == Ending::Interrupted),
            "baseline": self.baseline().map(|(trial, _)| &trial.way.name),
            "results": self.trials.iter().map(result).collect::<Vec<_>>(),
        });
        format!("{all:#}\n")
    }

    pub fn to_svg(&self) -> String {
        let (mut series, mut rows) = (Vec::new(), Vec::new());
        for ((trial, time), (_, base)) in self.timed().zip(self.baseline().into_iter().cycle()) {
            let kind = trial.way.backend.map_or("Python".to_owned(), |backend| backend.to_string());
            if series.last() != Some(&kind) {
                series.push(kind);
            }
            let note: Vec<_> = self.speed_up_text(time).into_iter().chain([time.text()]).collect();
            let range = trial.summary().map(|it| (base.seconds / it.max, base.seconds / it.min));
            let bar =
                Bar { series: series.len() - 1, ratio: base.seconds / time.seconds, range, note: note.join(", ") };
            rows.push((trial.label(), vec![bar]));
        }
        let baseline = self.baseline().map_or("", |(trial, _)| &trial.way.name);
        let subtitle =
            format!("Speed-up over {baseline}: the median run, with whiskers to the slowest and the fastest");
        Chart { title: format!("{:.70}", self.script), subtitle, series, rows, scale: Scale::Linear }.to_string()
    }

    fn timed(&self) -> impl Iterator<Item = (&Trial, Time)> {
        self.trials.iter().filter_map(|trial| match trial.ending {
            Ending::Stopped(seconds) => Some((trial, Time { seconds, is_bound: true })),
            _ => Some((trial, Time { seconds: trial.summary()?.median, is_bound: false })),
        })
    }

    /// Python, even if only a bound is known. Without it, the simplest back end that finished.
    fn baseline(&self) -> Option<(&Trial, Time)> {
        self.timed().find(|(trial, time)| trial.way.backend.is_none() || !time.is_bound)
    }

    fn speed_up_text(&self, time: Time) -> Option<String> {
        let (_, base) = self.baseline()?;
        let sign = match (base.is_bound, time.is_bound) {
            (true, true) => return None,
            (true, false) => "> ",
            (false, true) => "< ",
            (false, false) => "",
        };
        Some(format!("{sign}{}", Ratio(base.seconds / time.seconds)))
    }

    fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        let finished = self.timed().filter(|(trial, time)| !time.is_bound && !trial.is_idle);
        if let Some((fastest, time)) = finished.min_by(|(_, a), (_, b)| a.seconds.total_cmp(&b.seconds))
            && let Some(((baseline, _), gain)) = self.baseline().zip(self.speed_up_text(time))
        {
            let gain = format!(", {gain} as fast as {}", baseline.way.name);
            let gain = if std::ptr::eq(fastest, baseline) { "" } else { &gain };
            notes.push(format!("Fastest: {}{gain}.", fastest.way.name));
        }
        let names = |is_meant: &dyn Fn(&Trial) -> bool| {
            let names: Vec<_> = self.trials.iter().filter(|it| is_meant(it)).map(|it| &*it.way.name).collect();
            (!names.is_empty()).then(|| names.join("; "))
        };
        let is_noisy = |trial: &Trial| trial.summary().is_some_and(|it| it.max - it.min > NOISY * it.median);
        let is_stopped = |trial: &Trial| matches!(trial.ending, Ending::Stopped(_));
        let remarks = [
            ("Ran nothing on that back end, which left the work to a lower one", names(&|trial| trial.is_idle)),
            ("Stopped, and so not compared (--time-limit=SECONDS allows more)", names(&is_stopped)),
            ("Uneven times, as on a busy machine", names(&is_noisy)),
        ];
        notes.extend(remarks.into_iter().filter_map(|(remark, names)| Some(format!("{remark}: {}.", names?))));
        for trial in &self.trials {
            notes.extend(trial.adapter.iter().map(|adapter| format!("The GPU was {adapter}.")));
            if let Ending::Unable(complaint) = &trial.ending {
                notes.push(format!(
                    "{} cannot run the script (--python=PATH names another): {complaint}",
                    trial.way.name
                ));
            }
        }
        notes.extend(self.verdict());
        notes
    }

    fn verdict(&self) -> Vec<String> {
        if self.agree() {
            let what = if self.compares_output { "output and exit status" } else { "exit status" };
            return vec![format!("Every run that finished had the same {what}.")];
        }
        let mut lines = vec!["THE RUNS DO NOT AGREE.".to_owned()];
        // Once one way is unlike itself, it says nothing that the others are unlike it.
        if let Some((trial, variation)) = self.trials.iter().find_map(|it| Some((it, it.variation.as_ref()?))) {
            lines.push(format!("  {} {variation}", trial.way.name));
            lines.push("If it prints times, random numbers or sets, put --ignore-output before the script.".to_owned());
            return lines;
        }
        let differing = || self.trials.iter().filter_map(|trial| Some((trial, trial.difference.as_ref()?)));
        lines.extend(differing().take(3).map(|(trial, difference)| format!("  {} {difference}", trial.way.name)));
        if differing().all(|(it, _)| it.way.backend.is_none() && !it.way.name.starts_with("CPython 3.14.")) {
            lines.push("pyp gives the results of CPython 3.14, which --python=PATH can name.".to_owned());
        }
        lines
    }
}

impl Time {
    fn text(self) -> String {
        format!("{}{}", if self.is_bound { "> " } else { "" }, Seconds(self.seconds))
    }
}

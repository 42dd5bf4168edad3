//! The race's results as tables, as a chart, and as the page in the docs.

use std::{fs, thread};

use pyp_measure::{Bar, Chart, Ratio, Scale, Seconds, Table, geometric_mean};

use super::{Heat, Peer, Size};
use crate::Result;

pub fn markdown(heats: &[Heat], [cpython, pypy, numba]: &[String; 3]) -> Result<String> {
    let info = fs::read_to_string("/proc/cpuinfo")?;
    let model = info.lines().find_map(|line| Some(line.strip_prefix("model name")?.split_once(':')?.1.trim()));
    let (model, cores) = (model.unwrap_or(std::env::consts::ARCH), thread::available_parallelism()?);
    let (count, summary, details) = (heats.len(), summary(heats).to_markdown(), details(heats).to_markdown());
    Ok(format!(
        "# The race against peers

`scripts/race` wrote this page, on {cores} cores ({model}). It ran the {count} programs in `benches/workloads/`
on pyp, {cpython}, {pypy} and {numba}.
Each of pyp's results was CPython's.

![pyp's warm speed-up over each peer, for each group of workloads](race.svg)

A ratio is the peer's time over pyp's, so above 1 pyp is ahead. *Warm* is the best call in one process. *Cold* is from
the start of the process to its first result. [measuring.md](measuring.md#the-race) has the method.

## By group

These are geometric means, over the workloads that the peer can run.

{summary}
## By workload

The two times are pyp's, warm. CPython races on the small size, and the others on the large one. A `*` marks a peer
whose result was not CPython 3.14's.

{details}"
    ))
}

pub fn summary(heats: &[Heat]) -> Table {
    let mut table = Table::new(["group".to_owned()].into_iter().chain(ratio_headings()));
    for (group, heats) in groups(heats) {
        let means = Peer::ALL.into_iter().flat_map(|peer| [0, 1].map(|kind| mean(heats, peer, kind)));
        table.row([group.to_owned()].into_iter().chain(means.map(|it| it.map_or(String::new(), ratio))));
    }
    table
}

pub fn details(heats: &[Heat]) -> Table {
    let mut table = Table::new(["workload", "small", "large"].map(str::to_owned).into_iter().chain(ratio_headings()));
    for heat in heats {
        let time = |size| heat.pyp.get(&size).map_or(String::new(), |lap| Seconds(lap.warm).to_string());
        let mut cells = vec![heat.name.clone(), time(Size::Small), time(Size::Large)];
        for (peer, lap) in Peer::ALL.into_iter().zip(&heat.peers) {
            let mark = if lap.as_ref().is_some_and(|lap| !lap.is_right) { "* " } else { "" };
            let shown = |[warm, cold]: [f64; 2]| [format!("{mark}{}", ratio(warm)), ratio(cold)];
            cells.extend(heat.ratios(peer).map(shown).unwrap_or_default());
        }
        table.row(cells);
    }
    table
}

pub fn chart(heats: &[Heat]) -> Chart {
    let row = |(group, heats): (&str, &[Heat])| {
        let bar = |peer: Peer| {
            let warm = || heats.iter().filter_map(|heat| Some(heat.ratios(peer)?[0]));
            let (mean, range) = (mean(heats, peer, 0)?, warm().reduce(f64::min).zip(warm().reduce(f64::max)));
            Some(Bar { series: peer as usize, ratio: mean, range, note: format!("{} {}", ratio(mean), peer.name()) })
        };
        (group.to_owned(), Peer::ALL.into_iter().filter_map(bar).collect())
    };
    Chart {
        title: "How many times as fast pyp is, once warm".to_owned(),
        subtitle: "The geometric mean of each group, with whiskers to its worst and its best workload".to_owned(),
        series: Peer::ALL.map(|peer| format!("over {}", peer.name())).into(),
        rows: groups(heats).map(row).collect(),
        scale: Scale::Logarithmic,
    }
}

/// Each group, and then all together.
fn groups(heats: &[Heat]) -> impl Iterator<Item = (&str, &[Heat])> {
    heats.chunk_by(|a, b| a.group() == b.group()).map(|group| (group[0].group(), group)).chain([("all", heats)])
}

/// `kind` is a position in [`Heat::ratios`].
fn mean(heats: &[Heat], peer: Peer, kind: usize) -> Option<f64> {
    geometric_mean(heats.iter().filter_map(|heat| Some(heat.ratios(peer)?[kind])))
}

fn ratio_headings() -> impl Iterator<Item = String> {
    Peer::ALL.into_iter().flat_map(|peer| [format!("{}, warm", peer.name()), "cold".to_owned()])
}

fn ratio(value: f64) -> String {
    Ratio(value).to_string()
}

//! Turns the facts about one loop into its entry in the report.

use pyp_analyzer::kernel::Refusal;
use pyp_backends::{CompileError, KernelStats};

use super::dependences;
use super::journal::{Facts, Outer};
use super::obstacle::{Obstacle, Voice};
use super::plan::{self, Part};
use super::{Entry, Tier, candidates, cluster};
use crate::site::Reason;

pub fn entry(facts: &Facts, voice: Voice<'_>) -> Entry {
    let ran = facts.kernel.as_ref().filter(|kernel| kernel.trips > 0);
    let backend = match facts.inside {
        _ if ran.is_some_and(KernelStats::is_mostly_on_gpu) => Tier::Gpu,
        Some(Outer { is_on_gpu: true, .. }) => Tier::Gpu,
        _ if ran.is_some_and(KernelStats::is_mostly_threaded) => Tier::Threads,
        Some(Outer { has_threads: true, .. }) => Tier::Threads,
        _ if ran.is_some() || facts.inside.is_some() || facts.compiled && facts.given_up.is_none() => Tier::Native,
        _ => Tier::Interpreter,
    };
    let (mut reason, obstacle) = reason(facts, backend, voice);
    match facts.kernel.as_ref().and_then(|kernel| kernel.error.as_ref()) {
        Some(error @ CompileError::NoLlvm) => {
            reason += &format!("; {error}, so Cranelift compiled it, without vectors")
        }
        Some(error) => reason += &format!("; {error}"),
        None => {}
    }

    let mut parts = ran.map_or(Vec::new(), |kernel| plan::of(kernel, &facts.commits));
    parts.extend((facts.lanes > 0).then_some(Part::Lanes(facts.lanes)));
    let names: Vec<_> = parts.iter().map(Part::to_string).collect();
    // There is nothing to mend in a loop that only repeats parallel work, or whose recurrence was regrouped.
    let obstacle = obstacle.filter(|_| !facts.holds_threads && !parts.contains(&Part::Regrouped));
    let (bound, why) = obstacle.as_ref().and_then(Obstacle::bound).unzip();
    let meanings = parts.iter().filter_map(Part::meaning).map(|meaning| ("plan", meaning));
    // A loop that ran inside another's kernel has that one's prices.
    let priced = facts.kernel.as_ref().filter(|_| facts.inside.is_none() && !facts.holds_threads || ran.is_some());
    let candidates = priced.map_or(Vec::new(), |kernel| candidates::of(kernel, backend));
    let costs = candidates.iter().filter(|_| ran.is_some() || facts.is_parallel()).map(|it| ("cost", it.to_string()));
    let on_gpu = facts.kernel.as_ref().and_then(|kernel| super::gpu::detail(&kernel.gpu)).map(|text| ("gpu", text));
    let on_ranks =
        facts.kernel.as_ref().and_then(|kernel| cluster::detail(&kernel.cluster)).map(|text| ("cluster", text));
    let ranks = ran.map_or(Vec::new(), |kernel| kernel.cluster.trips.clone());
    let patterns: Vec<_> = facts.patterns.iter().map(ToString::to_string).collect();
    let skeleton = (!patterns.is_empty() && (facts.kernel.is_some() || facts.refused)).then(|| patterns.join(", "));
    let named = skeleton.iter().map(|skeleton| ("skeleton", skeleton.clone()));
    let details =
        named.chain(meanings).chain(on_gpu).chain(on_ranks).chain(why.map(|why| ("bound", why))).chain(costs).collect();
    let mut entry = Entry {
        skeleton,
        file: voice.label.file.clone(),
        line: voice.label.line,
        backend: if backend == Tier::Threads && cluster::were_used(&ranks) { Tier::Cluster } else { backend },
        ranks,
        parallel: facts.is_parallel(),
        reason,
        seconds: ran.map_or(facts.time, |kernel| kernel.time).as_secs_f64(),
        own_time: ran.is_some() || voice.label.is_function && !facts.has_callers_time,
        dependences: dependences::of(facts, voice),
        listings: facts.listings.clone(),
        lanes: facts.lanes,
        adapter: ran.filter(|it| it.gpu.trips > 0).and_then(|it| Some(it.gpu.adapter.as_ref()?.name.clone())),
        schedule: (!names.is_empty()).then(|| names.join(", ")),
        bound: bound.flatten(),
        advice: obstacle.and_then(|obstacle| obstacle.advice(voice)),
        candidates,
        details,
    };
    super::functions::describe(&mut entry, &facts.function, voice);
    entry
}

/// Also gives the obstacle that it names, if that is what limits the loop.
fn reason(facts: &Facts, backend: Tier, voice: Voice<'_>) -> (String, Option<Obstacle>) {
    let plain = |text: &str| (text.to_owned(), None);
    let because =
        |start: &str, obstacle: &Obstacle| (format!("{start}{}", obstacle.cause(voice)), Some(obstacle.clone()));
    if voice.label.is_function {
        return plain(super::functions::PLAIN);
    }
    match &facts.given_up {
        Some((Reason::HandsBack(cause), place)) if backend == Tier::Interpreter => {
            let unplaced = Obstacle::Interpreted { doubt: cause.doubt, place: place.clone() };
            return because("not compiled, because ", facts.departure.as_ref().unwrap_or(&unplaced));
        }
        Some((reason, _)) if backend == Tier::Interpreter => return plain(&reason.to_string()),
        _ => {}
    }
    let obstacle = match &facts.obstacle {
        Some(Obstacle::Refused(Refusal::NeedsHost)) if facts.departure.is_some() => facts.departure.as_ref(),
        obstacle => obstacle.as_ref(),
    };
    let analysed = facts.kernel.as_ref().filter(|kernel| kernel.analysed > 0);
    let is_scheduled = analysed.is_some_and(|kernel| kernel.trips > 0);
    if let Some(outer) = facts.inside.filter(|_| !is_scheduled) {
        let obstacle = facts.dependence.as_ref().or(obstacle);
        return plain(&inside(outer, facts, obstacle.map(|obstacle| obstacle.cause(voice))));
    }
    let start = if is_scheduled { "not independent, because " } else { "in order, because " };
    match (analysed, facts.dependence.as_ref().or(obstacle)) {
        (Some(kernel), Some(obstacle)) if kernel.shortest_run.is_none() && !facts.split => {
            because("independent at times, and at others in order, because ", obstacle)
        }
        (_, Some(obstacle)) => because(start, obstacle),
        (None, None) if facts.kernel.is_none() => match &facts.departure {
            Some(departure) => because(start, departure),
            None if !facts.patterns.is_empty() => plain("it has no loop of its own: it is fused or unrolled"),
            None => plain("unrolled"),
        },
        (None, None) => plain("in order, because it is too little work to pay for threads"),
        (Some(kernel), None) if kernel.shortest_run.is_some() || facts.split => {
            plain(&format!("{start}an iteration may depend on an earlier one"))
        }
        (Some(kernel), None) => match facts.departure.as_ref().or(facts.risk.as_ref()) {
            Some(obstacle) if facts.doubted => because("independent, but for the iterations in which ", obstacle),
            _ if facts.doubted => plain("independent, but for some iterations that had to be redone in order"),
            _ if facts.parts_may_meet() => plain("independent within each part of the chain"),
            _ if let Some(outer) = facts.inside => plain(&format!(
                "independent when it ran alone, and at other times part of the loop on line {}",
                outer.line
            )),
            _ if kernel.unprofitable => plain("independent, but it measured faster in order"),
            _ if kernel.failures > 0 => plain("independent, up to an iteration that left the loop or raised"),
            _ => plain("its iterations are independent"),
        },
    }
}

/// For a loop that ran as part of another's kernel, and so was not analysed on its own.
fn inside(outer: Outer, facts: &Facts, cause: Option<String>) -> String {
    let threads = match outer {
        Outer { is_on_gpu: true, .. } => ", which is on the GPU",
        Outer { has_threads: true, .. } => ", which has the threads",
        _ => "",
    };
    let own = match cause {
        _ if facts.is_spread => "its own iterations are spread over the threads too".to_owned(),
        _ if facts.lanes > 0 => "its own iterations fill the vector lanes".to_owned(),
        Some(cause) => format!("its own iterations stay in order, because {cause}"),
        None => "its own iterations run in order, and were not analysed".to_owned(),
    };
    format!("part of the loop on line {}{threads}; {own}", outer.line)
}

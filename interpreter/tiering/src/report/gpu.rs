//! What `--explain` says of a loop and the GPU.

use pyp_backends::gpu::GpuStats;

/// Nothing, unless the GPU was thought of for the loop.
pub fn detail(stats: &GpuStats) -> Option<String> {
    let refusal = stats.refusal.as_ref();
    let Some(adapter) = stats.adapter.as_ref().filter(|_| stats.trips > 0) else {
        return refusal.map(|refusal| format!("not used, because {refusal}"));
    };
    let &GpuStats { launches, round_trips, uploaded, downloaded, .. } = stats;
    let left = refusal.map_or(String::new(), |refusal| format!("; then the CPU took over, because {refusal}"));
    Some(format!(
        "on {}; launches: {launches}, waited for: {round_trips}, bytes up: {uploaded}, bytes down: {downloaded}{left}",
        adapter.name
    ))
}

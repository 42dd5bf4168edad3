//! What `--explain` says of work that was, or could have been, dealt to other ranks.

use pyp_backends::ClusterStats;

/// Nothing, unless the other ranks were thought of for the loop.
pub fn detail(stats: &ClusterStats) -> Option<String> {
    let rates = pyp_backends::cluster::rates()?;
    let prices = stats.prices.map(|[alone, dealt]| {
        let (trip, bandwidth) = (rates.round_trip.as_secs_f64() * 1e6, rates.bytes_per_second / 1e9);
        let link = format!("a round trip of {trip:.1} µs and {bandwidth:.1} GB/s");
        format!("predicted {:.2} ms on rank 0 and {:.2} ms on all, with {link}", alone * 1e3, dealt * 1e3)
    });
    match (stats.obstacle, shares(&stats.trips, "iterations"), prices) {
        (Some(obstacle), ..) => Some(format!("not used, because {obstacle}")),
        (_, Some(shares), Some(prices)) => Some(format!("{shares}; {prices}")),
        (_, None, Some(prices)) => Some(format!("not used: {prices}")),
        (_, shares, None) => shares,
    }
}

/// Nothing if no other rank had any.
pub fn shares(counts: &[u64], what: &str) -> Option<String> {
    let each: Vec<_> = counts.iter().enumerate().map(|(rank, count)| format!("{count} on rank {rank}")).collect();
    were_used(counts).then(|| format!("{what}: {}", each.join(", ")))
}

pub fn were_used(counts: &[u64]) -> bool {
    counts.iter().skip(1).any(|&count| count > 0)
}

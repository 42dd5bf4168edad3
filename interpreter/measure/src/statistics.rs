//! The centre and the spread of a few measurements.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Summary {
    pub median: f64,
    pub mean: f64,
    /// The sample's standard deviation, which takes two values.
    pub deviation: Option<f64>,
    pub min: f64,
    pub max: f64,
}

impl Summary {
    /// `None` if there are no values.
    pub fn of(values: &[f64]) -> Option<Summary> {
        let mut sorted = values.to_vec();
        sorted.sort_by(f64::total_cmp);
        let (min, max, count) = (*sorted.first()?, *sorted.last()?, sorted.len());
        let mean = sorted.iter().sum::<f64>() / count as f64;
        let squares: f64 = sorted.iter().map(|value| (value - mean).powi(2)).sum();
        let deviation = (count > 1).then(|| (squares / (count - 1) as f64).sqrt());
        Some(Summary { median: f64::midpoint(sorted[(count - 1) / 2], sorted[count / 2]), mean, deviation, min, max })
    }
}

/// # Panics
/// If there are no values.
pub fn median(values: &[f64]) -> f64 {
    Summary::of(values).expect("at least one value").median
}

/// The mean that suits ratios. `None` if there are none.
pub fn geometric_mean(ratios: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logarithms: Vec<_> = ratios.into_iter().map(f64::ln).collect();
    Some(Summary::of(&logarithms)?.mean.exp())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_up_odd_even_single_and_empty_samples() {
        let odd = Summary { median: 3.0, mean: 3.0, deviation: Some(2.0), min: 1.0, max: 5.0 };
        assert_eq!(Summary::of(&[5.0, 1.0, 3.0]), Some(odd));
        assert_eq!(median(&[100.0, 1.0, 2.0, 4.0]), 3.0);
        assert_eq!(Summary::of(&[7.0]).map(|it| (it.median, it.deviation)), Some((7.0, None)));
        assert_eq!(Summary::of(&[]), None);
    }

    #[test]
    fn a_gain_and_an_equal_loss_cancel() {
        assert!((geometric_mean([8.0, 0.125]).unwrap() - 1.0).abs() < 1e-12);
        assert_eq!(geometric_mean([]), None);
    }
}

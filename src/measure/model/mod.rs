//! A model of the deciding metric over all variants, made from the few that a search has tried.
//!
//! It is fitted to the variants' ranks instead of their times, so one variant that is a hundred
//! times slower does not hide the differences among the good ones, and a failure is simply the worst.

mod cholesky;
mod coordinates;
mod gaussian_process;

use itertools::Itertools;
use statrs::distribution::{Continuous, ContinuousCDF, Normal};

use super::{Design, Standing, stats};
use coordinates::Coordinates;
use gaussian_process::GaussianProcess;
pub use gaussian_process::Parameters;

/// Fitting takes the cube of this in time. Beyond it, the best half and the latest half are kept.
const MOST_VARIANTS: usize = 240;
const STEPS_OF_FIRST_FIT: usize = 12;
/// One more variant moves the parameters only a little.
const STEPS_OF_LATER_FITS: usize = 3;
/// How many variants and values a factor's importance is averaged over.
const VARIANTS_SAMPLED: usize = 40;
const LEVELS_SAMPLED: usize = 8;

pub struct Model {
    coordinates: Coordinates,
    process: GaussianProcess,
    /// The lowest score that is predicted for a variant already tried.
    best: f64,
    /// Where the next fit may start.
    pub parameters: Parameters,
}

impl Model {
    /// `standings` has the best variant first, and must not be empty.
    pub fn fit(design: &Design, standings: &[Standing], start: Option<Parameters>) -> Self {
        let coordinates = Coordinates::new(&design.factors);
        let kept = most_telling(standings);
        let points: Vec<_> = kept
            .iter()
            .map(|standing| coordinates.of(design.variants.levels(standing.variant)))
            .collect();
        let scores = normal_scores(&kept);
        let (mut parameters, steps) = match start {
            Some(parameters) => (parameters, STEPS_OF_LATER_FITS),
            None => (
                Parameters::usual(&coordinates.mean_distances()),
                STEPS_OF_FIRST_FIT,
            ),
        };
        parameters.fit(&points, &scores, steps);
        let process = GaussianProcess::new(&parameters, points.clone(), &scores);
        let means = points.iter().map(|point| process.mean(point));
        Self {
            best: means.fold(f64::INFINITY, f64::min),
            coordinates,
            process,
            parameters,
        }
    }

    /// Lower is better. The scores of the variants tried have mean 0 and standard deviation 1.
    pub fn score(&self, levels: &[usize]) -> f64 {
        self.process.mean(&self.coordinates.of(levels))
    }

    /// By how much a run of this variant is expected to lower the best score. That is large where
    /// the model predicts a good score, and also where it knows little.
    pub fn expected_improvement(&self, levels: &[usize]) -> f64 {
        let prediction = self.process.predict(&self.coordinates.of(levels));
        let lead = (self.best - prediction.mean) / prediction.spread;
        let normal = Normal::standard();
        prediction.spread * (lead * normal.cdf(lead) + normal.pdf(lead))
    }

    /// Tells the model that another node is about to run this variant.
    pub fn assume(&mut self, levels: &[usize]) {
        self.best = self.best.min(self.score(levels));
        self.process.assume(self.coordinates.of(levels));
    }

    /// For each factor, its share of how much the score varies when one factor changes at a time.
    /// Only the values in `standings` count, since the model merely guesses about the others.
    pub fn importance(&self, design: &Design, standings: &[Standing]) -> Vec<f64> {
        let levels_of = |standing: &Standing| design.variants.levels(standing.variant);
        let mut variances = Vec::new();
        for index in 0..design.factors.len() {
            let seen = standings.iter().map(|standing| levels_of(standing)[index]);
            let seen = Vec::from_iter(seen.sorted().dedup());
            let mut variance = 0.0;
            for rank in spread_over(standings.len(), VARIANTS_SAMPLED) {
                let mut levels = levels_of(&standings[rank]).to_vec();
                let mut scores = Vec::new();
                for place in spread_over(seen.len(), LEVELS_SAMPLED) {
                    levels[index] = seen[place];
                    scores.push(self.score(&levels));
                }
                let mean = stats::mean(&scores);
                let squares: f64 = scores.iter().map(|score| (score - mean).powi(2)).sum();
                variance += squares / scores.len() as f64;
            }
            variances.push(variance);
        }
        let total = variances.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        variances.iter().map(|variance| variance / total).collect()
    }
}

/// At most `most` numbers below `count`, evenly spaced.
fn spread_over(count: usize, most: usize) -> impl Iterator<Item = usize> {
    (0..count).step_by(count.div_ceil(most))
}

fn most_telling(standings: &[Standing]) -> Vec<Standing> {
    let mut kept = standings.to_vec();
    if kept.len() > MOST_VARIANTS {
        kept[MOST_VARIANTS / 2..].sort_by_key(|standing| std::cmp::Reverse(standing.variant));
        kept.truncate(MOST_VARIANTS);
    }
    kept
}

/// Each variant's rank, as the value that has this rank in a normal distribution. Equals share one.
fn normal_scores(standings: &[Standing]) -> Vec<f64> {
    let mut scores = Vec::new();
    for standing in standings {
        let costs = standings.iter().map(|other| other.cost);
        let better = costs.clone().filter(|cost| *cost < standing.cost).count();
        let equal = costs.filter(|cost| *cost == standing.cost).count();
        let rank = better as f64 + equal as f64 / 2.0;
        scores.push(Normal::standard().inverse_cdf(rank / standings.len() as f64));
    }
    scores
}

//! Two profiles of one model, step by step.

use std::collections::BTreeMap;

use serde::Serialize;

use super::figure::most_used_first;
use super::{Analysis, Estimated, Figure, StepRow};

#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    pub profiles: [String; 2],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimated: Option<Estimated>,
    #[serde(flatten, serialize_with = "super::keyed::mean_lengths")]
    pub mean_lengths: [Figure; 2],
    /// The total variation distance between the two mixes of steps.
    #[serde(flatten, serialize_with = "super::keyed::distance")]
    pub distance: Figure,
    /// The largest difference first.
    pub steps: Vec<StepPair>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepPair {
    pub use_case: String,
    pub actor: String,
    pub text: String,
    #[serde(flatten, serialize_with = "super::keyed::shares")]
    pub shares: [Figure; 2],
    /// The second share over the first, if the first is above 0.
    #[serde(flatten, serialize_with = "super::keyed::ratio")]
    pub ratio: Option<Figure>,
}

impl Comparison {
    pub fn new(named: [(String, &Analysis); 2]) -> Comparison {
        let mut pairs = BTreeMap::new();
        for (side, (_, analysis)) in named.iter().enumerate() {
            for StepRow { use_case, actor, text, figures, .. } in &analysis.steps {
                let blank = || StepPair {
                    use_case: use_case.clone(),
                    actor: actor.clone(),
                    text: text.clone(),
                    shares: Default::default(),
                    ratio: None,
                };
                pairs.entry(figures.mark).or_insert_with(blank).shares[side] = figures.share.unwrap_or_default();
            }
        }
        let gap = |[first, second]: [Figure; 2]| first.distance_to(second);
        let with_ratio = |pair: StepPair| StepPair {
            ratio: (pair.shares[0].value > 0.0).then(|| pair.shares[1].over(pair.shares[0])),
            ..pair
        };
        let steps = most_used_first(pairs.into_values().map(with_ratio), |pair| gap(pair.shares));
        Comparison {
            estimated: Estimated::weakest(named.iter().map(|(_, analysis)| analysis.estimated)),
            mean_lengths: named.each_ref().map(|(_, analysis)| analysis.length.mean),
            distance: steps.iter().map(|pair| gap(pair.shares)).sum::<Figure>().over(Figure::exact(2.0)).at_most(1.0),
            profiles: named.map(|(name, _)| name),
            steps,
        }
    }
}

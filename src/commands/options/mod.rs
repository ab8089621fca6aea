//! The options that several commands share, so that one idea has one name.

mod assessment;
mod estimate;
mod meta;
mod model;
mod outputs;
mod sample;
mod values;
mod weights;

pub use assessment::{AssessmentOptions, PartOptions};
pub use estimate::EstimateOptions;
pub(super) use estimate::uses;
pub use meta::{meta_of, meta_pair};
pub use model::ModelOptions;
pub use outputs::{ReportFolder, SuiteOutput, refuse_overwrite};
pub(super) use sample::chain_for;
pub use sample::{Aim, ClaimOptions, MethodOptions, SampleOptions};
pub use values::{CONFIDENCE, RELIABILITY, build_name, horizon, long_time, positive, seconds};
pub use weights::OtherWeights;

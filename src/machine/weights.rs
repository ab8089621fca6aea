//! The rule that turns the weights of a choice or a pool into probabilities.
//!
//! Enabled branches without a weight share equally what the others leave of 100%; then all are divided by their sum.
//! The weights are put over one denominator, so the rule is exact and only its result is rounded.

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::{One, Signed, ToPrimitive, Zero};
use smallvec::SmallVec;

use super::code::Code;
use super::evaluate::{Data, Undefined};
use crate::base::diagnostic::Span;
use crate::base::number::Number;
use crate::model::{Expr, FlowId, Model};

/// A probability for each branch. It is 0 for one that is not enabled.
pub type Chances = SmallVec<[f64; 8]>;

/// What decides whether a branch is enabled, and how much it weighs.
#[derive(Debug, Default)]
pub struct Terms {
    pub guard: Option<Code>,
    /// The use case that the branch begins with, and its precondition.
    pub precondition: Option<(FlowId, Code)>,
    pub weight: Option<Code>,
}

#[derive(Debug)]
pub struct Weights {
    pub terms: Vec<Terms>,
    uniform: bool,
    /// Where all weights are constant: their numerators, and their common denominator.
    scaled: Option<(Vec<i64>, i64)>,
    /// Where all weights are constant: the probabilities if every branch were enabled.
    pub written: Option<Chances>,
    /// Whether data can disable a branch.
    pub guarded: bool,
}

/// Why a choice has no probabilities.
#[derive(Debug)]
pub enum WeightError {
    Undefined(Undefined),
    Negative(Span, Number),
    /// The total, beside a branch that should get the rest.
    Excess(f64),
    NoneEnabled,
}

impl From<Undefined> for WeightError {
    fn from(why: Undefined) -> Self {
        Self::Undefined(why)
    }
}

/// A branch as the rule sees it.
#[derive(Clone, Copy, PartialEq)]
enum Share<T> {
    Disabled,
    Rest,
    Weight(T),
}

impl Weights {
    pub fn new(terms: Vec<Terms>, uniform: bool) -> Weights {
        let constant = |terms: &Terms| match &terms.weight {
            None => Some(Share::Rest),
            Some(weight) => weight.expr.as_constant().filter(|weight| !weight.is_negative()).map(Share::Weight),
        };
        let constants: Option<Vec<Share<Number>>> = terms.iter().map(constant).collect();
        let guarded = terms.iter().any(|terms| terms.guard.is_some() || terms.precondition.is_some());
        let scaled = constants.as_deref().and_then(scale);
        let mut weights = Weights { terms, uniform, scaled, written: None, guarded };
        let mut written = Chances::new();
        if let Some(shares) = constants
            && weights.apply(&shares, &mut written).is_ok()
        {
            weights.written = Some(written);
        }
        weights
    }

    /// The probabilities, if no data bears on them.
    #[inline]
    pub fn constant(&self) -> Option<&[f64]> {
        self.written.as_deref().filter(|_| !self.guarded)
    }

    pub fn chances(&self, model: &Model, data: &Data, chances: &mut Chances) -> Result<(), WeightError> {
        chances.clear();
        if let Some(written) = self.constant() {
            chances.extend_from_slice(written);
            return Ok(());
        }
        if let Some((numerators, one)) = &self.scaled {
            let mut shares = SmallVec::<[Share<i64>; 8]>::new();
            for (terms, &numerator) in self.terms.iter().zip(numerators) {
                shares.push(match terms.weight {
                    Some(_) if numerator == 0 => Share::Disabled,
                    _ if !terms.allow(model, data)? => Share::Disabled,
                    Some(_) => Share::Weight(numerator),
                    None => Share::Rest,
                });
            }
            return self.divide(&shares, *one, |part, whole| *part as f64 / *whole as f64, chances);
        }
        let shares: SmallVec<[Share<Number>; 8]> =
            self.terms.iter().map(|terms| terms.share(model, data)).collect::<Result<_, _>>()?;
        self.apply(&shares, chances)
    }

    /// Applies the rule in machine words where the weights fit in those, and else in big fractions.
    fn apply(&self, shares: &[Share<Number>], chances: &mut Chances) -> Result<(), WeightError> {
        if let Some((numerators, one)) = scale(shares) {
            let shares: SmallVec<[_; 8]> =
                shares.iter().zip(numerators).map(|(share, numerator)| share.map(|_| numerator)).collect();
            return self.divide(&shares, one, |part, whole| *part as f64 / *whole as f64, chances);
        }
        let big = |weight: Number| BigRational::new_raw(BigInt::from(*weight.numer()), BigInt::from(*weight.denom()));
        let shares: Vec<_> = shares.iter().map(|share| share.map(big)).collect();
        self.divide(&shares, BigRational::one(), |part, whole| (part / whole).to_f64().unwrap_or(0.0), chances)
    }

    /// The rule itself, on weights in which `one` is 100%.
    #[inline]
    fn divide<T>(
        &self,
        shares: &[Share<T>],
        one: T,
        ratio: impl Fn(&T, &T) -> f64,
        chances: &mut Chances,
    ) -> Result<(), WeightError>
    where
        T: Clone + PartialOrd + Zero + std::ops::Sub<Output = T>,
    {
        let mut total = T::zero();
        let mut unweighted = 0;
        for share in shares {
            match share {
                Share::Weight(weight) => total = total + weight.clone(),
                Share::Rest => unweighted += 1,
                Share::Disabled => {}
            }
        }
        let (whole, rest) = match unweighted {
            0 if total.is_zero() => return Err(WeightError::NoneEnabled),
            0 => (total, 0.0),
            _ if total > one => return Err(WeightError::Excess(ratio(&total, &one))),
            _ => (one.clone(), ratio(&(one.clone() - total), &one) / f64::from(unweighted)),
        };
        chances.extend(shares.iter().map(|share| match share {
            Share::Weight(weight) => ratio(weight, &whole),
            Share::Rest => rest,
            Share::Disabled => 0.0,
        }));
        // A branch that no use could take stays out, so that the same uses are possible.
        if self.uniform {
            let even = 1.0 / chances.iter().filter(|&&chance| chance > 0.0).count() as f64;
            for chance in chances.iter_mut().filter(|chance| **chance > 0.0) {
                *chance = even;
            }
        }
        Ok(())
    }
}

impl<T: Copy> Share<T> {
    fn map<U>(self, change: impl FnOnce(T) -> U) -> Share<U> {
        match self {
            Share::Disabled => Share::Disabled,
            Share::Rest => Share::Rest,
            Share::Weight(weight) => Share::Weight(change(weight)),
        }
    }
}

impl Terms {
    /// Whether the guard and the precondition hold.
    #[inline]
    pub fn allow(&self, model: &Model, data: &Data) -> Result<bool, Undefined> {
        if let Some(guard) = &self.guard
            && !guard.holds(model, data)?
        {
            return Ok(false);
        }
        match &self.precondition {
            Some((_, condition)) => condition.holds(model, data),
            None => Ok(true),
        }
    }

    /// The guard, the weight and the precondition, where it has them.
    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let precondition = self.precondition.as_ref().map(|(_, condition)| condition);
        [self.guard.as_ref(), self.weight.as_ref(), precondition].into_iter().flatten().map(|code| &code.expr)
    }

    fn share(&self, model: &Model, data: &Data) -> Result<Share<Number>, WeightError> {
        let allowed = self.allow(model, data);
        if allowed == Ok(false) {
            return Ok(Share::Disabled);
        }
        let Some(code) = &self.weight else {
            allowed?;
            return Ok(Share::Rest);
        };
        match code.value(model, data)? {
            // A weight of 0 disables the branch, even where its conditions have no value.
            weight if weight.is_zero() => Ok(Share::Disabled),
            weight if allowed? && weight.is_negative() => Err(WeightError::Negative(code.expr.span, weight)),
            weight => Ok(Share::Weight(weight)),
        }
    }
}

/// The weights' numerators over their least common denominator, if all those and their sum fit in 63 bits.
fn scale(shares: &[Share<Number>]) -> Option<(Vec<i64>, i64)> {
    let parts = |share: &Share<Number>| match share {
        Share::Weight(weight) => Some((i64::try_from(*weight.numer()).ok()?, i64::try_from(*weight.denom()).ok()?)),
        _ => Some((0, 1)),
    };
    let mut one = 1i64;
    for share in shares {
        let (_, denominator) = parts(share)?;
        one = one.checked_mul(denominator / one.gcd(&denominator))?;
    }
    let mut numerators = Vec::with_capacity(shares.len());
    let mut total = 0i64;
    for share in shares {
        let (numerator, denominator) = parts(share)?;
        let scaled = numerator.checked_mul(one / denominator)?;
        total = total.checked_add(scaled)?;
        numerators.push(scaled);
    }
    Some((numerators, one))
}

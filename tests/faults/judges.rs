//! Verdicts on single answers, and the requirements that they blame.

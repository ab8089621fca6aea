//! What usecast's sheets hold before anyone has worked on them.

/// The columns of a sheet for manual testers.
pub const SHEET_COLUMNS: [&str; 9] =
    ["id", "step", "set-up", "action", "data", "expected result", "requirement", "verdict", "note"];
/// The note on a test's last row.
pub const VERDICT_NEEDED: &str = "A verdict is needed on this last row of the test, and on any row that fails.";

/// The columns that follow those of a trace matrix where its probabilities are estimates: their 95% intervals.
pub const ESTIMATE_COLUMNS: [&str; 3] = ["probability at least", "probability at most", "estimated from uses"];

/// The last column of a trace matrix in which anything has a severity.
pub const SEVERITY_COLUMN: &str = "severity";

/// The columns of a trace matrix.
pub const MATRIX_COLUMNS: [&str; 11] = [
    "requirement",
    "text",
    "source",
    "probability",
    "steps",
    "design",
    "test count",
    "tests",
    "verdict",
    "failed here",
    "gaps",
];

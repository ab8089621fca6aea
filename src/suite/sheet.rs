//! What a sheet for manual testers holds before they fill it in.

pub const SHEET_COLUMNS: [&str; 9] =
    ["id", "step", "set-up", "action", "data", "expected result", "requirement", "verdict", "note"];
pub const VERDICT_NEEDED: &str = "A verdict is needed on this last row of the test, and on any row that fails.";

//! Matrices and edge lists.

use super::*;

#[test]
fn one_chain_in_every_layout_has_one_length() {
    // From A, x = 1 + y/2 + x/4; from B, y = 1 + x/2. So x is 3.
    for text in [
        ",A,B,Z\nA,0.25,0.5,0.25\nB,0.5,0,0.5\nZ,0,0,1",
        "Visits in March\n\nfrom\\to;A;B;Z;Total\nA;10;20;10;40\nB;3;;3;6\nTotal;13;20;13;46",
        "state\tA\tB\tZ\nA\t25%\t50%\t25%\nB\t50%\t-\t50%",
        ";A;B;Z\nA;0,25;0,5;0,25\nB;0,5;0;0,5",
        "A,B,Z\n0.25,0.5,0.25\n0.5,0,0.5\n0,0,1",
        "A,B,Z\nA,0.25,0.5,0.25\nB,0.5,0,0.5",
        "0.25,0.5,0.25\n0.5,0,0.5\n0,0,1",
        ",1,2,3\n1,1,2,1\n2,1,0,1",
        "1,2,3\n1,2,1\n1,0,1\n0,0,1",
        "From,To,Probability\nA,A,0.25\nA,B,0.5\nA,Z,\nB,A,0.5\nB,Z,0.5",
        "source,target,percent\nA,A,25\nA,B,50\nA,Z,25\nB,A,50\nB,Z,50",
        "event,from,to\nx,A,A\ny,A,B\ny,A,B\nz,A,Z\nx,B,A\nz,B,Z",
        "from,to,count\nB,Start,1\nB,Exit,1\nStart,Start,1\nStart,B,2\nStart,Exit,1\nExit,Start,7",
    ] {
        let desk = Desk::with(&[("t.csv", text)]);
        desk.import(&["t.csv"]);
        assert!((desk.imported_figures().mean() - 3.0).abs() < 1e-9, "{text}");
    }
}

#[test]
fn a_workbook_reads_like_csv() {
    let desk = Desk::with(&[]);
    let mut book = rust_xlsxwriter::Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(2, 2, ["A", "Z"]).unwrap().write(3, 1, "A").unwrap().write_row(3, 2, [0.8, 0.2]).unwrap();
    book.save(desk.0.path().join("t.xlsx")).unwrap();
    desk.import(&["t.xlsx"]);
    close(desk.imported_figures().mean(), 5.0);
}

#[test]
fn a_chain_without_an_end_keeps_its_steady_state() {
    let desk = Desk::with(&[("t.csv", ",Sun,Rain\nSun,0.9,0.1\nRain,0.5,0.5")]);
    desk.import(&["t.csv"]).says(&["on coming back to `Sun`"]);
    close(desk.imported_figures().of("states", "Sun", "share"), 5.0 / 6.0);
    desk.import(&["t.csv", "--mean-length", "40"]);
    close(desk.imported_figures().mean(), 40.0);
}

#[test]
fn a_row_that_does_not_total_one_is_named_with_its_sum() {
    let desk = Desk::with(&[
        ("bad.csv", ",A,B,Z\nA,0.2,0.5,0.2\nB,0.5,0.1,0.5"),
        ("rounded.csv", ",A,B,Z\nA,0.33,0.33,0.33\nB,0,0,1"),
        ("word.csv", "from,to,count\nA,Z,many"),
    ]);
    contains(&desk.refusal(&["bad.csv"]), &["row 2 (`A`) totals 0.9", "row 3 (`B`) totals 1.1"]);
    desk.import(&["bad.csv", "--counts"]);
    desk.import(&["rounded.csv"]).says(&["row 2 (`A`) totals 0.99"]);
    contains(&desk.refusal(&["word.csv"]), &["row 2", "`many`"]);
}

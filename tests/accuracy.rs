//! `expected` against published measurements, and the tables of docs/accuracy.md that report it.

mod common;

use std::sync::LazyLock;

use common::{assert_current, at, file, json};

/// A figure that is further off is listed by name.
const LARGE_ERROR: f64 = 0.10;

struct Row {
    command: &'static str,
    figure: &'static str,
    machine: &'static str,
    note: &'static str,
    measured: f64,
    expected: f64,
    is_in_range: bool,
    /// The ceiling, or else the nominal rate.
    limit: f64,
}

static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("measurements.tsv").lines().skip(1);
    lines.map(Row::predict).collect()
});

impl Row {
    fn predict(line: &'static str) -> Self {
        let cells: Vec<&str> = line.split('\t').collect();
        let (command, figure, measured) = (cells[0], cells[1], cells[2].parse().unwrap());
        let report = json(command);
        let on = |basis| at(&report, &format!("{figure}.{basis}")).as_f64().unwrap();
        Self {
            command,
            figure,
            machine: cells[3],
            note: cells.get(6).unwrap_or(&""),
            measured,
            expected: on("expected"),
            is_in_range: (on("low")..=on("high")).contains(&measured),
            limit: report["ceiling"].as_f64().unwrap_or(on("nominal")),
        }
    }

    fn error(&self) -> f64 {
        (self.expected / self.measured - 1.0).abs()
    }
}

/// The worst last. A figure that a cap was taken from would only confirm itself.
fn scored() -> Vec<&'static Row> {
    let mut rows = Vec::from_iter(ROWS.iter().filter(|row| row.note != "source of a cap"));
    rows.sort_by(|a, b| a.error().total_cmp(&b.error()));
    rows
}

fn error_at(quantile: f64) -> f64 {
    let rows = scored();
    rows[(quantile * (rows.len() - 1) as f64) as usize].error()
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn the_median_error_is_within_three_per_cent_and_nine_in_ten_within_ten() {
    assert!(error_at(0.5) <= 0.03 && error_at(0.9) <= 0.10);
}

#[test]
#[ignore = "slow: .ci/run runs it"]
fn no_measurement_beats_a_limit() {
    for row in ROWS.iter() {
        assert!(row.measured <= row.limit, "{}", row.command);
    }
}

#[test]
fn every_measurement_is_in_the_healthy_range_but_for_the_known_misses() {
    for row in ROWS.iter() {
        assert_eq!(row.is_in_range, row.note != "known miss", "{}", row.command);
    }
}

#[test]
fn the_tables_of_errors_are_current() {
    let rows = scored();
    let summary = format!(
        "| {} | {:.1}% | {:.1}% | {} |\n",
        rows.len(),
        100.0 * error_at(0.5),
        100.0 * error_at(0.9),
        rows.iter().filter(|row| row.is_in_range).count()
    );
    let mut worst = String::new();
    for row in rows.iter().rev().filter(|row| row.error() > LARGE_ERROR) {
        let in_range = if row.is_in_range { "yes" } else { "no" };
        worst += &format!(
            "| {} | `{}`, {} | {:.1} | {} | {in_range} |\n",
            row.machine, row.command, row.figure, row.expected, row.measured
        );
    }
    let path = file("docs/accuracy.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let page = with_rows(&page, "| Published figures |", &summary);
    assert_current(&path, &with_rows(&page, "| Machine |", &worst));
}

/// Replaces the rows of the table whose header starts so.
fn with_rows(page: &str, header: &str, rows: &str) -> String {
    let mut paragraphs: Vec<String> = page.split("\n\n").map(str::to_owned).collect();
    let table = paragraphs
        .iter_mut()
        .find(|text| text.starts_with(header))
        .unwrap();
    let head: Vec<&str> = table.lines().take(2).collect();
    *table = format!("{}\n{}", head.join("\n"), rows.trim_end());
    paragraphs.join("\n\n")
}

//! The order in which people list names: `mlx5_2` before `mlx5_10`.

use std::cmp::Ordering;

/// Numbers inside the names compare by value. Only equal names are equal.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    pieces(a).cmp(pieces(b)).then_with(|| a.cmp(b))
}

/// Runs of digits and of other bytes. Of two numbers the longer is the larger, and any number comes
/// before text.
fn pieces(name: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let runs = name
        .as_bytes()
        .chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| {
        if !run[0].is_ascii_digit() {
            return (usize::MAX, run);
        }
        let zeros = run.iter().take_while(|&&digit| digit == b'0').count();
        (run.len() - zeros, &run[zeros..])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_compare_by_value() {
        let mut names = ["ibp139s0", "mlx5_10", "ibp11s0", "mlx5_2", "ibp75s0"];
        names.sort_by(|a, b| natural_order(a, b));
        assert_eq!(
            names,
            ["ibp11s0", "ibp75s0", "ibp139s0", "mlx5_2", "mlx5_10"]
        );
        assert!(natural_order("n01", "n1").is_ne());
    }
}

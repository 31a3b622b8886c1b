//! Compares the rows of a run, cell by cell.

use crate::{
    contenders::Role,
    grid::{Operation, Row},
};

/// Returns the best time of the rows that have `role`, and the case and key type of `like`.
pub(super) fn best_time(rows: &[Row], like: &Row, role: Role, operation: Operation) -> Option<f64> {
    (rows.iter())
        .filter(|row| row.case == like.case && row.key_type == like.key_type && row.role == role)
        .filter_map(|row| row.time(operation))
        .min_by(f64::total_cmp)
}

/// How many times faster one role is than another, in each of some cells.
pub(super) struct Speedups(Vec<f64>);

impl Speedups {
    /// Collects the cells that `include` accepts and both roles were timed in. `None` if there are
    /// none.
    pub(super) fn collect(
        rows: &[Row],
        (native, peer): (Role, Role),
        include: impl Fn(&Row, Operation) -> bool,
    ) -> Option<Self> {
        let cells = (rows.iter().filter(|row| row.role == native))
            .flat_map(|row| Operation::ALL.map(|operation| (row, operation)))
            .filter(|&(row, operation)| include(row, operation));
        let ratios = Vec::from_iter(cells.filter_map(|(row, operation)| {
            Some(best_time(rows, row, peer, operation)? / row.time(operation)?)
        }));
        (!ratios.is_empty()).then_some(Self(ratios))
    }

    /// Returns the geometric mean.
    pub(super) fn mean(&self) -> f64 {
        (self.0.iter().map(|ratio| ratio.ln()).sum::<f64>() / self.0.len() as f64).exp()
    }

    pub(super) fn min(&self) -> f64 {
        self.0.iter().copied().fold(f64::INFINITY, f64::min)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::{Case, Family};

    fn row(keys: usize, role: Role, nanos: [Option<f64>; 3]) -> Row {
        let case = Case {
            family: Family::Cuckoo,
            keys,
            rate: 0.01,
        };
        let (key_type, name) = ("u64".into(), String::new());
        Row {
            case,
            key_type,
            name,
            role,
            nanos,
            measured_rate: 0.0,
            bits_per_key: 0.0,
        }
    }

    #[test]
    fn each_cell_is_compared_with_its_own_fastest_peer() {
        let rows = [
            row(10, Role::Batch, [Some(1.0), Some(4.0), None]),
            row(10, Role::Peer, [Some(8.0), Some(9.0), Some(1.0)]),
            row(10, Role::Peer, [Some(9.0), Some(2.0), Some(1.0)]),
            row(20, Role::Peer, [Some(0.1); 3]),
        ];
        let speedups = Speedups::collect(&rows, (Role::Batch, Role::Peer), |_, _| true).unwrap();
        assert_eq!((speedups.min(), speedups.0.len()), (0.5, 2));
        assert!((speedups.mean() - 2.0).abs() < 1e-12);
        assert!(Speedups::collect(&rows, (Role::Batch, Role::Boost), |_, _| true).is_none());
    }
}

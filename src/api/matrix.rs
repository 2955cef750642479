//! The GPUs and NICs of one node against each other.

use super::{Certainty, System};
use crate::analysis::question::matrix::{self, Row};
use crate::input::Error;
use crate::report::json;
use crate::units::Figure;

impl System {
    /// Every GPU and NIC against every other. In a cluster, those of `node`, or else of the first.
    ///
    /// ```
    /// let matrix = topo::System::load("hgx-a100")?.matrix(None)?;
    /// assert_eq!(matrix.gpus().len(), 8);
    /// assert_eq!(matrix.pair("gpu0", "gpu7").unwrap().class.as_deref(), Some("NV12"));
    /// # Ok::<(), topo::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such node, or it has too many devices.
    pub fn matrix(&self, node: Option<&str>) -> Result<Matrix, Error> {
        let model = &self.with_insides()?.model;
        Ok(Matrix(matrix::matrix(model, model.node_or_first(node)?)?))
    }
}

/// The GPUs and NICs of one node, by their names within it.
#[derive(Debug, Clone)]
pub struct Matrix(matrix::Matrix);

/// A transfer with nothing else running.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// As `nvidia-smi topo -m` prints it.
    pub class: Option<String>,
    /// `None` where there is no route, or nothing on it has a known rate.
    pub one_way: Option<Figure>,
    /// How far that can be relied on.
    pub certainty: Certainty,
}

impl Matrix {
    /// In the order of the rows.
    pub fn gpus(&self) -> Vec<&str> {
        ids(&self.0.devices[..self.0.gpus])
    }

    /// In the order of the rows.
    pub fn nics(&self) -> Vec<&str> {
        ids(&self.0.devices[self.0.gpus..])
    }

    /// `None` unless these are two different ones of its devices.
    pub fn pair(&self, from: &str, to: &str) -> Option<Pair> {
        let (row, column) = (self.position(from)?, self.position(to)?);
        let cell = &self.0.cells[row][column];
        (row != column).then(|| Pair {
            class: cell.class.map(|class| class.to_string()),
            one_way: cell.one_way,
            certainty: Certainty::of(cell.certainty),
        })
    }

    /// What `topo matrix --json` prints.
    pub fn to_json(&self) -> String {
        json::render(&json::matrix::Matrix::from(&self.0))
    }

    fn position(&self, id: &str) -> Option<usize> {
        let mut rows = self.0.devices.iter();
        rows.position(|row| row.device.id().eq_ignore_ascii_case(id))
    }
}

fn ids(rows: &[Row]) -> Vec<&str> {
    rows.iter().map(|row| row.device.id()).collect()
}

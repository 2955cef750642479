//! What a system is held to.

use super::Input;
use crate::input::{Error, limits, spec};

/// Requirements, denied rules, waivers and jobs, for [`System::check_spec`](super::System::check_spec)
/// and [`size`](super::size()). The default has none.
#[derive(Debug, Clone, Default)]
pub struct Spec(pub(super) spec::Spec);

impl Spec {
    /// Reads a spec, as `--spec` does. With it, only its own waivers count.
    ///
    /// # Errors
    /// If it is not valid. Its requirements are parsed when it is used.
    pub fn read(input: &Input) -> Result<Self, Error> {
        spec::Spec::read(&input.source(limits::FILE_BYTES)?).map(Self)
    }

    /// Adds a requirement, as by `--require`.
    #[must_use]
    pub fn require(mut self, line: &str) -> Self {
        self.0.add_flags(&[line], &[]);
        self
    }

    /// Also fails on a rule, or on all `warnings` or `notes`, as by `--deny`.
    #[must_use]
    pub fn deny(mut self, rule: &str) -> Self {
        self.0.add_flags(&[], &[rule]);
        self
    }
}

//! The marks of a figure that is not certain, and the footnotes that explain them.

use itertools::Itertools;

use super::units::{ASSUMED_MEANING, marked};
use crate::analysis::traffic::budget::Budget;
use crate::analysis::traffic::certainty::{Certainty, Search};

/// `≤450`, `≥12?`.
pub fn qualified(figure: String, certainty: Certainty) -> String {
    marked(bounded(figure, certainty), certainty.assumed)
}

/// For a sentence that says in its own words what was assumed.
pub fn bounded(figure: String, certainty: Certainty) -> String {
    let sign = match certainty.search {
        Search::Exact => "",
        Search::AtMost(_) => "≤",
        Search::AtLeast(_) => "≥",
        Search::Estimate(_) => "≈",
    };
    format!("{sign}{figure}")
}

/// What stands before a figure in a sentence: `at most `.
pub fn side_in_words(certainty: Certainty) -> &'static str {
    match certainty.search {
        Search::AtMost(_) => "at most ",
        Search::AtLeast(_) => "at least ",
        Search::Exact | Search::Estimate(_) => "",
    }
}

/// A sentence for each mark that these figures get. Empty where all are certain.
pub fn footnotes(shown: impl IntoIterator<Item = Certainty>) -> String {
    let shown: Vec<Certainty> = shown.into_iter().collect();
    let is_any_assumed = shown.iter().any(|certainty| certainty.assumed);
    let assumed = if is_any_assumed { ASSUMED_MEANING } else { "" };
    format!("{assumed} {}", meanings_of_signs(shown))
        .trim()
        .to_owned()
}

/// The footnotes for figures that are only `bounded`.
pub fn meanings_of_signs(shown: impl IntoIterator<Item = Certainty>) -> String {
    let searches = shown.into_iter().map(|certainty| certainty.search);
    searches.filter_map(meaning_of_sign).unique().join(" ")
}

fn meaning_of_sign(search: Search) -> Option<String> {
    let (meaning, budget) = match search {
        Search::Exact => return None,
        Search::AtMost(budget) => ("≤ marks an upper bound", budget),
        Search::AtLeast(budget) => ("≥ marks a lower bound", budget),
        Search::Estimate(budget) => ("≈ marks an estimate", budget),
    };
    Some(format!("{meaning}: {}.", what_was_left_out(budget)))
}

fn what_was_left_out(budget: Budget) -> &'static str {
    match budget {
        Budget::EverySplit | Budget::UnfoldedGpus | Budget::TreeSites | Budget::GatherClasses => {
            "only the likely cuts were tried"
        }
        Budget::NodePairs => "only the likely pairs were tried",
        Budget::NetworkedClasses | Budget::SharingNodes => {
            "not every node's routes over the network were followed"
        }
        Budget::RoutedHalves => "there are too many GPUs to follow every route across the cut",
        Budget::AllPairs | Budget::Partners | Budget::RedirectedGpus => {
            "there are too many pairs of GPUs to follow the route of each"
        }
        Budget::RingSearch | Budget::RingPacking | Budget::RingStarts => {
            "there are too many rings through these GPUs to try them all"
        }
        Budget::NodeOrders => "some nodes have no route between them, so it may not run at all",
        Budget::UnevenRoutes => {
            "on this irregular network the shortest routes may carry less than the cuts allow"
        }
        Budget::TiedSplits => "not all cuts of equal nominal rate were compared",
        Budget::EveryDesign | Budget::Designs => "not every size of every network was tried",
        Budget::Relays => "not every GPU was tried as a relay",
        Budget::StorageFlows => "each GPU reads only from the drives near it",
        Budget::Placements | Budget::NeighbourRuns => "only runs of neighbouring GPUs were tried",
        Budget::LoadFlows | Budget::MatrixDevices => "there are too many flows to solve them all",
        Budget::Failures => "each failure was tried in only one node of each kind",
        Budget::Pairing => "not every pairing of the devices was tried",
        Budget::LoggedNodes | Budget::Witnesses => "only a sample of the log was used",
        Budget::FaultyNicCounts
        | Budget::FaultyLinksOfAKind
        | Budget::FaultyGpus
        | Budget::FaultyLinksInABundle
        | Budget::FaultyNvSwitches => "not every single fault was tried",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_mark_is_explained_once() {
        let upper = Certainty::at_most(Budget::EverySplit);
        let lower = Certainty::at_least(Budget::RingSearch);
        let unsure = upper.and(lower).and(Certainty::assumed_if(true));
        let shown = [Certainty::EXACT, upper, upper, lower, unsure];
        let figures = shown.map(|certainty| qualified("5".to_owned(), certainty));
        assert_eq!(figures, ["5", "≤5", "≤5", "≥5", "≈5?"]);
        let notes = footnotes(shown);
        for mark in ["? marks", "≤ marks", "≥ marks", "≈ marks"] {
            assert_eq!(notes.matches(mark).count(), 1, "{notes}");
        }
        assert_eq!(footnotes([Certainty::EXACT]), "");
    }
}

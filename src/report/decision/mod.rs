//! The page for whoever signs the order: the choice in a sentence, then requirements by quote,
//! tokens per second, cost, and the pictures.

mod bars;

use super::check::{self, choice, quotes};
use super::document::{Block, Document};
use super::picture::{self, Picture};
use super::{Extent, Units, diff, job, page, size};
use crate::analysis::question::diff::{Diff, JobRow};
use crate::analysis::what_if::size::Sizing;
use crate::units::BadValue;
use bars::Offer;

/// Of systems that a spec's requirements or jobs were tried on.
pub fn of_quotes(diff: &Diff, labels: &[String], pictures: &[Picture], units: Units) -> String {
    let mut document = Document::default();
    document.title(labels.join(" · "));
    match &diff.check {
        Some(check) => {
            choice::add(&mut document, check);
            document.heading("Requirements");
            check::add_details(&mut document, check, units);
        }
        None => document.lead("The spec has jobs but no requirements, so it chooses no system."),
    }
    let mut offers = Vec::new();
    for (index, (label, system)) in labels.iter().zip(&diff.systems).enumerate() {
        let checked = diff.check.as_ref().map(|check| &check.systems[index]);
        offers.push(Offer::of_quote(label, system, checked));
    }
    add_jobs(&mut document, &diff.jobs, &offers);
    add_cost(&mut document, &offers);
    add_pictures(&mut document, "Pictures", pictures);
    document.heading("What else differs");
    let names = diff::Names {
        labels,
        is_an_edit: false,
    };
    append(
        &mut document,
        diff::differences(diff, names, Extent::All, units),
    );
    page::render(&document)
}

/// `jobs` and `pictures` are of its first designs.
pub fn of_designs(
    sizing: &Sizing,
    jobs: &Result<Vec<JobRow>, BadValue>,
    pictures: &[Picture],
    units: Units,
) -> String {
    let designs = size::explained(sizing);
    let offers = Vec::from_iter(designs.iter().map(Offer::of_design));
    let checks = Vec::from_iter(designs.iter().map(size::labelled_check));
    let mut document = Document::default();
    document.title(sizing.spec_name.as_deref().unwrap_or("Designs"));
    size::add_answer(&mut document, sizing, Extent::All);
    document.heading("Requirements");
    quotes::add_table(&mut document, &checks, units);
    match jobs {
        Ok(jobs) => add_jobs(&mut document, jobs, &offers),
        Err(error) => document.text(format!("Tokens per second are not known: {error}.")),
    }
    add_cost(&mut document, &offers);
    add_pictures(&mut document, "A node of each", pictures);
    size::add_reasons(&mut document, sizing, designs, units);
    page::render(&document)
}

/// The page has one answer, so those of its parts become plain text.
fn append(document: &mut Document, part: Document) {
    for block in part.blocks {
        document.blocks.push(match block {
            Block::Lead(text) => Block::Text(text),
            other => other,
        });
    }
}

fn add_jobs(document: &mut Document, jobs: &[JobRow], offers: &[Offer]) {
    if jobs.is_empty() {
        return;
    }
    let labels = Vec::from_iter(offers.iter().map(|offer| offer.label.clone()));
    let mut part = Document::default();
    job::effect::add_comparison(&mut part, jobs, &labels);
    part.illustrate_answer(bars::speeds(jobs, offers));
    document.heading("Tokens per second");
    append(document, part);
}

fn add_cost(document: &mut Document, offers: &[Offer]) {
    document.heading("Cost");
    if offers.iter().all(|offer| offer.price.is_none()) {
        document.text("None has a price. Give `price` in their files, or a list with `--prices`.");
        return;
    }
    document.illustration(bars::prices(offers));
    document.aside("A price is that of the nodes and switches; `topo bom` adds cables and optics.");
}

fn add_pictures(document: &mut Document, heading: &str, pictures: &[Picture]) {
    document.heading(heading);
    document.illustration(picture::page::diagrams(pictures));
}

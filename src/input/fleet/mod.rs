//! Reads many machines: a file for each, a folder for each, or a parallel shell's paste.
//!
//! `layout` sorts the files into batches, which can be read side by side. Each gives machines, or
//! blocks of a paste. Those wait for all the others, since another paste may show more of a host.

mod layout;
mod paste;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::Path;
use std::sync::Arc;

use itertools::Itertools;

use layout::{Batch, batches};

use super::capture::{self, Format, Hints};
use super::folder::{Listing, Unreadable, name_of, stem_of};
use super::{Error, Loader, limits, sniff, source};
use crate::model::parallel::on_all_cores;
use crate::model::refine::group_by;
use crate::model::{Source, System};
use crate::units::{BadValue, names};

/// Of a line that is quoted from a file that is no capture.
const MOST_CHARACTERS: usize = 100;

/// Whether the text is what a parallel shell printed for several hosts.
pub fn is_a_paste(text: &str) -> bool {
    let Ok(Some(paste)) = paste::split(text) else {
        return false;
    };
    paste.blocks.iter().flat_map(|block| &block.hosts).count() > 1
}

/// Hosts with the same inputs.
#[derive(Debug)]
pub struct Machine {
    pub hosts: Vec<Host>,
    /// A topology file. Those made from captures have one name, so equal hardware has equal text.
    pub description: Arc<Source>,
    pub file: String,
}

#[derive(Debug, Clone)]
pub struct Host {
    pub name: String,
    /// With its file or folder, for a name that occurs twice.
    pub long_name: String,
}

/// What some hosts all printed.
#[derive(Debug, Clone)]
pub struct Piece {
    hosts: Vec<Host>,
    file: String,
    source: Arc<Source>,
    /// Empty for a topology file.
    formats: Vec<Format>,
}

#[derive(Debug, Default)]
pub struct Gathered {
    pub machines: Vec<Machine>,
    pub pasted: Vec<Piece>,
    pub unreadable: Vec<Unreadable>,
    /// Where a host's captures disagree.
    pub conflicts: Vec<String>,
}

/// Reads on all cores.
pub fn gather(listing: Listing, hints: &Hints, progress: &dyn Fn(usize, usize)) -> Gathered {
    let batches = batches(&listing);
    let mut all = Gathered {
        unreadable: listing.unreadable,
        ..Gathered::default()
    };
    for gathered in on_all_cores(&batches, progress, |it| Gathered::from_batch(it, hints)) {
        all.append(gathered);
    }
    let pasted = by_host(&mem::take(&mut all.pasted));
    for gathered in on_all_cores(&pasted, progress, |it| Gathered::from_pieces(it, hints)) {
        all.append(gathered);
    }
    all
}

impl Gathered {
    fn from_batch(batch: &Batch, hints: &Hints) -> Self {
        let mut gathered = Self::default();
        if batch.files.is_empty() {
            let error = BadValue::new(format!("`{}` holds no file", batch.path.display()));
            gathered
                .unreadable
                .push(Unreadable::new(&batch.path, error));
        }
        let mut pieces = Vec::new();
        for file in &batch.files {
            match gathered.read_file(file, hints) {
                Ok(piece) => pieces.extend(piece),
                Err(error) => gathered.unreadable.push(Unreadable::new(file, error)),
            }
        }
        let all_are_captures = pieces.iter().all(|piece| !piece.formats.is_empty());
        let are_of_one_host = (batch.is_surely_one_host && all_are_captures) || complement(&pieces);
        if !are_of_one_host {
            for piece in pieces {
                gathered.add_machine(&[piece], hints);
            }
            return gathered;
        }
        if gathered.pasted.is_empty() {
            for unreadable in &mut gathered.unreadable {
                if unreadable.hosts.is_empty() {
                    unreadable.hosts.push(batch.host.clone());
                }
            }
        }
        if let Some(first) = pieces.first_mut() {
            first.hosts = vec![Host::new(batch.host.clone(), &batch.path)];
            gathered.add_machine(&pieces, hints);
        }
        gathered
    }

    /// Of one set that [`by_host`] returned.
    fn from_pieces(pieces: &[Piece], hints: &Hints) -> Self {
        let mut gathered = Self::default();
        gathered.add_machine(pieces, hints);
        for unreadable in &mut gathered.unreadable {
            unreadable.is_an_answer = true;
        }
        gathered
    }

    fn append(&mut self, other: Self) {
        self.machines.extend(other.machines);
        self.pasted.extend(other.pasted);
        self.unreadable.extend(other.unreadable);
        self.conflicts.extend(other.conflicts);
    }

    /// `None` for a paste, whose blocks are kept for later.
    fn read_file(&mut self, path: &Path, hints: &Hints) -> Result<Option<Piece>, BadValue> {
        let source = source::read(path, limits::PASTE_BYTES)?;
        let file = source.name.clone();
        let in_the_file = |error: BadValue| BadValue::new(format!("`{file}`: {}", error.message));
        let Some(paste) = paste::split(&source.text).map_err(in_the_file)? else {
            let hosts = vec![Host::new(stem_of(Path::new(&file)), path)];
            return Piece::new(hosts, &file, source, hints).map(Some);
        };
        let mut answered = BTreeSet::new();
        for block in paste.blocks {
            answered.extend(block.hosts.iter().cloned());
            let first = &block.hosts[0];
            let source = source::from_text(&format!("{first} in {}", name_of(path)), &block.text);
            let host = |name: &String| Host::new(name.clone(), &Path::new(&file).join(name));
            match Piece::new(block.hosts.iter().map(host).collect(), &file, source, hints) {
                Ok(piece) => self.pasted.push(piece),
                Err(error) => self.unreadable.push(Unreadable {
                    hosts: block.hosts,
                    is_an_answer: true,
                    ..Unreadable::new(Path::new(&file), error)
                }),
            }
        }
        for mut complaint in paste.complaints {
            complaint.hosts.retain(|host| answered.insert(host.clone()));
            if !complaint.hosts.is_empty() {
                let hosts = names::sorted_host_list(&complaint.hosts);
                let error = format!("{hosts} printed nothing: {}", quoted(&complaint.text));
                self.unreadable.push(Unreadable {
                    hosts: complaint.hosts,
                    is_an_answer: true,
                    ..Unreadable::new(Path::new(&file), BadValue::new(error))
                });
            }
        }
        Ok(None)
    }

    /// The first piece names the hosts.
    fn add_machine(&mut self, pieces: &[Piece], hints: &Hints) {
        let Piece { hosts, file, .. } = pieces[0].clone();
        match describe(pieces, hints) {
            Ok((description, conflicts)) => {
                let of_the_host = |conflict| format!("{}: {conflict}", hosts[0].name);
                self.conflicts.extend(conflicts.iter().map(of_the_host));
                self.machines.push(Machine {
                    hosts,
                    description,
                    file,
                });
            }
            Err(error) => self.unreadable.push(unreadable(&hosts, &file, error)),
        }
    }
}

impl Host {
    fn new(name: String, path: &Path) -> Self {
        let long_name = path.to_string_lossy().replace(char::is_control, " ");
        Self { name, long_name }
    }
}

impl Piece {
    fn new(
        hosts: Vec<Host>,
        file: &str,
        source: Arc<Source>,
        hints: &Hints,
    ) -> Result<Self, BadValue> {
        let (name, text) = (&source.name, &source.text);
        limits::FILE_BYTES
            .check(text.len())
            .map_err(|error| BadValue::new(format!("`{name}`: {}", error.message)))?;
        let mut formats = Vec::from_iter(hints.format);
        if formats.is_empty() && !sniff::looks_like_toml(text) {
            formats = Format::all_in(text);
            if formats.is_empty() {
                return Err(no_capture(&source));
            }
        }
        Ok(Self {
            hosts,
            file: file.to_owned(),
            source,
            formats,
        })
    }
}

impl Machine {
    pub fn build(&self) -> Result<System, Error> {
        Loader::default().read(&self.description)?.build()
    }

    /// Equal for machines that give the same system. A file may name others beside it.
    pub fn key(&self) -> (Option<&Path>, &str) {
        let source = &self.description;
        let folder = Path::new(&source.name).parent().filter(|_| source.is_file);
        (folder, &source.text)
    }

    pub fn unreadable(&self, error: Error) -> Unreadable {
        unreadable(&self.hosts, &self.file, error)
    }
}

fn unreadable(hosts: &[Host], file: &str, error: Error) -> Unreadable {
    Unreadable {
        hosts: hosts.iter().map(|host| host.name.clone()).collect(),
        ..Unreadable::new(Path::new(file), error)
    }
}

/// Its first line is most often the error that was printed in place of a capture.
fn no_capture(source: &Source) -> BadValue {
    let name = &source.name;
    BadValue::new(match source.text.lines().find(|it| !it.trim().is_empty()) {
        Some(line) => format!("`{name}` is not a capture: {}", quoted(line)),
        None => format!("`{name}` is empty"),
    })
}

fn quoted(line: &str) -> String {
    let start: String = line.trim().chars().take(MOST_CHARACTERS).collect();
    format!("\"{}\"", start.replace(char::is_control, " "))
}

/// Whether they can be of one machine: there is only one, or each is the output of another command.
fn complement(pieces: &[Piece]) -> bool {
    let mut formats = pieces.iter().flat_map(|piece| &piece.formats);
    pieces.len() <= 1
        || (pieces.iter().all(|piece| !piece.formats.is_empty()) && formats.all_unique())
}

/// The topology file, and what the captures disagree on.
fn describe(pieces: &[Piece], hints: &Hints) -> Result<(Arc<Source>, Vec<String>), Error> {
    if pieces[0].formats.is_empty() {
        return Ok((pieces[0].source.clone(), Vec::new()));
    }
    let sources: Vec<Arc<Source>> = pieces.iter().map(|piece| piece.source.clone()).collect();
    let imported = capture::import_as("the capture", &sources, hints)?;
    let name = format!("{}, as imported", sources[0].name);
    Ok((source::from_text(&name, &imported.toml), imported.conflicts))
}

/// Sets of pieces that each describe one machine. The first of a set names its hosts.
fn by_host(pasted: &[Piece]) -> Vec<Vec<Piece>> {
    let mut pieces_of: BTreeMap<&str, (&Host, Vec<usize>)> = BTreeMap::new();
    for (index, piece) in pasted.iter().enumerate() {
        for host in &piece.hosts {
            let (_, own) = pieces_of.entry(&host.name).or_insert((host, Vec::new()));
            own.push(index);
        }
    }
    let for_hosts = |index: usize, hosts: Vec<Host>| Piece {
        hosts,
        file: pasted[index].file.clone(),
        source: pasted[index].source.clone(),
        formats: pasted[index].formats.clone(),
    };
    let mut sets = Vec::new();
    for alike in group_by(pieces_of.into_values(), |(_, own)| own.clone()) {
        let in_file = |file: &str| -> Vec<Host> {
            let name =
                |host: &Host| Host::new(host.name.clone(), &Path::new(file).join(&host.name));
            alike.iter().map(|(host, _)| name(host)).collect()
        };
        let own = alike[0].1.iter();
        let pieces: Vec<Piece> = own
            .map(|&index| for_hosts(index, in_file(&pasted[index].file)))
            .collect();
        if complement(&pieces) {
            sets.push(pieces);
        } else {
            sets.extend(pieces.into_iter().map(|piece| vec![piece]));
        }
    }
    sets
}

/// The names of each machine's hosts, with the long name for one that occurs twice.
pub fn host_names(machines: &[Machine]) -> Result<Vec<Vec<String>>, BadValue> {
    let hosts = || machines.iter().flat_map(|machine| &machine.hosts);
    limits::FLEET_HOSTS.check(hosts().count())?;
    let times = hosts().counts_by(|host| &host.name);
    let name = |host: &Host| match times[&host.name] {
        1 => host.name.clone(),
        _ => host.long_name.clone(),
    };
    let names_of = |machine: &Machine| machine.hosts.iter().map(name).collect();
    Ok(machines.iter().map(names_of).collect())
}

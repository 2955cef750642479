//! The catalog's parts, and the ways to find one: by id, by PCI id and by product name.

use std::sync::{Arc, LazyLock, OnceLock};

use toml::de::DeTable;

use super::values;
use crate::model::refine::FastMap;
use crate::model::{Key, Kind, LinkType, Named, Protocol, Settings, Table};

const FILES: [&str; 5] = [
    include_str!("../../catalog/gpus.toml"),
    include_str!("../../catalog/cpus.toml"),
    include_str!("../../catalog/switches.toml"),
    include_str!("../../catalog/nics.toml"),
    include_str!("../../catalog/drives.toml"),
];

/// The keys of a `[[part]]` that describe the entry and not the hardware.
const ENTRY_KEYS: [&str; 7] = [
    "id",
    "kind",
    "like",
    "source",
    "unverified",
    "pci_ids",
    "names",
];

/// These words make another product of a known name: an RTX 3090 Ti is no RTX 3090.
const GPU_VARIANT_WORDS: [&str; 5] = ["Ti", "D", "Laptop", "Mobile", "SUPER"];

#[derive(Debug, Clone)]
pub struct Part {
    pub id: String,
    pub kind: Kind,
    pub settings: Settings,
    pub source: String,
    /// The keys that no source confirms.
    pub unverified: Vec<String>,
}

impl Part {
    pub fn is_announced(&self) -> bool {
        self.settings.is_true(Key::Announced)
    }

    /// The kind of network that a switch is for: InfiniBand or Ethernet.
    pub fn carries(&self) -> Option<Protocol> {
        self.settings.choice(Key::Carries)
    }

    pub fn is_unverified(&self, key: Key) -> bool {
        self.unverified.iter().any(|name| name == key.name())
    }
}

/// A run needs few parts, so each is parsed on first use.
struct Entry {
    /// What stands between its `[[part]]` and the next.
    source: &'static str,
    table: OnceLock<DeTable<'static>>,
    part: OnceLock<Arc<Part>>,
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let tables = FILES
        .iter()
        .flat_map(|file| file.split("\n[[part]]\n").skip(1));
    let entry = |source| Entry {
        source,
        table: OnceLock::new(),
        part: OnceLock::new(),
    };
    tables.map(entry).collect()
});

/// Those that need parsing to find one with this value.
fn entries_that_mention(value: &str) -> impl Iterator<Item = &'static Entry> {
    ENTRIES
        .iter()
        .filter(move |entry| entry.source.contains(value))
}

impl Entry {
    fn table(&self) -> &DeTable<'static> {
        self.table.get_or_init(|| {
            let table = DeTable::parse(self.source).expect("the embedded catalog is valid");
            table.into_inner()
        })
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.table().get(key)?.get_ref().as_str()
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.table()
            .get(key)
            .and_then(|value| value.get_ref().as_array())
            .into_iter()
            .flatten()
            .filter_map(|item| item.get_ref().as_str())
    }

    /// Without parsing it: it says so, or takes its kind from another part.
    fn may_be_a(&self, kind: Kind) -> bool {
        !self.source.contains("kind =") || self.source.contains(kind.name())
    }

    fn id(&self) -> &str {
        self.text("id").unwrap_or_default()
    }

    fn part(&self) -> Arc<Part> {
        let read = || match self.read() {
            Some(part) => Arc::new(part),
            None => panic!("the catalog's `{}` is invalid", self.id()),
        };
        self.part.get_or_init(read).clone()
    }

    fn read(&self) -> Option<Part> {
        let (kind, mut settings) = self.starting_point()?;
        for (name, value) in self.table() {
            let name: &str = name.get_ref();
            if !ENTRY_KEYS.contains(&name) {
                let key = Key::find(Table::Device(kind), name)?;
                let text = values::scalar_text(value.get_ref()).ok()?;
                settings.set(key, values::parse(key, &text).ok()?);
            }
        }
        Some(Part {
            id: self.id().to_owned(),
            kind,
            settings,
            source: self.text("source")?.to_owned(),
            unverified: self.list("unverified").map(str::to_owned).collect(),
        })
    }

    /// The part's kind, and the settings of the part that it is `like`.
    fn starting_point(&self) -> Option<(Kind, Settings)> {
        if let Some(like) = self.text("like") {
            let parent = find(like)?;
            return Some((parent.kind, parent.settings.clone()));
        }
        let kind = Kind::from_name(self.text("kind")?).ok()?;
        Some((kind, Settings::default()))
    }

    /// The number of words in its longest name that has only words of the product's, and all of
    /// those that make it a variant.
    fn longest_name_within(&self, kind: Kind, product: &[&str]) -> Option<usize> {
        let in_product = |word| product.iter().any(|own| own.eq_ignore_ascii_case(word));
        let is_of_this_variant = |name: &&str| {
            let mut variants = product
                .iter()
                .filter(|word| GPU_VARIANT_WORDS.contains(word));
            kind != Kind::Gpu
                || variants.all(|variant| name.split(' ').any(|word| word == *variant))
        };
        self.list("names")
            .filter(|name| name.split(' ').all(in_product))
            .filter(is_of_this_variant)
            .map(|name| name.split(' ').count())
            .max()
    }
}

pub fn all() -> impl Iterator<Item = Arc<Part>> {
    ENTRIES.iter().map(Entry::part)
}

/// Those that can be bought, or met in a capture.
pub fn released() -> impl Iterator<Item = Arc<Part>> {
    all().filter(|part| !part.is_announced())
}

/// In any letter case.
pub fn find(id: &str) -> Option<Arc<Part>> {
    let id = id.to_ascii_lowercase();
    let entry = entries_that_mention(&id).find(|entry| entry.id() == id)?;
    Some(entry.part())
}

pub fn by_pci_id(vendor: u16, device: u16) -> Option<Arc<Part>> {
    listed_as(&format!("{vendor:04x}:{device:04x}"))
}

/// For a part that shares its device id with other products.
pub fn by_subsystem(vendor: u16, device: u16, subsystem: u16) -> Option<Arc<Part>> {
    listed_as(&format!("{vendor:04x}:{device:04x}/{subsystem:04x}"))
}

fn listed_as(id: &str) -> Option<Arc<Part>> {
    Some(BY_PCI_ID.get(id)?.part())
}

/// A capture asks about every function on its buses, so the ids are gathered once, without parsing.
static BY_PCI_ID: LazyLock<FastMap<&str, &Entry>> = LazyLock::new(|| {
    let mut index = FastMap::default();
    for entry in ENTRIES.iter() {
        let Some((_, rest)) = entry.source.split_once("\npci_ids = [") else {
            continue;
        };
        let list = rest.split_once(']').map_or(rest, |(list, _)| list);
        for id in list.split('"').skip(1).step_by(2) {
            index.entry(id).or_insert(entry);
        }
    }
    index
});

pub fn most_nvlinks() -> u32 {
    released()
        .filter_map(|part| part.settings.count(Key::NvLinks))
        .max()
        .unwrap_or(0)
}

/// The chip of that NVLink generation.
pub fn nvswitch_for(link: LinkType) -> Option<Arc<Part>> {
    entries_that_mention(Kind::NvSwitch.name())
        .filter(|entry| entry.text("kind") == Some(Kind::NvSwitch.name()))
        .map(Entry::part)
        .find(|part| part.settings.link(Key::NvLink) == Some(link))
}

/// The vendor and device id that the part shows on the bus.
pub fn pci_id_of(part: &str) -> Option<(u16, u16)> {
    let entry = ENTRIES.iter().find(|entry| entry.id() == part)?;
    let mut ids = entry.list("pci_ids").next()?.split([':', '/']);
    let mut next_id = || u16::from_str_radix(ids.next()?, 16).ok();
    Some((next_id()?, next_id()?))
}

/// The part whose known name shares the most words with a product name, and has no others.
pub fn by_name(kind: Kind, product: &str) -> Option<Arc<Part>> {
    let words: Vec<&str> = product
        .split(|c: char| !c.is_ascii_alphanumeric())
        .collect();
    let (_, closest) = ENTRIES
        .iter()
        .filter(|entry| entry.may_be_a(kind))
        .filter_map(|entry| Some((entry.longest_name_within(kind, &words)?, entry.part())))
        .filter(|(_, part)| part.kind == kind)
        .max_by_key(|(shared_words, _)| *shared_words)?;
    Some(closest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_part_reads_and_names_its_source() {
        for part in all() {
            assert!(!part.source.is_empty(), "{}", part.id);
            assert!(
                Arc::ptr_eq(&find(&part.id.to_uppercase()).unwrap(), &part),
                "{} is listed twice",
                part.id
            );
            for key in &part.unverified {
                assert!(
                    Key::find(Table::Device(part.kind), key)
                        .is_some_and(|key| part.settings.has(key)),
                    "{}: {key}",
                    part.id
                );
            }
        }
    }

    #[test]
    fn the_index_has_each_pci_id_with_the_first_part_that_lists_it() {
        let mut parsed = FastMap::default();
        for entry in ENTRIES.iter() {
            for id in entry.list("pci_ids") {
                parsed.entry(id).or_insert(entry.id());
            }
        }
        let indexed = BY_PCI_ID.iter().map(|(&id, entry)| (id, entry.id()));
        assert_eq!(FastMap::from_iter(indexed), parsed);
    }

    #[test]
    fn product_names_find_the_closest_part() {
        let id = |name| by_name(Kind::Gpu, name).map(|part| part.id.clone());
        assert_eq!(id("NVIDIA H100 80GB HBM3").as_deref(), Some("h100-sxm"));
        assert_eq!(id("Tesla V100-SXM2-32GB").as_deref(), Some("v100-sxm-32gb"));
        assert_eq!(id("NVIDIA H200 NVL").as_deref(), Some("h200-nvl"));
        assert_eq!(id("GeForce RTX 3090 Ti"), None);
        assert_eq!(id("GeForce RTX 5070 Ti").as_deref(), Some("rtx-5070-ti"));
        assert_eq!(id("GeForce RTX 5070").as_deref(), Some("rtx-5070"));
    }
}

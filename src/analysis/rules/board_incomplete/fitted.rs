//! Tells which baseboard a node has, and how much of it.

use crate::analysis::rules::Hit;
use crate::catalog::boards::{self, Board};
use crate::catalog::parts;
use crate::model::{Device, Family, Header, Key, Kind, LinkLayer, NodeKind};

const NEXT: &str = "Look for the missing ones in `lspci` and `dmesg` on the host, and power-cycle \
    it; in a file, add them.";

/// What one node has of a baseboard, working or not.
pub struct Fitted<'a> {
    pub kind: &'a NodeKind,
    pub board: &'static Board,
    /// How many boards these need.
    pub boards: usize,
    pub gpus: Vec<&'a Device>,
    /// Only those that are the board's own part, and so stand for one chip each.
    pub switches: Vec<&'a Device>,
    /// How many a PCI listing shows, where their links are not known.
    pub listed_switches: usize,
}

impl<'a> Fitted<'a> {
    /// `None` unless the GPUs are those of a known board.
    pub fn of(kind: &'a NodeKind, header: &Header) -> Option<Self> {
        let board = recognised_board(kind, header)?;
        let mut gpus = all_of(kind, Kind::Gpu);
        // A card for a display is not on the board.
        gpus.retain(|gpu| gpu.part().is_none_or(boards::is_for_a_board));
        let mut switches = all_of(kind, Kind::NvSwitch);
        let own_part = board.switches.as_ref().map(|own| own.part.as_str());
        switches.retain(|switch| own_part.is_some() && switch.part() == own_part);
        let listed_switches = listed_switches(kind);
        let boards = boards_needed(board, gpus.len(), switches.len().max(listed_switches));
        (1..=board.most).contains(&boards).then_some(Self {
            kind,
            board,
            boards,
            gpus,
            switches,
            listed_switches,
        })
    }

    pub fn seen_switches(&self) -> usize {
        self.switches.len().max(self.listed_switches)
    }

    /// It is known to have neither switches nor any other links between its GPUs.
    pub fn has_no_fabric(&self) -> bool {
        self.seen_switches() == 0 && is_known_to_have_no_fabric(self.kind)
    }

    /// A listing of the whole PCIe bus has none of the switches that should be on it.
    pub fn is_listed_without_switches(&self, header: &Header) -> bool {
        let are_on_the_bus = self.board.switches.as_ref().is_some_and(|own| own.on_pcie);
        are_on_the_bus
            && self.seen_switches() == 0
            && self.gpus.iter().all(|gpu| header.lists_the_bus_of(gpu))
    }

    pub fn lacks_gpus(&self) -> bool {
        self.gpus.len() < self.boards * self.board.gpus
    }

    /// The GPUs that the driver does not list, unless the rest could be a job's share.
    pub(super) fn lost_by_the_driver(&self) -> Option<(Vec<&'a Device>, Hit)> {
        let (lost, listed): (Vec<&Device>, Vec<_>) =
            self.gpus.iter().partition(|it| it.is_unlisted());
        let due = self.boards * self.board.gpus;
        if lost.is_empty() || (1..=due / 2).contains(&listed.len()) {
            return None;
        }
        let problem = format!(
            "the driver has {}",
            self.share(listed.len(), self.board.gpus, "GPUs")
        );
        let next = "If this was captured in a job or a container, capture the host. Otherwise look for \
            Xid or RmInitAdapter errors in `dmesg`, and power-cycle the host.";
        Some((lost, Hit::nameless(problem, next)))
    }

    /// Whether these GPUs could be a guest's or a job's share, or a design of the user's own.
    pub fn may_be_a_share(&self, header: &Header) -> bool {
        let shows_the_whole = if header.is_captured {
            !header.is_partial && !header.is_virtual && !self.may_be_a_smaller_board()
        } else {
            !self.switches.is_empty()
        };
        !shows_the_whole && 2 * self.gpus.len() <= self.boards * self.board.gpus
    }

    /// The GPUs would fill another board, and most of this one's switches are not seen.
    fn may_be_a_smaller_board(&self) -> bool {
        let seen = self.seen_switches();
        let own = self.board.switches.as_ref();
        let part = self.gpus.iter().find_map(|gpu| gpu.part());
        let mut others = part.into_iter().flat_map(boards::with_gpu);
        own.is_some_and(|own| 2 * seen <= own.count)
            && others.any(|board| board.gpus == self.gpus.len())
    }

    pub(super) fn shortfall(&self, found: usize, on_a_board: usize, noun: &str) -> Hit {
        Hit::nameless(
            format!("found {}", self.share(found, on_a_board, noun)),
            NEXT,
        )
    }

    /// `only 7 of the 8 GPUs of the HGX H100 board`.
    fn share(&self, found: usize, on_a_board: usize, noun: &str) -> String {
        let (name, due) = (&self.board.name, on_a_board * self.boards);
        let whole = match self.boards {
            1 => format!("the {name}"),
            boards => format!("{boards} {name}s"),
        };
        let found = match found {
            0 => "none".to_owned(),
            found => format!("only {found}"),
        };
        format!("{found} of the {due} {noun} of {whole}")
    }
}

fn all_of(kind: &NodeKind, wanted: Kind) -> Vec<&Device> {
    let devices = kind.devices.iter().map(AsRef::as_ref);
    devices.filter(|device| device.kind() == wanted).collect()
}

fn listed_switches(kind: &NodeKind) -> usize {
    let devices = kind.devices.iter();
    let listed = devices.filter_map(|device| device.settings.count(Key::BoardSwitches));
    listed.max().unwrap_or(0) as usize
}

pub fn is_known_to_have_no_fabric(kind: &NodeKind) -> bool {
    let mut links = kind.links.iter();
    links.all(|(.., link)| link.layer != LinkLayer::Fabric)
        && !kind.devices.iter().any(|it| it.has_unknown_fabric())
}

/// By the model of the GPUs or, where a capture names none, by their links.
fn recognised_board(kind: &NodeKind, header: &Header) -> Option<&'static Board> {
    let parts = all_of(kind, Kind::Gpu).into_iter().map(Device::part);
    let (for_a_board, others): (Vec<_>, Vec<_>) =
        parts.partition(|part| part.is_none_or(boards::is_for_a_board));
    let has_switches = !all_of(kind, Kind::NvSwitch).is_empty();
    if let Some(part) = for_a_board.iter().flatten().next() {
        let shows_switches = has_switches || listed_switches(kind) > 0;
        return board_for(part, for_a_board.len(), shows_switches);
    }
    if header.is_captured && has_switches && others.is_empty() {
        return board_by_its_links(kind);
    }
    None
}

fn boards_needed(board: &Board, gpus: usize, switches: usize) -> usize {
    let for_gpus = gpus.div_ceil(board.gpus);
    match &board.switches {
        Some(own) => for_gpus.max(switches.div_ceil(own.count)),
        None => for_gpus,
    }
}

/// The smallest that has room for the GPUs.
fn board_for(part: &str, gpus: usize, shows_switches: bool) -> Option<&'static Board> {
    let with_room = || boards::with_gpu(part).filter(|board| gpus <= board.gpus * board.most);
    with_room()
        .find(|board| shows_switches && board.switches.is_some())
        .or_else(|| with_room().next())
}

/// For GPUs of no known model on a switch: the board whose switch has their NVLink generation.
fn board_by_its_links(kind: &NodeKind) -> Option<&'static Board> {
    let mut links = kind.links.iter().map(|(.., link)| link.slot);
    let standard = links.find(|link| link.family() == Family::NvLink)?.standard;
    boards::all().iter().find(|board| {
        let switch = board.switches.as_ref();
        let part = switch.and_then(|switch| parts::find(&switch.part));
        let link = part.and_then(|part| part.settings.link(Key::NvLink));
        link.is_some_and(|link| link.standard == standard)
    })
}

/// GPUs with fewer links, such as the A800, may not need every switch, which then does not show.
pub fn has_idle_nvlinks(kind: &NodeKind, gpus: &[&Device]) -> bool {
    let mut wired = 0;
    for (a, b, link) in &kind.links {
        let is_gpu = |&end: &u32| kind.devices[end as usize].kind() == Kind::Gpu;
        if link.family() == Family::NvLink && (is_gpu(a) || is_gpu(b)) {
            wired += u64::from(link.count);
        }
    }
    let due: Option<u64> = gpus.iter().map(|gpu| nvlinks_of(gpu)).sum();
    due.is_none_or(|due| wired < due)
}

pub fn nvlinks_of(gpu: &Device) -> Option<u64> {
    gpu.gpu()?.nvlinks.map(u64::from)
}

//! The lines of `NCCL_DEBUG=INFO`, which are `host:pid:tid [gpu] NCCL INFO message`, and NCCL's
//! warnings.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::input::log::job::{HostLines, Job, RdmaPorts};
use crate::input::log::readers::Request;
use crate::input::log::settings::Settings;
use crate::input::log::text::{printable, word_after};
use crate::model::{Place, Protocol};

pub const WARNING_MARK: &str = "NCCL WARN ";
/// Later ones mostly follow from the first.
const MOST_WARNINGS: usize = 4;
pub const MARK: &str = "NCCL INFO ";
/// A job with more pairs repeats the same few routes.
const MOST_STAGED_PAIRS: usize = 256;

/// `text` is the part of the file that belongs to one job, and `settings` what its command set.
pub fn read(request: Request, text: &str, settings: Settings) -> Job {
    let mut job = Job {
        settings,
        ..Job::default()
    };
    let mut starting_hosts = BTreeSet::new();
    for line in text.lines() {
        // Processes write into each other's lines.
        for (position, (before, text)) in line.split(MARK).tuple_windows().enumerate() {
            let (host, text) = (host_at_end(before), text.trim());
            let message = Message {
                text,
                place: request.place(text),
            };
            message.add_to(&mut job, host);
            job.provider = job.provider.or_else(|| provider_in(text));
            // Further on in a line, other text may be glued to the name.
            let joins_a_network = text.starts_with("Using network ") || text.contains("via NET/");
            if position == 0 && joins_a_network && !host.is_empty() {
                starting_hosts.insert(host);
            }
        }
    }
    job.launch.least_nodes = starting_hosts.len();
    job
}

/// `NET/OFI Selected Provider is efa`, where later versions write `provider`.
fn provider_in(text: &str) -> Option<Protocol> {
    let (_, name) = text
        .strip_prefix("NET/OFI Selected ")?
        .split_once("rovider is ")?;
    [("efa", Protocol::Efa), ("cxi", Protocol::Slingshot)]
        .into_iter()
        .find_map(|(provider, protocol)| name.starts_with(provider).then_some(protocol))
}

/// The first of each kind. Those of a kind differ only in their numbers.
pub fn warnings(request: Request) -> Vec<Place> {
    let lines = request.source.text.lines().filter_map(|line| {
        let (_, message) = line.split_once(WARNING_MARK)?;
        Some((line, message))
    });
    lines
        .unique_by(|(_, message)| message.replace(|c: char| c.is_ascii_hexdigit(), ""))
        .take(MOST_WARNINGS)
        .map(|(line, _)| request.place(line))
        .collect()
}

/// Empty where the line does not say.
fn host_at_end(before_mark: &str) -> &str {
    let process = before_mark
        .rsplit_once(" [")
        .map_or("", |(process, _)| process);
    let word = process.rsplit([' ', ']']).next().unwrap_or_default();
    word.rsplit(':').nth(2).unwrap_or_default()
}

struct Message<'a> {
    text: &'a str,
    place: Place,
}

impl Message<'_> {
    fn add_to(&self, job: &mut Job, host: &str) {
        let host = job.hosts.entry(printable(host)).or_default();
        self.read_network(host);
        let Some(channel) = Channel::parse(self.text) else {
            self.read_setting(job);
            self.read_size(job);
            self.read_nvls(job);
            return;
        };
        host.ranks_seen.insert(channel.own_rank());
        if let Some(route) = channel.transport.strip_prefix("NET/") {
            self.read_network_channel(host, &channel, route);
        } else if channel.transport.starts_with("P2P") {
            job.has_peer_channels = true;
        } else if channel.is_staged() && job.staged_channels.len() < MOST_STAGED_PAIRS {
            job.staged_channels
                .entry((channel.from, channel.to))
                .or_insert_with(|| self.place.clone());
        }
    }

    /// Keeps the first line of its kind.
    fn quote_in(&self, first: &mut Option<Place>) {
        first.get_or_insert_with(|| self.place.clone());
    }

    /// `NCCL_ALGO set by environment to Ring`, `NCCL_IB_HCA set to mlx5_0`
    fn read_setting(&self, job: &mut Job) {
        if let Some((name, rest)) = self.text.split_once(" set ")
            && let Some(value) = word_after(rest, "to")
        {
            job.settings
                .set(name, value.trim_end_matches('.'), self.place.clone());
        }
    }

    /// `comm 0x1 rank 0 nRanks 16 nNodes 2 …`. Of a job's communicators, the largest counts.
    fn read_size(&self, job: &mut Job) {
        if !self.text.contains("comm ") {
            return;
        }
        let count = |label| {
            let count: usize = word_after(self.text, label)?.parse().ok()?;
            (count > 0).then_some(count)
        };
        let (ranks, nodes) = (count("nRanks"), count("nNodes"));
        if (ranks, nodes) > (job.launch.ranks, job.launch.nodes) {
            job.launch.ranks = ranks;
            job.launch.nodes = nodes;
        }
    }

    fn read_nvls(&self, job: &mut Job) {
        if self
            .text
            .starts_with("NVLS multicast support is not available")
        {
            self.quote_in(&mut job.without_nvls);
        } else if let Some((before, _)) = self.text.split_once(" nvls channels") {
            if before.ends_with(" 0") {
                self.quote_in(&mut job.without_nvls);
            } else {
                job.has_nvls_channels = true;
            }
        }
    }

    fn read_network(&self, host: &mut HostLines) {
        let text = self.text;
        if text.starts_with("Using network Socket") {
            self.quote_in(&mut host.chose_sockets);
        } else if text.starts_with("Using network ") {
            host.has_another_network = true;
        } else if text.starts_with("NET/IB : No device found") {
            self.quote_in(&mut host.found_no_rdma_device);
        } else if let Some(list) = text.strip_prefix("NET/IB : Using ") {
            self.read_ports(host, list);
        } else if text.contains("Made virtual device") || text.contains("Made vNic") {
            host.has_merged_devices |= text.contains('+');
        } else if text.starts_with("NET/Socket") {
            // Sockets say that they have no GPUDirect, too.
        } else if text.contains("GPU Direct RDMA Disabled for HCA") {
            self.quote_in(&mut host.port_without_gpudirect);
        } else if text.contains("GPU Direct RDMA") && text.to_lowercase().contains("enabled for") {
            host.has_a_port_with_gpudirect = true;
        }
    }

    /// `[0]mlx5_0:1/IB [1]={mlx5_1:1/IB, mlx5_2:1/IB} [RO]; OOB eth0`
    fn read_ports(&self, host: &mut HostLines, list: &str) {
        // Without its end, the list may have been cut short.
        let Some((list, _)) = list.split_once(';') else {
            return;
        };
        let count = list.matches(':').count() + list.matches('+').count();
        host.has_merged_devices |= list.contains(['+', '{']);
        // Each process may be given a port of its own, so different lists tell no total.
        match &host.ports {
            None => {
                host.ports = Some(RdmaPorts {
                    list: list.to_owned(),
                    count,
                    line: self.place.clone(),
                })
            }
            Some(first) => host.has_unlike_lists |= first.list != list,
        }
    }

    /// `route` is `IB/3/GDRDMA`, or `IB/3(1)` by way of rank 1.
    fn read_network_channel(&self, host: &mut HostLines, channel: &Channel, route: &str) {
        if route.starts_with("Socket") {
            self.quote_in(&mut host.socket_channel);
            return;
        }
        let Some(device) = route.split('/').nth(1).and_then(leading_number) else {
            return;
        };
        host.has_another_network = true;
        host.devices_in_use.insert(device);
        self.quote_in(&mut host.network_channel);
        let gpudirect = host.gpudirect.entry(channel.own_rank()).or_default();
        if route.contains("/GDRDMA") {
            gpudirect.is_shown = true;
        } else if channel.is_receive {
            self.quote_in(&mut gpudirect.receives_without);
        } else {
            self.quote_in(&mut gpudirect.sends_without);
        }
    }
}

struct Channel<'a> {
    from: usize,
    to: usize,
    is_receive: bool,
    transport: &'a str,
}

impl<'a> Channel<'a> {
    /// `Channel 00/0 : 0[0] -> 8[0] [send] via NET/IB/0`. Old versions say `Ring 00`.
    fn parse(text: &'a str) -> Option<Self> {
        if !text.starts_with("Channel ") && !text.starts_with("Ring ") {
            return None;
        }
        let (ends, transport) = text.split_once(" via ")?;
        let (from, to) = ends.split_once(" : ")?.1.split_once(" -> ")?;
        Some(Self {
            from: leading_number(from)?,
            to: leading_number(to)?,
            is_receive: ends.contains("[receive]"),
            transport,
        })
    }

    /// That of the process which printed the line.
    fn own_rank(&self) -> usize {
        if self.is_receive { self.to } else { self.from }
    }

    fn is_staged(&self) -> bool {
        self.transport.starts_with("SHM") || self.transport.starts_with("direct shared memory")
    }
}

fn leading_number(text: &str) -> Option<usize> {
    text.trim_start()
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

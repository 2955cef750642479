//! What a set of resources is made of, as a buyer would count it: 12 × NVLink 3.

use super::resource::Resource;
use crate::model::{Family, Graph, LinkGrade, MemoryType};
use crate::units::Bandwidth;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Component {
    Link(LinkGrade),
    Memory(MemoryType),
    /// A drive, or a memory of no stated type, by its rate.
    Store(Option<Bandwidth>),
    /// A NIC's cap on all its ports.
    Card(Option<Bandwidth>),
}

/// Each kind of component with how many there are of it.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Components(pub Vec<(Component, u32)>);

impl Components {
    /// Of several links side by side, or else of the first resource.
    pub fn of(graph: &Graph, side_by_side: &[Resource]) -> Self {
        let first = side_by_side[0];
        let copies = f64::from(graph.copies(first.head(graph)));
        let rate_of_one = first.capacity(graph).map(|capacity| capacity / copies);
        let component = match first {
            Resource::Link { .. } => return Self::of_links(graph, side_by_side),
            Resource::Memory(device) => graph
                .device(device)
                .memory()
                .and_then(|memory| memory.kind)
                .map_or(Component::Store(rate_of_one), Component::Memory),
            Resource::Card { .. } => Component::Card(rate_of_one),
            Resource::Drive(_) => Component::Store(rate_of_one),
        };
        Self(vec![(component, 1)])
    }

    fn of_links(graph: &Graph, resources: &[Resource]) -> Self {
        let mut all = Self::default();
        for id in resources.iter().filter_map(|resource| resource.link()) {
            let link = graph.link(id);
            let count = link.working() * graph.link_copies(id);
            all.add(Component::Link(link.grade()), count);
        }
        all
    }

    pub fn add(&mut self, component: Component, count: u32) {
        match self.0.iter_mut().find(|(known, _)| *known == component) {
            Some((_, total)) => *total += count,
            None => self.0.push((component, count)),
        }
    }

    /// Whether it is more than one of something.
    pub fn is_plural(&self) -> bool {
        self.0.iter().any(|(_, count)| *count != 1)
    }

    pub fn has_links_of(&self, family: Family) -> bool {
        self.0.iter().any(|(component, _)| {
            matches!(component, Component::Link(LinkGrade::Standard { link, .. }) if link.family() == family)
        })
    }
}

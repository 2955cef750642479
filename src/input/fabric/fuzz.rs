//! Damaged dumps and plans are refused or read, but never panic, and what is read holds together.

use proptest::prelude::*;

use crate::input::capture::fuzz::{config, damage, damaged};
use crate::input::source::from_text;
use crate::model::fabric::Owner;
use crate::model::fabric_shape::Shape;

const PLAN: &str = include_str!("../../../tests/fabrics/cables.csv");
const SAMPLES: [&str; 9] = [
    include_str!("../../../tests/fabrics/ibnetdiscover.txt"),
    include_str!("../../../tests/fabrics/ibnetdiscover-p.txt"),
    include_str!("../../../tests/fabrics/iblinkinfo.txt"),
    include_str!("../../../tests/fabrics/iblinkinfo-l.txt"),
    include_str!("../../../tests/fabrics/lldp.txt"),
    include_str!("../../../tests/fabrics/lldp-keyvalue.txt"),
    include_str!("../../../tests/fabrics/tree.conf"),
    include_str!("../../../tests/fabrics/blocks.conf"),
    PLAN,
];

proptest! {
    #![proptest_config(config())]

    #[test]
    #[ignore = "slow: .ci/run runs it"]
    fn a_damaged_dump_gives_a_sound_fabric_or_an_error(damage in damage()) {
        for sample in SAMPLES {
            let Ok(fabric) = super::read(&from_text("sample", &damaged(sample, &damage))) else {
                continue;
            };
            for end in fabric.cables.iter().flat_map(|cable| &cable.ends) {
                let is_known = match end.owner {
                    Owner::Adapter(adapter) => adapter < fabric.adapters.len(),
                    Owner::Switch(switch) => switch < fabric.switches.len(),
                };
                prop_assert!(is_known);
            }
            let worst = Shape::of(&fabric).worst_leaf(&fabric);
            prop_assert!(worst.is_none_or(|(_, ratio)| ratio.is_finite() && ratio >= 0.0));
        }
    }

    #[test]
    fn a_damaged_plan_gives_whole_cables_or_an_error(damage in damage()) {
        if let Ok(plan) = super::read_plan(&from_text("sample", &damaged(PLAN, &damage))) {
            for end in plan.cables.iter().flat_map(|cable| &cable.ends) {
                prop_assert!(!end.device.is_empty() && !end.port.is_empty());
            }
        }
    }
}

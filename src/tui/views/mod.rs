//! The views, a file each.
//!
//! To add one, implement [`View`] in a new file and name it in [`groups`]. Its tab, its entries in the palette and the
//! help, its footer and its mouse clicks all follow from that. For a `[[caption]]` to name it, the job file format must
//! also allow its title as a `view`, since a job is checked without the workbench.

mod ages;
mod checkpoints;
mod cluster;
mod compare;
mod expiry;
mod findings;
mod history;
mod key_filter;
mod key_history;
mod keys;
mod panels;
mod plan;
mod reads;
mod results;
mod states;
mod storage;
mod tune;
mod view;

pub(super) use view::{Groups, Hints, Response, View, bindings_of};

/// Every view, in a group for each digit.
///
/// The digit opens the first view of its group that suits the frame. The others are beside it in the tab bar, and are
/// reached with `v`, the mouse or the palette. So put a new view last in the group that it is closest to.
pub(super) fn groups() -> Groups {
    [
        vec![
            new::<plan::Plan>(),
            new::<reads::Reads>(),
            new::<states::States>(),
            new::<ages::Ages>(),
            new::<cluster::Cluster>(),
        ],
        vec![new::<expiry::Expiry>()],
        vec![new::<storage::Storage>()],
        vec![new::<checkpoints::Checkpoints>()],
        vec![new::<results::Results>()],
        vec![new::<keys::Keys>()],
        vec![new::<tune::Tune>()],
        vec![new::<findings::Findings>()],
        vec![new::<history::History>()],
        vec![new::<compare::Compare>()],
    ]
}

fn new<V: View + Default + 'static>() -> Box<dyn View> {
    Box::<V>::default()
}

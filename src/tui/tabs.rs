//! The views as tabs: which are offered, under which digits, and which is shown.

use super::{
    context::Context,
    input::{Binding, Intent},
    views::{Groups, Hints, View},
};
use crate::{model::Frame, units::same_name};

/// A view that is offered for the current frame.
pub(super) struct Tab {
    /// For [`Intent::ShowView`].
    pub index: usize,
    /// Only the first view of a group has a digit.
    pub digit: Option<char>,
    pub title: &'static str,
    pub badge: Option<usize>,
    pub is_current: bool,
    pub is_in_current_group: bool,
}

struct Member {
    group: usize,
    view: Box<dyn View>,
}

/// Owns every view. Each keeps its state while another is shown.
pub(super) struct Tabs {
    members: Vec<Member>,
    current: usize,
    /// Until a view is chosen, the first that suits is shown, which is known only once the input is loaded.
    is_chosen: bool,
    /// A view that the current one has opened in its place, until Esc.
    detail: Option<Box<dyn View>>,
}

impl Tabs {
    pub fn new(groups: Groups) -> Self {
        let members = groups
            .into_iter()
            .enumerate()
            .flat_map(|(group, views)| views.into_iter().map(move |view| Member { group, view }));
        Self { members: members.collect(), current: 0, is_chosen: false, detail: None }
    }

    /// The views that suit this frame, in order. A group with none takes no digit.
    pub fn list(&self, frame: &Frame) -> Vec<Tab> {
        let mut digits = "1234567890".chars();
        let mut last_group = None;
        let offered = self.members.iter().enumerate().filter(|(_, member)| member.view.suits(frame));
        let tabs = offered.map(|(index, Member { group, view })| Tab {
            index,
            digit: if last_group.replace(*group) == Some(*group) { None } else { digits.next() },
            title: view.title(),
            badge: view.badge(frame),
            is_current: index == self.current,
            is_in_current_group: *group == self.members[self.current].group,
        });
        tabs.collect()
    }

    pub fn shown(&self) -> &dyn View {
        self.detail.as_deref().unwrap_or(&*self.members[self.current].view)
    }

    pub fn shown_mut(&mut self) -> &mut dyn View {
        match &mut self.detail {
            Some(detail) => &mut **detail,
            None => &mut *self.members[self.current].view,
        }
    }

    pub fn show(&mut self, index: usize) {
        self.show_with_measure(index, 0);
    }

    fn show_with_measure(&mut self, index: usize, measure: usize) {
        (self.current, self.is_chosen) = (index, true);
        self.detail = None;
        self.members[index].view.on_show(measure);
    }

    /// Shows the view that a caption names, or stays on the current one.
    pub fn show_named(&mut self, name: Option<&str>, measure: usize, frame: &Frame) {
        let named = self.list(frame).into_iter().find(|tab| name.is_some_and(|name| same_name(name, tab.title)));
        self.show_with_measure(named.map_or(self.current, |tab| tab.index), measure);
    }

    /// Moves this many tabs to the right, wrapping around at the ends.
    pub fn show_neighbour(&mut self, steps: isize, frame: &Frame) {
        let tabs = self.list(frame);
        let current = tabs.iter().position(|tab| tab.is_current).unwrap_or(0);
        self.show(tabs[(current as isize + steps).rem_euclid(tabs.len() as isize) as usize].index);
    }

    /// Shows the first tab, if the current view does not suit this frame.
    pub fn on_frame(&mut self, frame: &Frame) {
        let first = self.members.iter().position(|member| member.view.suits(frame)).unwrap_or(0);
        if !self.members[self.current].view.suits(frame) || (!self.is_chosen && self.current != first) {
            self.show(first);
            self.is_chosen = false;
        }
    }

    pub fn open_detail(&mut self, view: Box<dyn View>) {
        self.detail = Some(view);
    }

    /// Returns false if none was open.
    pub fn close_detail(&mut self) -> bool {
        self.detail.take().is_some()
    }

    /// The offered views that declare this command.
    fn owners(&self, intent: Intent, frame: &Frame) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |index| {
            let view = &self.members[*index].view;
            view.suits(frame) && view.bindings().iter().any(|binding| binding.intent == intent)
        })
    }

    /// Shows a view that declares this command, unless the current one does.
    pub fn show_owner(&mut self, intent: Intent, frame: &Frame) {
        let owners: Vec<usize> = self.owners(intent, frame).collect();
        if owners.contains(&self.current) {
            self.detail = None;
        } else if let Some(first) = owners.last() {
            self.show(*first);
        }
    }

    /// The commands that apply to the current frame.
    pub fn commands(&self, cx: &Context) -> Vec<Binding> {
        let has_owner =
            |intent| !matches!(intent, Intent::OfView(_)) || self.owners(intent, &cx.frame).next().is_some();
        let all = cx.keys.bindings().iter().copied();
        all.filter(|binding| binding.applies_to(&cx.frame.subject) && has_owner(binding.intent)).collect()
    }

    /// What the views want in the footer.
    pub fn hints(&self, cx: &Context) -> Hints {
        let own = self.members[self.current].view.hints(cx);
        let has_siblings = self.list(&cx.frame).iter().any(|tab| tab.is_in_current_group && !tab.is_current);
        let hints = match &self.detail {
            Some(detail) => own.for_workbench_only().chain(detail.hints(cx)).with(Intent::Back, "back"),
            None => own,
        };
        hints.with_if(has_siblings, Intent::NextView, "next view")
    }
}

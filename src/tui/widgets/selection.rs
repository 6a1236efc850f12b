//! Small pieces of a view's state: its selected row, and which of its measures it shows.

/// The selected row of a list whose length changes from frame to frame.
#[derive(Clone, Copy, Default)]
pub(in crate::tui) struct Selection(usize);

impl Selection {
    pub fn at(row: usize) -> Self {
        Self(row)
    }

    /// `None` if the list is empty.
    pub fn row(self, len: usize) -> Option<usize> {
        Some(self.0.min(len.checked_sub(1)?))
    }

    pub fn of<T>(self, list: &[T]) -> Option<&T> {
        list.get(self.row(list.len())?)
    }

    pub fn move_by(&mut self, rows: isize, len: usize) {
        self.0 = self.row(len).unwrap_or(0).saturating_add_signed(rows);
    }
}

/// A position in a list of choices that one key cycles through.
#[derive(Clone, Copy, Default)]
pub(in crate::tui) struct Cycle(pub usize);

impl Cycle {
    pub fn advance(&mut self) {
        self.0 += 1;
    }

    pub fn of<T: Copy>(self, choices: &[T]) -> T {
        choices[self.0 % choices.len()]
    }
}

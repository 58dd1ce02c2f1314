//! The body of a card, kept within what a relay can carry.

use miniserde::{Deserialize, Serialize};

use crate::text::{self, Strictness};

/// What a block takes up in JSON besides its label and text.
const BLOCK_OVERHEAD: usize = 64;

#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Debug)]
pub enum Style {
    #[serde(rename = "text")]
    Text,
    #[serde(rename = "markdown")]
    Markdown,
    #[serde(rename = "code")]
    Code,
    #[serde(rename = "diff")]
    Diff,
}

#[derive(Serialize, Deserialize, Clone)]
pub struct Block {
    pub style: Style,
    pub label: String,
    pub text: String,
    /// How many characters were left out at the end.
    pub cut: usize,
}

pub struct Blocks {
    list: Vec<Block>,
    /// JSON bytes that are left.
    room: usize,
    /// Whether all that was added with [`Blocks::add_whole`] did fit.
    pub is_whole: bool,
}

impl Blocks {
    /// Room for 64 KB even if JSON escapes every character. The rest of a 144 KB payload is for the other fields.
    pub fn new() -> Self {
        Self { list: Vec::new(), room: 136_000, is_whole: true }
    }

    pub fn within_one_message() -> Self {
        Self { room: 2_100, ..Self::new() }
    }

    /// The bytes of text that this many more blocks can hold between them, if they have no labels.
    pub fn room_for(&self, count: usize) -> usize {
        self.room.saturating_sub(count * BLOCK_OVERHEAD)
    }

    /// Adds text that may be cut. Empty text adds nothing.
    pub fn add(&mut self, style: Style, label: &str, source: &str) {
        self.add_up_to(style, label, source, usize::MAX);
    }

    /// Adds what a person must see all of before approving it.
    pub fn add_whole(&mut self, style: Style, label: &str, source: &str) {
        self.is_whole &= self.add_up_to(style, label, source, usize::MAX) == 0;
    }

    pub fn add_again(&mut self, block: &Block) {
        self.add(block.style, &block.label, &block.text);
        if let Some(added) = self.list.last_mut() {
            added.cut += block.cut;
        }
    }

    /// Returns how many characters were cut.
    pub fn add_up_to(&mut self, style: Style, label: &str, source: &str, limit: usize) -> usize {
        if source.is_empty() {
            return 0;
        }
        let label = text::line(label, 80);
        self.room = self.room.saturating_sub(BLOCK_OVERHEAD + label.len());
        let strictness = if matches!(style, Style::Code | Style::Diff) { Strictness::Exact } else { Strictness::Prose };
        let fitted = text::fit(source, strictness, self.room.min(limit));
        self.room -= fitted.bytes;
        self.list.push(Block { style, label, text: fitted.text, cut: fitted.cut });
        fitted.cut
    }

    pub fn finish(self) -> Vec<Block> {
        self.list
    }
}

impl Default for Blocks {
    fn default() -> Self {
        Self::new()
    }
}

//! The layout that all formats for people share. Its strings are plain text.

use std::iter::once;

use maud::Markup;

/// The columns of a terminal that a report fills.
pub const WIDTH: usize = 100;
/// A space at which no line is wrapped.
pub const NO_BREAK: char = '\u{a0}';

#[derive(Debug, Clone, Default)]
pub struct Document {
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone)]
pub enum Block {
    Title(String),
    Heading(String),
    /// The answer.
    Lead(String),
    Text(String),
    /// Small print.
    Aside(String),
    Table(Table),
    /// Lines to copy, which are never wrapped.
    Code(String),
    Items(Vec<Item>),
    /// A picture or a plot, which only a page shows.
    Illustration(Illustration),
}

#[derive(Debug, Clone)]
pub struct Illustration {
    pub markup: Markup,
    /// The CSS and the JavaScript that it needs. A page holds each text once.
    pub styles: &'static [&'static str],
    pub scripts: &'static [&'static str],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Bad,
    Doubtful,
    Good,
    Neutral,
}

#[derive(Debug, Clone)]
pub struct Item {
    pub label: String,
    pub tone: Tone,
    pub text: String,
    /// A line to copy.
    pub code: Option<String>,
}

impl Item {
    pub fn new(label: impl Into<String>, tone: Tone, text: impl Into<String>) -> Self {
        Self {
            label: label.into(),
            tone,
            text: text.into(),
            code: None,
        }
    }
}

#[derive(Debug, Clone, Default)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

#[derive(Debug, Clone)]
pub struct Cell {
    pub text: String,
    /// Of a verdict that should catch the eye.
    pub tone: Option<Tone>,
}

impl Cell {
    pub fn toned(text: impl Into<String>, tone: Tone) -> Self {
        Self {
            text: text.into(),
            tone: Some(tone),
        }
    }
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            tone: None,
        }
    }
}

#[derive(Debug, Clone)]
pub struct Column {
    pub title: String,
    pub is_numeric: bool,
}

impl Column {
    pub fn text(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            is_numeric: false,
        }
    }

    /// It is set flush right.
    pub fn numeric(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            is_numeric: true,
        }
    }
}

impl Table {
    /// With columns of text only.
    pub fn new<S: AsRef<str>>(titles: impl IntoIterator<Item = S>) -> Self {
        Self::of(titles.into_iter().map(|title| Column::text(title.as_ref())))
    }

    pub fn of(columns: impl IntoIterator<Item = Column>) -> Self {
        Self {
            columns: columns.into_iter().collect(),
            rows: Vec::new(),
        }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl Into<Cell>>) {
        self.rows.push(cells.into_iter().map(Into::into).collect());
    }

    pub fn row_with_verdict(&mut self, verdict: Cell, rest: impl IntoIterator<Item = String>) {
        self.row(once(verdict).chain(rest.into_iter().map(Cell::from)));
    }

    /// Adds a column on the right, with a cell for each row that there is.
    pub fn column(&mut self, column: Column, cells: impl IntoIterator<Item = String>) {
        self.columns.push(column);
        for (row, cell) in self.rows.iter_mut().zip(cells) {
            row.push(cell.into());
        }
    }

    pub fn without_empty_columns(self) -> Self {
        let has_text = |&column: &usize| self.rows.iter().any(|row| !row[column].text.is_empty());
        let columns: Vec<usize> = (0..self.columns.len()).filter(has_text).collect();
        self.with_columns(&columns)
    }

    /// A copy with only these columns.
    pub fn with_columns(&self, columns: &[usize]) -> Self {
        Self {
            columns: picked(&self.columns, columns),
            rows: self.rows.iter().map(|row| picked(row, columns)).collect(),
        }
    }
}

fn picked<T: Clone>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions
        .iter()
        .map(|&position| items[position].clone())
        .collect()
}

/// Each method leaves out a block that would be empty.
impl Document {
    fn prose(&mut self, block: fn(String) -> Block, text: String) {
        if !text.is_empty() {
            self.blocks.push(block(text));
        }
    }

    pub fn title(&mut self, text: impl Into<String>) {
        self.prose(Block::Title, text.into());
    }

    pub fn heading(&mut self, text: impl Into<String>) {
        self.prose(Block::Heading, text.into());
    }

    pub fn lead(&mut self, text: impl Into<String>) {
        self.prose(Block::Lead, text.into());
    }

    pub fn text(&mut self, text: impl Into<String>) {
        self.prose(Block::Text, text.into());
    }

    pub fn aside(&mut self, text: impl Into<String>) {
        self.prose(Block::Aside, text.into());
    }

    pub fn code(&mut self, text: impl Into<String>) {
        self.prose(Block::Code, text.into());
    }

    pub fn table(&mut self, table: Table) {
        if !table.rows.is_empty() {
            self.blocks.push(Block::Table(table));
        }
    }

    pub fn items(&mut self, items: impl IntoIterator<Item = Item>) {
        let items: Vec<Item> = items.into_iter().collect();
        if !items.is_empty() {
            self.blocks.push(Block::Items(items));
        }
    }

    pub fn illustration(&mut self, illustration: Illustration) {
        self.blocks.push(Block::Illustration(illustration));
    }

    /// Puts it right under the title, for what must be seen first.
    pub fn illustrate_title(&mut self, illustration: Illustration) {
        let position = usize::from(matches!(self.blocks.first(), Some(Block::Title(_))));
        self.blocks
            .insert(position, Block::Illustration(illustration));
    }

    /// Puts it after the title and the sentences that open the document.
    pub fn illustrate_answer(&mut self, illustration: Illustration) {
        let opens =
            |block: &&Block| matches!(block, Block::Title(_) | Block::Lead(_) | Block::Text(_));
        let position = self.blocks.iter().take_while(opens).count();
        self.blocks
            .insert(position, Block::Illustration(illustration));
    }

    /// The blocks for the formats that show no illustrations.
    pub fn written_blocks(&self) -> impl Iterator<Item = &Block> {
        let is_written = |block: &&Block| !matches!(block, Block::Illustration(_));
        self.blocks.iter().filter(is_written)
    }
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    match chars.next() {
        Some(first) => first.to_uppercase().chain(chars).collect(),
        None => String::new(),
    }
}

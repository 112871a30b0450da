//! Aligned columns for people to read.

/// Rows that print indented, with each column as wide as its widest cell.
pub(crate) struct Table {
    /// Which columns hold numbers, and so are aligned to the right.
    numeric: Vec<bool>,
    rows: Vec<Vec<String>>,
}

impl Table {
    pub fn new(numeric: impl IntoIterator<Item = bool>) -> Self {
        Self { numeric: numeric.into_iter().collect(), rows: Vec::new() }
    }

    pub fn row<const N: usize>(&mut self, cells: [&dyn ToString; N]) {
        self.push(cells.map(ToString::to_string));
    }

    pub fn push(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    /// Appends a blank line, `title` and the rows; nothing if there are no rows.
    pub fn write(&self, title: &str, out: &mut String) {
        /// One long cell does not push all the others aside.
        const WIDEST: usize = 48;
        if self.rows.is_empty() {
            return;
        }
        *out += &format!("\n{title}\n");
        let width = |column| {
            let each = self.rows.iter().filter_map(|row| row.get(column));
            each.map(|cell: &String| cell.chars().count()).filter(|width| *width <= WIDEST).max()
        };
        let widths: Vec<_> = (0..self.numeric.len()).map(|it| width(it).unwrap_or(0)).collect();
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, &width), &is_numeric) in row.iter().zip(&widths).zip(&self.numeric) {
                let cell = cell.replace('\n', "\\n");
                line += &if is_numeric {
                    format!("  {cell:>width$}")
                } else {
                    format!("  {cell:width$}")
                };
            }
            *out += line.trim_end();
            out.push('\n');
        }
    }
}

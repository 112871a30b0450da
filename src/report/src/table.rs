//! Aligned columns for people to read.

/// Rows that print indented, with each column as wide as its widest cell.
pub(crate) struct Table<const N: usize> {
    /// Which columns hold numbers, and so are aligned to the right.
    numeric: [bool; N],
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub fn new(numeric: [bool; N]) -> Self {
        Self { numeric, rows: Vec::new() }
    }

    pub fn row(&mut self, cells: [&dyn ToString; N]) {
        self.rows.push(cells.map(ToString::to_string));
    }

    /// Appends a blank line, `title` and the rows; nothing if there are no rows.
    pub fn write(&self, title: &str, out: &mut String) {
        /// One long cell does not push all the others aside.
        const WIDEST: usize = 48;
        if self.rows.is_empty() {
            return;
        }
        *out += &format!("\n{title}\n");
        let widths: [usize; N] = std::array::from_fn(|column| {
            let each = self.rows.iter().map(|row| row[column].chars().count());
            each.filter(|width| *width <= WIDEST).max().unwrap_or(0)
        });
        for row in &self.rows {
            let mut line = String::new();
            for ((cell, width), is_numeric) in row.iter().zip(widths).zip(self.numeric) {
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

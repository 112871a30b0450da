//! Names for the values of fields, which libtraceevent's grammar does not have.

/// A test of a field against text, such as `prev_state == "D"`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NameTest<'a> {
    /// The event's position in the list that was given.
    pub event: usize,
    /// The field's position among the event's fields.
    pub field: usize,
    /// What is asked.
    pub operator: NameOperator,
    /// The right side, without its quotes.
    pub text: &'a [u8],
    /// The quote around the right side; none for a bare word.
    pub quote: Option<u8>,
    /// The byte of the filter string at which the right side starts.
    pub position: usize,
}

/// What a [`NameTest`] asks. The rule itself negates the answer for `!=` and `!~`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameOperator {
    /// `==` or `!=`
    Is,
    /// `&`
    Has,
    /// `=~`, `!~` or `~`
    Matches,
}

/// Sees each test of a field against text. It takes one over by giving it a number, with which
/// [`Names::test_named`](super::Names::test_named) is then called.
pub type Vocabulary<'a> = &'a mut dyn FnMut(NameTest<'_>) -> Option<usize>;

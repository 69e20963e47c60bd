//! What every part of the study works from.

use wherenext::io::Console;
use wherenext_examples::Atlas;

use crate::country::Country;
use crate::options::Options;

/// The input, read and checked, and the console that keeps the account.
pub struct Study<'a> {
    pub options: &'a Options,
    pub console: &'a Console,
    pub country: Country,
    pub atlas: Atlas,
}

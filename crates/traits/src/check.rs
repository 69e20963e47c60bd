//! Checks on arguments, and the error that every crate reports them with.
//!
//! | To check | Use |
//! |---|---|
//! | the range of numbers | [`FINITE`], [`POSITIVE`] or another [`Requirement`] |
//! | the length of a list | [`length`], [`not_empty`] |
//! | whole numbers | [`count`], [`indices`], [`distinct`] |
//! | the size of a request | [`memory`], [`memory_growth`] |

use std::collections::HashSet;
use std::ops::RangeInclusive;

pub use crate::invalid_input::{InvalidInput, MemoryLimit};
pub use crate::memory::{memory, memory_growth};
pub use crate::requirement::{
    AMOUNT, BOUNDED, FINITE, FRACTION, MODERATE, NON_NEGATIVE, POSITIVE, PROBABILITY, Requirement,
    SCALE,
};

/// Requires a list to have `expected` entries.
pub fn length(argument: &'static str, found: usize, expected: usize) -> Result<(), InvalidInput> {
    if found == expected {
        Ok(())
    } else {
        Err(InvalidInput::Length {
            argument,
            found,
            expected,
        })
    }
}

/// Requires a list to have an entry.
pub fn not_empty<T>(argument: &'static str, values: &[T]) -> Result<(), InvalidInput> {
    if values.is_empty() {
        Err(InvalidInput::Empty { argument })
    } else {
        Ok(())
    }
}

/// Requires a count to lie in `allowed`, and returns it.
pub fn count(
    argument: &'static str,
    value: usize,
    allowed: RangeInclusive<usize>,
) -> Result<usize, InvalidInput> {
    if allowed.contains(&value) {
        return Ok(value);
    }

    let expected = match allowed.into_inner() {
        (least, usize::MAX) => format!("at least {least}"),
        (least, most) => format!("between {least} and {most}"),
    };
    Err(InvalidInput::Value {
        argument,
        index: None,
        value: value as f64,
        expected,
    })
}

/// Requires every one of `indices` to be below `limit`.
pub fn indices(
    argument: &'static str,
    indices: &[usize],
    limit: usize,
) -> Result<(), InvalidInput> {
    for (position, &index) in indices.iter().enumerate() {
        if index >= limit {
            let expected = format!("below {limit}");
            return Err(bad_index(argument, position, index, expected));
        }
    }
    Ok(())
}

/// Requires that none of `indices` occurs twice.
pub fn distinct(argument: &'static str, indices: &[usize]) -> Result<(), InvalidInput> {
    let mut seen = HashSet::new();
    for (position, &index) in indices.iter().enumerate() {
        if !seen.insert(index) {
            let expected = "listed only once".into();
            return Err(bad_index(argument, position, index, expected));
        }
    }
    Ok(())
}

fn bad_index(
    argument: &'static str,
    position: usize,
    index: usize,
    expected: String,
) -> InvalidInput {
    InvalidInput::Value {
        argument,
        index: Some(position),
        value: index as f64,
        expected,
    }
}

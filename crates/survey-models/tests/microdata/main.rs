//! Direct estimates and the unit-level model, against R and on simulated samples.

mod direct;
mod schools;
mod unit_level;

use serde::de::DeserializeOwned;
use serde_json::Value;

/// The part at `path` of what `scripts/microdata_answers.R` wrote.
fn from_r<T: DeserializeOwned>(path: &str) -> T {
    let all: Value = serde_json::from_str(include_str!("../data/microdata.json")).unwrap();
    serde_json::from_value(all.pointer(path).expect(path).clone()).unwrap()
}

/// Requires agreement to within `tolerance`, relative to any expected value above 1.
#[track_caller]
fn assert_close(found: impl IntoIterator<Item = f64>, expected: &[f64], tolerance: f64) {
    let found = Vec::from_iter(found);
    assert_eq!(found.len(), expected.len());
    for (own, other) in found.iter().zip(expected) {
        let is_close = (own - other).abs() <= tolerance * other.abs().max(1.0);
        assert!(is_close, "found {found:?}, but expected {expected:?}");
    }
}

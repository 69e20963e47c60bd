//! Numbers and lists, as a sentence takes them.

use std::fmt::Display;
use std::path::Path;

use wherenext::io::significant;
use wherenext::traits::check::Requirement;

/// The most items that a sentence lists.
const MOST_LISTED: usize = 6;
/// A coordinate is shown to about a ten-millionth of its size: a metre on the globe.
const COORDINATE_DIGITS: usize = 8;

/// A measured number.
pub fn number(value: f64) -> String {
    significant(value, 3)
}

/// A coordinate or a setting, without the noise in its last digits or zeros at its end.
pub fn exact(value: f64) -> String {
    significant(value, COORDINATE_DIGITS)
        .parse()
        .unwrap_or(value)
        .to_string()
}

/// A count with its noun, such as "1 row" or "12,500 rows".
pub fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        whole(count),
        if count == 1 { "" } else { "s" }
    )
}

/// A count, with commas between its thousands.
pub fn whole(count: usize) -> String {
    match count {
        0..1000 => count.to_string(),
        _ => format!("{},{:03}", whole(count / 1000), count % 1000),
    }
}

/// The first few `items`, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let first: Vec<String> = items
        .by_ref()
        .take(MOST_LISTED)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => first.join(", "),
        more => format!("{} and {} more", first.join(", "), whole(more)),
    }
}

/// A file's name, without its folders.
pub fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or(path.as_os_str())
        .to_string_lossy()
        .into_owned()
}

/// Reads an option's number, which must meet a `requirement`.
pub fn meeting(requirement: Requirement) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| match text.parse() {
        Ok(number) if requirement.holds(number) => Ok(number),
        Ok(_) => Err(format!("it must be {}", requirement.description())),
        Err(_) => Err("it must be a plain number, with a point for decimals".into()),
    }
}

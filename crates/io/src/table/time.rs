//! Dates and times, as people and databases write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;

/// With slashes and the year last, day and month could be either way round, so that is not here.
const DATE_FORMATS: [&str; 4] = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y"];
/// The longest come first, since each may match just the start of a longer one.
const CLOCK_FORMATS: [&str; 4] = ["%I:%M:%S%.f %p", "%I:%M %p", "%H:%M:%S%.f", "%H:%M"];
const OFFSET_FORMATS: [&str; 3] = ["%z", "%:z", "%:::z"];
/// A smaller year was written with two digits, or is really a day.
const EARLIEST_YEAR: i16 = 1000;
const SECONDS_PER_DAY: f64 = 86_400.0;

/// The date and time in UTC, which is assumed where the text gives no offset.
pub(super) fn parse_utc(text: &str) -> Option<DateTime> {
    let moment = match text.parse::<Timestamp>() {
        Ok(moment) => moment,
        Err(_) => parse_in_parts(text)?,
    };
    let time = Offset::UTC.to_datetime(moment);
    (time.year() >= EARLIEST_YEAR).then_some(time)
}

/// The days since the start of 1970, of a date with or without a time.
pub(super) fn days(text: &str, format: Option<&str>) -> Option<f64> {
    let time = match format {
        Some(format) => parse_as(text, format).or_else(|| text.parse().ok())?,
        None => parse_utc(text).or_else(|| Some(parse_date(text)?.into()))?,
    };
    let moment = Offset::UTC.to_timestamp(time).ok()?;
    Some(moment.as_duration().as_secs_f64() / SECONDS_PER_DAY)
}

fn parse_as(text: &str, format: &str) -> Option<DateTime> {
    let parts = BrokenDownTime::parse(format, text).ok()?;
    let time = match parts.to_timestamp() {
        Ok(moment) => Offset::UTC.to_datetime(moment),
        Err(_) => parts.to_datetime().ok()?,
    };
    (time.year() >= EARLIEST_YEAR).then_some(time)
}

fn parse_in_parts(text: &str) -> Option<Timestamp> {
    let (date, rest) = text.split_once([' ', 'T', 't'])?;
    let date = parse_date(date)?;
    let (clock, zone) = parse_clock(rest.trim_start())?;
    let offset = parse_offset(zone.trim_start())?;
    offset.to_timestamp(date.to_datetime(clock)).ok()
}

fn parse_date(text: &str) -> Option<Date> {
    DATE_FORMATS
        .iter()
        .filter_map(|format| Date::strptime(format, text).ok())
        .find(|date| date.year() >= EARLIEST_YEAR)
}

/// The time of day at the start of `text`, and what follows it.
fn parse_clock(text: &str) -> Option<(Time, &str)> {
    CLOCK_FORMATS.iter().find_map(|format| {
        let (parts, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
        Some((parts.to_time().ok()?, &text[length..]))
    })
}

/// Names of zones other than UTC are refused, because many of them stand for several.
fn parse_offset(text: &str) -> Option<Offset> {
    let offset = ["UTC", "GMT", "Z"]
        .iter()
        .find_map(|name| text.strip_prefix(name))
        .unwrap_or(text);
    if offset.is_empty() {
        return Some(Offset::UTC);
    }
    OFFSET_FORMATS
        .iter()
        .find_map(|format| BrokenDownTime::parse(format, offset).ok()?.offset())
}

//! The attributes of a shapefile, from its dBASE table.
//!
//! The dbase crate is not used: it skips deleted records, which pairs the rest with the wrong
//! shapes, replaces bytes that it cannot decode, and reads `F` fields in single precision.

use std::ops::Range;

use encoding_rs::Encoding;
use serde_json::{Map, Value};

use super::encoding::{Declared, decode};

/// The length of the table's header, and of each field's description after it.
const BLOCK_LENGTH: usize = 32;
/// The byte after the last field's description.
const END_OF_FIELDS: u8 = 0x0d;
/// The first byte of a deleted record.
const DELETED: u8 = b'*';
/// A field's description has its name first, then its type, and its width further on.
const NAME_LENGTH: usize = 11;
const WIDTH_POSITION: usize = 16;

pub(super) type Record = Map<String, Value>;

struct Field<'a> {
    name: &'a [u8],
    /// dBASE's letter for its type.
    kind: u8,
    /// Its place in a record.
    bytes: Range<usize>,
}

/// Each record in order, or `None` where one is deleted.
pub(super) fn records(dbf: &[u8], declared: &Declared) -> Result<Vec<Option<Record>>, String> {
    let (fields, rows) = layout(dbf).ok_or("it is cut short, damaged or not a dBASE table")?;

    let text_fields = || fields.iter().filter(|field| field.kind == b'C');
    let cells = rows
        .iter()
        .flat_map(|row| text_fields().map(|field| trimmed(&row[field.bytes.clone()])));
    let encoding = declared.resolve(fields.iter().map(|field| field.name).chain(cells))?;

    let mut names = Vec::with_capacity(fields.len());
    for field in &fields {
        names.push(decode(
            field.name,
            encoding,
            field.name.len() >= NAME_LENGTH - 1,
        )?);
    }
    let record = |row: &[u8]| {
        let mut record = Record::new();
        for (name, field) in names.iter().zip(&fields) {
            record.insert(
                name.clone(),
                value(field.kind, &row[field.bytes.clone()], encoding)?,
            );
        }
        Ok(record)
    };
    rows.into_iter()
        .map(|row| (row[0] != DELETED).then(|| record(row)).transpose())
        .collect()
}

/// The fields, and the bytes of each record. `None` if they do not fit the file.
fn layout(dbf: &[u8]) -> Option<(Vec<Field<'_>>, Vec<&[u8]>)> {
    let header = dbf.get(..BLOCK_LENGTH)?;
    let count = u32::from_le_bytes(header[4..8].try_into().ok()?) as usize;
    let header_length = usize::from(u16::from_le_bytes([header[8], header[9]]));
    let record_length = usize::from(u16::from_le_bytes([header[10], header[11]]));

    let mut fields = Vec::new();
    // A record's first byte says whether it is deleted.
    let mut end = 1;
    let blocks = dbf
        .get(BLOCK_LENGTH..header_length)?
        .chunks_exact(BLOCK_LENGTH);
    for block in blocks.take_while(|block| block[0] != END_OF_FIELDS) {
        let start = end;
        end += usize::from(block[WIDTH_POSITION]);
        fields.push(Field {
            name: trimmed(&block[..NAME_LENGTH]),
            kind: block[NAME_LENGTH],
            bytes: start..end,
        });
    }
    if end > record_length {
        return None;
    }
    let body = dbf
        .get(header_length..)?
        .get(..count.checked_mul(record_length)?)?;
    Some((fields, body.chunks_exact(record_length).collect()))
}

/// Without its padding of spaces, or anything from a zero byte on.
fn trimmed(bytes: &[u8]) -> &[u8] {
    let end = bytes.iter().position(|&byte| byte == 0);
    bytes[..end.unwrap_or(bytes.len())].trim_ascii()
}

fn value(kind: u8, cell: &[u8], encoding: &'static Encoding) -> Result<Value, String> {
    // FoxPro's integers are binary.
    if let (b'I', Ok(bytes)) = (kind, cell.try_into()) {
        return Ok(i32::from_le_bytes(bytes).into());
    }
    let bytes = trimmed(cell);
    if bytes.is_empty() {
        return Ok(Value::Null);
    }
    Ok(match kind {
        b'C' => decode(bytes, encoding, bytes.len() == cell.len())?.into(),
        b'N' | b'F' => number(&String::from_utf8_lossy(bytes)),
        b'D' => date(&String::from_utf8_lossy(bytes)),
        b'L' if b"TtYy".contains(&bytes[0]) => true.into(),
        b'L' if b"FfNn".contains(&bytes[0]) => false.into(),
        _ => Value::Null,
    })
}

fn number(text: &str) -> Value {
    // A missing number is a row of stars.
    if text.starts_with('*') {
        return Value::Null;
    }
    // A long code has more digits than a float holds.
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if fraction.bytes().all(|digit| digit == b'0')
        && let Ok(code) = whole.parse::<i128>()
    {
        return code.to_string().into();
    }
    match text.parse::<f64>() {
        Ok(number) => number.into(),
        Err(_) => text.into(),
    }
}

/// `20240131` as `2024-01-31`. A missing date is all zeros.
fn date(text: &str) -> Value {
    match text.parse::<u32>() {
        Ok(0) => Value::Null,
        Ok(_) if text.len() == 8 => format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..]).into(),
        _ => text.into(),
    }
}

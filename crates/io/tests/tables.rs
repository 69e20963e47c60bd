//! The reader, on tables as people and spreadsheets save them.

use wherenext_io::{Error, Inputs, Row, Table};
use wherenext_traits::check::FINITE;

type Result<T> = std::result::Result<T, Error>;

const CLEAN: &str = "fips,first name,rate,flag,seen\n\
                     01001,Añasco,0.25,true,2012-07-31 13:45:00\n\
                     72011,Lee,,false,2012-08-01 00:05:00\n";
const CLEAN_ROWS: [&str; 2] = [
    "01001 Añasco Some(0.25) true 2012-07-31T13:45:00",
    "72011 Lee None false 2012-08-01T00:05:00",
];
const LINE_ENDINGS: [&str; 3] = ["\n", "\r\n", "\r"];

fn table(bytes: impl AsRef<[u8]>, required: &[&str], inputs: &Inputs) -> Result<Table> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    inputs.clone().table(file.path(), required)
}

fn describe(row: Row<'_>) -> Result<String> {
    Ok(format!(
        "{} {} {:?} {} {}",
        row.code("fips", 5)?,
        row.text("first_name"),
        row.optional_number("rate", FINITE)?,
        row.flag("flag")?,
        row.time("seen")?
    ))
}

/// Reads a table with the columns of [`CLEAN`].
fn read_with(bytes: impl AsRef<[u8]>, inputs: &Inputs) -> Result<Vec<String>> {
    let columns = ["fips", "first_name", "rate", "flag", "seen"];
    table(bytes, &columns, inputs)?
        .rows()
        .map(describe)
        .collect()
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Vec<String>> {
    read_with(bytes, &Inputs::new())
}

/// Reads the column `y` of a table that also has an `x`.
fn numbers(text: &str) -> Result<Vec<f64>> {
    let table = table(text, &["x", "y"], &Inputs::new())?;
    table.rows().map(|row| row.number("y", FINITE)).collect()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(outcome: Result<T>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message}");
}

fn each_line(edit: impl Fn(&str) -> String) -> String {
    CLEAN.lines().map(|line| edit(line) + "\n").collect()
}

#[test]
fn saved_forms_give_the_clean_files_result() {
    let header = CLEAN.lines().next().unwrap();
    for text in [
        CLEAN.into(),
        CLEAN.trim_end().into(),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.replace("fips,first name,rate", " FIPS ,First-Name,Rate"),
        each_line(|line| format!("extra,{line},")),
        each_line(|line| line.rsplit(',').collect::<Vec<_>>().join(",")),
        each_line(|line| format!("\"{}\"", line.replace(',', "\",\""))),
        CLEAN.replace('\n', "\n\n,,,,\n"),
        format!("Rates; by county, 2012\n\n{CLEAN}"),
        CLEAN.replace("72011", &format!("{header}\n72011")),
        CLEAN.replace("true", "TRUE").replace("false", "0"),
        CLEAN.replace("true", "1").replace(",,", ",NA,"),
        CLEAN.replace("01001", "1001").replace("72011", "72011.0"),
    ] {
        assert_eq!(read(&text).unwrap(), CLEAN_ROWS, "{text}");
    }

    let with_mark = format!("\u{feff}{CLEAN}");
    let utf_16: Vec<u8> = with_mark
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(read(utf_16).unwrap(), CLEAN_ROWS);
}

#[test]
fn another_encoding_is_read_once_it_is_named() {
    let encoding = encoding_rs::WINDOWS_1252;
    let (from_excel, ..) = encoding.encode(CLEAN);
    assert_refused(read(&from_excel), "is not UTF-8");
    assert_refused(read(&from_excel), "name its encoding");

    let inputs = Inputs::with_encoding(encoding);
    assert_eq!(read_with(&from_excel, &inputs).unwrap(), CLEAN_ROWS);
}

#[test]
fn one_moment_is_read_from_each_of_its_spellings() {
    let time = |spelling: &str| {
        let table = table(format!("seen\n{spelling}\n"), &["seen"], &Inputs::new())?;
        let row = table.rows().next().unwrap();
        row.time("seen").map(|time| time.to_string())
    };
    for spelling in [
        "2013-03-04 5:06",
        "2013-3-4 5:06:00.000",
        "2013-03-04T05:06:00Z",
        "2013-03-04 05:06:00 UTC",
        "2013-03-04T14:06:00+09:00",
        "2013-03-04 14:06:00 +0900",
        "2013-03-04 14:06 GMT+09:00",
        "2013/03/04 05:06:00+00",
        "2013/03/04 10:36:00+05:30",
        "2013/3/3 9:06 PM -0800",
        "2013.03.04 05:06",
        "04.03.2013 05:06",
    ] {
        assert_eq!(time(spelling).unwrap(), "2013-03-04T05:06:00", "{spelling}");
    }
    for unclear in [
        "04/03/2013 05:06",
        "04.03.13 05:06",
        "13-03-04 05:06",
        "2013-03-04",
        "2013-03-04 05:06 CST",
        "2013-02-30 05:06",
        "41337.2125",
    ] {
        assert_refused(
            time(unclear),
            &format!("seen is `{unclear}`, but must be a date"),
        );
    }
}

#[test]
fn ambiguous_files_are_refused_with_the_cause() {
    let with_decimal_commas = CLEAN.replace(',', ";").replace('.', ",");
    assert_refused(
        read(with_decimal_commas.replace(";;", ";1.234;")),
        "no thousands marks",
    );
    for (from, to, cause) in [
        (
            "2012-08-01",
            "01/08/2012",
            "row 3: seen is `01/08/2012 00:05:00`, but must be a date",
        ),
        ("0.25", "0,25", "row 2: 6 cells, but the header has 5"),
        ("0.25", "\"1,234\"", "row 2: rate is `1,234`"),
        ("seen", "seen,Rate", "two columns called `rate`"),
    ] {
        assert_refused(read(CLEAN.replace(from, to)), cause);
    }
}

#[test]
fn an_optional_column_may_not_be_there_twice() {
    let table = table("x,z,z\n1,2,3\n", &["x"], &Inputs::new()).unwrap();
    let row = table.rows().next().unwrap();
    assert_refused(row.optional_number("z", FINITE), "two columns called `z`");
}

#[test]
fn a_stray_quote_never_swallows_rows() {
    for text in [
        "x,y,note\n1,2,fine\n3,4,\"at the gate\n5,6,fine\n7,8,fine\n",
        "x,y,note\n1,2,fine\n3,4,\"at the gate\n5,6,fine\n7,8,\"at the school\n",
        "x,y,note\n1,2,fine\n3,4,\"at the gate\n5,6,\"at the school\"\n7,8,fine",
        "x,y,note\n1,2,fine\n3,4,\"\n5,6,\"\n7,8,fine\n",
        "x,y,note\n1,2,fine\n3,4,\"pipe\n5,6\n7,8,depth 12\"\n",
        "x,note,y\n1,fine,2\n3,\"pipe,4\n5,depth 12\",6\n",
        "x,y,note\n1,2,fine\n3,4,\"in the last row\n",
    ] {
        for ending in LINE_ENDINGS {
            assert_refused(numbers(&text.replace('\n', ending)), "row 3: a quote");
        }
    }
    let in_header = "x,y,\"note\n1,2,fine\n3,4,\"fine\"\n5,6,fine\n";
    assert_refused(numbers(in_header), "row 1: a quote");
}

#[test]
fn notes_may_have_quotes_and_line_breaks() {
    let text = "x,y,note\n1,2,\"wet, windy\nand cold, by the \"\"Inn\"\"\"\n3,4,a 12\" pipe\n5,6\n";
    assert_eq!(numbers(text).unwrap(), [2.0, 4.0, 6.0]);
}

#[test]
fn data_above_the_header_or_cut_short_is_refused() {
    assert_refused(
        numbers("1,2\nx,y\n3,4\n"),
        "row 1: this looks like data, but the header is below it, in row 2",
    );
    assert_refused(numbers("x,y\n1,2\n3"), "row 3: the file ends after 1");
}

#[test]
fn rows_are_numbered_as_in_a_spreadsheet() {
    for (text, row) in [
        ("x,y\n1,2\n3,4\n5,bad\n", 4),
        ("x,y\n1,2\n\n\n5,bad\n", 5),
        ("\nTitle\n\nx,y\n,\n5,bad", 6),
        ("x,y,note\n1,2,\"two\n\nparagraphs\"\n\n5,bad,\n", 4),
    ] {
        for ending in LINE_ENDINGS {
            let cause = format!("row {row}: y is `bad`");
            assert_refused(numbers(&text.replace('\n', ending)), &cause);
        }
    }
}

#[test]
fn a_missing_column_is_answered_with_the_nearest_and_the_rest() {
    let text = "Spring survey\nx;y;Lead (mg/kg);Zinc\n1;2;3;4\n";
    let error = table(text, &["x", "y", "lead"], &Inputs::new()).unwrap_err();
    let Error::NoColumn {
        row,
        nearest,
        header,
        ..
    } = error
    else {
        panic!("{error}");
    };
    assert_eq!(
        (row, nearest.as_deref(), header.len()),
        (2, Some("Lead (mg/kg)"), 4)
    );

    let error = table(text, &["nitrate"], &Inputs::new()).unwrap_err();
    assert!(
        matches!(
            error,
            Error::NoColumn {
                row: 2,
                nearest: None,
                ..
            }
        ),
        "{error}"
    );
}

#[test]
fn dates_become_days_and_ambiguous_ones_need_a_format() {
    let text = "when,\n1970-01-03\n03.01.1970\n1970-01-03 12:00\n01/03/1970\n";
    let table = table(text, &["when"], &Inputs::new()).unwrap();
    let days = |format| Vec::from_iter(table.rows().map(|row| row.days("when", format).ok()));
    assert_eq!(days(None), [Some(2.0), Some(2.0), Some(2.5), None]);
    assert_eq!(
        days(Some("%m/%d/%Y")),
        [Some(2.0), None, Some(2.5), Some(2.0)]
    );
}

#[test]
fn a_detection_limit_takes_the_files_decimal_mark() {
    let table = table("site;lead\nA;< 0,5\nB;1,5\n", &["lead"], &Inputs::new()).unwrap();
    let limits = table
        .rows()
        .map(|row| row.detection_limit("lead", FINITE).unwrap());
    assert_eq!(Vec::from_iter(limits), [Some(0.5), None]);
}

#[test]
fn a_point_that_could_mark_thousands_is_refused() {
    let zinc = |text: &str| {
        let table = table(text, &["zinc"], &Inputs::new())?;
        table
            .rows()
            .map(|row| row.number("zinc", FINITE))
            .collect::<Result<Vec<_>>>()
    };
    assert_refused(zinc("site;zinc\nA;640\nB;1.022\n"), "thousands mark");
    assert_eq!(
        zinc("depth;zinc\n0.5;640\n1;1.022\n").unwrap(),
        [640.0, 1.022]
    );
    assert_eq!(
        zinc("site;zinc\nA;−2.125\nB;1.022\n").unwrap(),
        [-2.125, 1.022]
    );
}

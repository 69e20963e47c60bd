//! Reading and cleaning the drives.

use anyhow::Result;
use jiff::civil::date;
use wherenext::io::Inputs;

use super::fixtures::{HEADER, as_csv, assert_refused, assert_says, saved, simulated_drives};
use crate::archive::Archive;
use crate::drives::{Drives, Log};
use crate::radiation::log_decay;

const EXPORT_HEADER: &str = "Captured Time,Latitude,Longitude,Value,Unit,Location Name,Device ID,\
                             MD5Sum,Height,Surface,Radiation,Uploaded Time,Loader ID\n";

fn cleaned_file(text: &str) -> Result<Archive> {
    let file = saved(text, ".csv");
    let drives = Drives::read(&mut Inputs::default(), file.path())?;
    Archive::clean(drives, [140.72, 37.66])
}

fn cleaned(rows: &str) -> Result<Archive> {
    cleaned_file(&format!("{HEADER}{rows}"))
}

fn counts(archive: &Archive) -> Vec<f64> {
    let readings = archive.readings.iter();
    readings.map(|kept| kept.log_cpm.exp().round()).collect()
}

#[test]
fn copies_second_devices_and_zero_counts_are_set_aside() {
    let archive = cleaned(
        "2012-08-01T03:00:00.000Z,37.66,140.72,500,7
         2012-08-01 12:00:00+09:00,37.66,140.72,500,9
         2012/08/01 03:00,37.6605,140.72,540,3
         01.08.2012 03:00:00,37.67,140.72,900,8
         2012-08-01 03:00:05 UTC,37.66,140.72,0,7
         2012-08-01T03:00:10,37.66,140.72,NA,7
         2013-08-01T03:00:00Z,37.66,140.7199,400,",
    )
    .unwrap();
    assert_eq!(archive.cleaning.exact_copies, 1);
    assert_eq!(archive.cleaning.second_device, 1);
    assert_eq!(archive.cleaning.no_count, 2);
    assert_eq!(counts(&archive), [540.0, 900.0, 400.0]);

    let cells = archive.readings.iter().map(|reading| reading.cell);
    let cells: Vec<_> = cells.map(|cell| (cell.column, cell.row)).collect();
    assert_eq!(cells, [(0, 0), (0, 4), (-1, 0)]);
    assert_eq!(log_decay(date(2011, 3, 15)), 0.0);
}

#[test]
fn a_bad_cell_is_named() {
    for (row, problem) in [
        (
            "8/1/2012 03:00,37.66,140.72,500,7",
            "row 2: captured_at is `8/1/2012 03:00`, but must be a date and time with the year \
             first",
        ),
        ("2012-08-01,37.66,140.72,500,7", "must be a date and time"),
        (
            "2012-08-01 03:00,140.72,37.66,500,7",
            "latitude is `140.72`, but must be between -90 and 90. Are latitude and longitude \
             swapped?",
        ),
        ("2012-08-01 03:00,37.66,140.72,-5,7", "cpm is `-5`"),
        ("2012-08-01 03:00,37.66,140.72,50,-2", "import_id is `-2`"),
        ("\r\n\r\n2012-08-01 03:00,37.66,140.72,x,7", "row 4: cpm"),
    ] {
        assert_refused(cleaned(row), problem);
    }
}

#[test]
fn minus_one_is_no_log_just_as_an_empty_cell_is() {
    let archive = cleaned(
        "2012-08-01 03:00:01,37.66,140.72,100,-1
         2012-08-01 03:00:06,37.66,140.72,110,
         2012-08-02 03:00:01,37.66,140.72,120,-1.0
         2012-08-02 03:00:01,37.66,140.72,130,4",
    )
    .unwrap();
    // As in the study, no log sorts before a numbered one in the same car.
    assert_eq!(counts(&archive), [100.0, 110.0, 120.0]);
    let logs: Vec<Log> = archive.readings.iter().map(|kept| kept.log).collect();
    assert_eq!(logs[0], logs[1]);
    assert_ne!(logs[1], logs[2]);
    assert_says(&archive.cleaning.words(), "3 with no log number");
}

#[test]
fn the_export_gives_counts_only_where_the_unit_and_the_tube_are_known() {
    let rows = "2020-05-01 01:00:01,37.66,140.72,75,cpm,,,a1,,,,2020-05-02 09:00:00.25,31
                2020-05-01 01:00:02,37.66,140.72,80, CPM,,,a2,,,,,
                2020-05-01 01:00:03,37.66,140.72,0.5,usv,\"Iitate, Soma\",12,a3,,,,,
                2020-05-01 01:00:04,37.66,140.72,2,µSv/h,,,a4,,,,,
                2020-05-01 01:00:05,37.66,140.72,-3,celsius,,100,a5,,,,,
                2020-05-01 01:00:06,37.66,140.72,900,status,,100,a6,,,,,
                2020-05-01 01:00:07,37.66,140.72,900,,,,a7,,,,,31
                2020-05-01 01:00:08,37.66,140.72,900,cpm,,21,a8,,,,,
                ,37.66,140.72,900,cpm,,,a9,,,,,31\n";
    let archive = cleaned_file(&format!("{EXPORT_HEADER}{rows}")).unwrap();
    assert_eq!(counts(&archive), [75.0, 80.0, 167.0, 668.0]);
    assert_eq!(archive.readings[0].log, Log::Numbered(31));

    let account = archive.cleaning.words();
    assert_says(&account, "Of 9 readings, 5 are left out");
    assert_says(
        &account,
        "3 in neither cpm nor µSv/h (units: ``, `celsius`, `status`)",
    );
    assert_says(&account, "1 counted by another instrument");
    assert_says(&account, "1 with no time");
    assert_says(&account, "2 dose rates, converted");
}

#[test]
fn dose_rates_are_never_taken_for_counts() {
    let row = "2012-08-01 03:00,37.66,140.72,1.5,7";
    assert_refused(cleaned(row), "less than the natural background");

    let with_unit = cleaned_file(&format!("{},unit\n{row},uSv/h", HEADER.trim()));
    assert_eq!(counts(&with_unit.unwrap()), [501.0]);
}

#[test]
fn readings_without_a_gps_fix_are_counted() {
    let archive = cleaned(
        "2012-08-01 03:00:01,0,0,100,7
         2012-08-01 03:00:06,0.0002,-0.0001,110,7
         2012-08-01 03:00:11,,,120,7
         2012-08-01 03:00:16,37.66,140.72,130,7",
    )
    .unwrap();
    assert_eq!(counts(&archive), [130.0]);
    assert_says(&archive.cleaning.words(), "3 with no place");
}

#[test]
fn a_parked_car_without_seconds_keeps_its_repeats_but_not_its_second_upload() {
    let archive = cleaned(
        "2012/8/1 3:00,37.66,140.72,100,7
         2012/8/1 3:00,37.66,140.72,100,7
         2012/8/1 3:00,37.66,140.72,104,7
         2012-08-01 03:00:02,37.66,140.72,100,8
         2012-08-01 03:00:07,37.66,140.72,100,8
         2012-08-01 03:00:12,37.66,140.72,104,8",
    )
    .unwrap();
    assert_eq!(counts(&archive), [100.0, 100.0, 104.0]);
    assert_eq!(archive.cleaning.exact_copies, 3);
    assert_says(&archive.cleaning.words(), "3 with times cut to the minute");
}

#[test]
fn drives_are_cleaned_alike_with_and_without_their_seconds() {
    let kept = |drives: &[_]| {
        let mut counts = counts(&cleaned_file(&as_csv(drives)).unwrap());
        counts.sort_by(f64::total_cmp);
        counts
    };
    let mut drives = simulated_drives("");
    let with_seconds = kept(&drives);
    for row in &mut drives {
        row.time = row.time.with().second(0).build().unwrap();
    }
    assert!(kept(&drives) == with_seconds);
}

#[test]
fn fractions_of_a_second_hide_no_second_device() {
    let archive = cleaned(
        "2012-08-01 03:00:01.7,37.66,140.72,100,7
         2012-08-01 03:00:01.2,37.66,140.72,108,8",
    )
    .unwrap();
    assert_eq!(counts(&archive), [100.0]);
}

//! Grids of simulated points.

use std::io::Cursor;

use tiff::decoder::{Decoder, DecodingResult};
use tiff::tags::Tag;
use wherenext_io::{Crs, Raster};

use crate::{assert_fails, epsg, fixture};

/// Some of the centres of 60 columns and 40 rows, out of order and with a band of columns missing.
fn centres(first: [f64; 2], step: [f64; 2], rounded: impl Fn(f64) -> f64) -> Vec<[f64; 2]> {
    (0..2400)
        .map(|cell| cell * 7 % 2400)
        .map(|cell| [cell % 60, cell / 60])
        .filter(|[column, row]| !(10..45).contains(column) && (column + row) % 5 != 0)
        .map(|cell| [0, 1].map(|axis| rounded(first[axis] + step[axis] * f64::from(cell[axis]))))
        .collect()
}

#[test]
fn a_grid_is_found_through_rounding() {
    let arc = 1.0 / 120.0;
    type Rounding = fn(f64) -> f64;
    let cases: [(_, _, Rounding); 4] = [
        ([5.0, -7.0], [2.0, 0.5], |value| value),
        ([-94.9563, 37.0681], [arc, arc], |value| {
            (value * 1e3).round() / 1e3
        }),
        ([-94.9563, 37.0681], [arc, 2.0 * arc], |value| {
            f64::from(value as f32)
        }),
        ([500_000.3, 5_400_000.3], [10.1, 10.1], |value| {
            f64::from(value as f32)
        }),
    ];
    for (first, step, rounded) in cases {
        let raster = Raster::of_centres(&centres(first, step, rounded)).unwrap();
        assert_eq!([raster.columns(), raster.rows()], [60, 40]);
        for (found, step) in raster.cell_size().iter().zip(step) {
            assert!((found / step - 1.0).abs() < 1e-3);
        }
    }
}

#[test]
fn a_line_may_be_rounded_in_two_ways() {
    let mut points = centres([0.0, 0.0], [1.0 / 3.0, 1.0 / 7.0], |value| value);
    for point in points.iter_mut().step_by(3) {
        *point = point.map(|value| (value * 1e4).round() / 1e4);
    }
    assert_eq!(Raster::of_centres(&points).unwrap().columns(), 60);
}

#[test]
fn other_points_are_no_grid() {
    let scattered = |count: i32| -> Vec<[f64; 2]> {
        let point = |n: i32| [f64::from(n * n).sin(), f64::from(n * n * n).cos()];
        (1..=count).map(point).collect()
    };
    for count in 0..200 {
        assert_eq!(Raster::of_centres(&scattered(count)), None, "{count}");
    }
    for points in [
        vec![[0.0, 0.0], [1.0, 0.0], [2.0, 0.0]],
        vec![[0.0, 0.0], [0.0, 1.0], [0.0, 2.0]],
        vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0]],
        vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [2.5, 1.0]],
        vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [20.0, 20.0]],
        vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [f64::NAN, 1.0]],
        vec![[0.0, 0.0], [f64::MAX, 0.0], [0.0, 1.0], [f64::MIN, 1.0]],
    ] {
        assert_eq!(Raster::of_centres(&points), None, "{points:?}");
    }
}

/// Three columns and two rows, with two cells empty.
fn small_raster() -> Raster {
    Raster::of_centres(&[[10.0, 50.0], [12.0, 50.0], [14.0, 50.0], [10.0, 51.0]]).unwrap()
}

fn decoded(crs: Option<&Crs>, values: &[f64]) -> Decoder<Cursor<Vec<u8>>> {
    let file = small_raster().to_geotiff(crs, &[("mean", values)]).unwrap();
    Decoder::new(Cursor::new(file)).unwrap()
}

#[test]
fn north_is_up_and_gaps_are_nan() {
    let mut file = decoded(None, &[1.0, 2.0, 3.0, 4.0]);
    assert_eq!(file.dimensions().unwrap(), (3, 2));
    assert_eq!(
        file.get_tag_f64_vec(Tag::ModelPixelScaleTag).unwrap(),
        [2.0, 1.0, 0.0]
    );
    assert_eq!(
        file.get_tag_f64_vec(Tag::ModelTiepointTag).unwrap()[3..],
        [9.0, 51.5, 0.0]
    );
    assert!(file.find_tag(Tag::GeoKeyDirectoryTag).unwrap().is_none());
    let image = file.read_image().unwrap();
    assert_eq!(format!("{image:?}"), "F32([4.0, NaN, NaN, 1.0, 2.0, 3.0])");
}

#[test]
fn a_value_that_does_not_fit_makes_the_file_double() {
    for value in [1e300, -1e-300] {
        let image = decoded(None, &[1.0, 2.0, 3.0, value]).read_image().unwrap();
        assert!(matches!(image, DecodingResult::F64(values) if values[0] == value));
    }
}

#[test]
fn the_keys_are_those_that_gdal_writes() {
    // A key is its number, the tag that holds its value or else 0, a count, and the value.
    let keys = |directory: Vec<u16>| -> Vec<Vec<u16>> {
        directory[4..].chunks(4).map(Vec::from).collect()
    };
    for code in [27700, 4326] {
        let by_gdal = std::fs::read(fixture(&format!("gdal_{code}.tif"))).unwrap();
        let mut by_gdal = Decoder::new(Cursor::new(by_gdal)).unwrap();
        let mut ours = decoded(Some(&epsg(code)), &[0.0; 4]);
        for tag in [Tag::ModelPixelScaleTag, Tag::ModelTiepointTag] {
            assert_eq!(ours.get_tag(tag).unwrap(), by_gdal.get_tag(tag).unwrap());
        }
        let expected = keys(by_gdal.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap());
        let found = keys(ours.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap());
        assert_eq!(found.len(), 3);
        assert!(found.iter().all(|key| expected.contains(key)), "{found:?}");
    }
}

#[test]
fn bands_are_named_as_gdal_names_them() {
    let bands = [("NO2 < 40 & rising", &[0.0; 4][..]), ("µg", &[0.0; 4])];
    let metadata = |file: Vec<u8>| {
        let mut file = Decoder::new(Cursor::new(file)).unwrap();
        file.get_tag_ascii_string(Tag::Unknown(42112)).unwrap()
    };
    let ours = metadata(small_raster().to_geotiff(None, &bands).unwrap());
    let by_gdal = metadata(std::fs::read(fixture("gdal_4326.tif")).unwrap());
    let item = by_gdal.lines().find(|line| line.contains("NO2")).unwrap();
    assert!(ours.contains(item.trim()), "{item}");
    assert!(ours.contains(r#"sample="1" role="description">&#181;g<"#));
}

#[test]
fn bands_must_match_the_points() {
    assert_fails(small_raster().to_geotiff(None, &[]), "bands");
    assert_fails(
        small_raster().to_geotiff(None, &[("mean", &[1.0])]),
        "a band",
    );
}

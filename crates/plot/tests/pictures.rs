//! Maps that are drawn as an embedded picture, decoded again.

use base64::Engine;
use wherenext_plot::{Basemap, Colours, Svg};

/// The red, green, blue and opacity of each pixel, row by row.
fn pixels(figure: &Svg) -> Vec<Vec<[u8; 4]>> {
    let text = figure
        .as_str()
        .split(['"', ','])
        .skip_while(|part| !part.ends_with("base64"))
        .nth(1);
    let bytes = base64::engine::general_purpose::STANDARD
        .decode(text.unwrap())
        .unwrap();
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    let mut reader = decoder.read_info().unwrap();
    let mut buffer = vec![0; reader.output_buffer_size().unwrap()];
    let line_size = reader.next_frame(&mut buffer).unwrap().line_size;
    buffer
        .chunks(line_size)
        .map(|line| line.as_chunks().0.to_vec())
        .collect()
}

#[test]
fn cells_lie_where_they_belong_with_north_up() {
    // Three of four squares: the north-east one is absent.
    let basemap = Basemap::of_cells(&[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], [1.0, 1.0]).unwrap();
    let map = basemap.choropleth(&[0.0, 0.6, 1.0], Colours::close_call("p", 0.5));
    let rows = pixels(&map.render().unwrap());
    let at = |east: usize, south: usize| rows[rows.len() * south / 4][rows[0].len() * east / 4];

    let [south_west, south_east, north_west] = [at(1, 3), at(3, 3), at(1, 1)];
    assert!(south_west[2] > south_west[0] && south_east[0] > south_east[2]);
    assert!(north_west[1] < south_east[1] / 2);
    assert_eq!((north_west[3], at(3, 1)[3]), (255, 0));
}

#[test]
fn a_million_cells_of_noise_leave_no_seam_and_stay_under_a_megabyte() {
    let centres: Vec<[f64; 2]> = (0..1_000_000)
        .map(|i| [i % 1000, i / 1000].map(f64::from))
        .collect();
    let noise: Vec<f64> = (0..1_000_000)
        .map(|i| (1e4 * f64::from(i).sin()).rem_euclid(1.0))
        .collect();
    let basemap = Basemap::of_cells(&centres, [1.0, 1.0]).unwrap();
    let figure = basemap.choropleth(&noise, "noise").render().unwrap();
    assert!(figure.as_str().len() < 1_000_000);

    let opaque = pixels(&figure)
        .concat()
        .iter()
        .filter(|pixel| pixel[3] == 255)
        .count();
    assert!((800 * 800..=802 * 802).contains(&opaque), "{opaque}");
}

#[test]
fn very_many_points_become_a_picture_that_still_shows_gaps() {
    let points: Vec<[f64; 2]> = (0..6000)
        .map(f64::from)
        .map(|i| [i * 61.8 % 100.0, i / 60.0])
        .collect();
    let mut values = vec![1.0; points.len()];
    values[..100].fill(f64::NAN);
    let figure = Basemap::of_points(&points)
        .unwrap()
        .choropleth(&values, "v")
        .render()
        .unwrap();
    assert!(figure.as_str().contains("No data") && !figure.as_str().contains("<circle"));
    assert!(pixels(&figure).concat().contains(&[110, 110, 110, 255]));
}

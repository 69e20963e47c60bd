//! Figures are well-formed, put things where the data say, and survive awkward input.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use roxmltree::{Document, Node};
use wherenext_plot::*;

type Rendered = Result<Svg, Error>;

/// The only elements that a figure is made of.
const ELEMENTS: [&str; 8] = [
    "svg", "g", "rect", "path", "circle", "text", "title", "pattern",
];

/// A row of unit squares.
fn squares(count: usize) -> Vec<Vec<Polygon>> {
    let mut areas = Vec::new();
    for index in 0..count {
        let x = index as f64;
        let ring = vec![[x, 0.0], [x + 1.0, 0.0], [x + 1.0, 1.0], [x, 1.0], [x, 0.0]];
        areas.push(vec![vec![ring]]);
    }
    areas
}

/// Arguments for every kind of figure, all made from one list of values and one name.
struct Inputs<'a> {
    values: &'a [f64],
    name: &'a str,
    names: Vec<&'a str>,
    /// 1, 2 and so on.
    steps: Vec<f64>,
    intervals: Vec<[f64; 2]>,
    points: Vec<[f64; 2]>,
}

impl<'a> Inputs<'a> {
    fn new(values: &'a [f64], name: &'a str) -> Self {
        let steps: Vec<f64> = (1..=values.len()).map(|step| step as f64).collect();
        Self {
            values,
            name,
            names: vec![name; values.len()],
            intervals: values.iter().map(|x| [x - 1.0, x + 1.0]).collect(),
            points: steps.iter().zip(values).map(|(&x, &y)| [x, y]).collect(),
            steps,
        }
    }

    fn charts(&self) -> Vec<Chart> {
        let Self {
            values,
            name,
            names,
            steps,
            intervals,
            points,
        } = self;
        let first_point = points.first().copied().unwrap_or_default();
        vec![
            Chart::scatter(values, values)
                .tips(names)
                .diagonal()
                .label(first_point, name),
            Chart::curve(steps, values)
                .band(intervals)
                .named(name)
                .x(*name)
                .y(*name),
            Chart::heatmap(&[name], names, values, Colours::diverging(*name, 0.0)),
            Chart::point_range(names, values, intervals),
            Chart::slope(names, values, values, [name; 2]),
            Chart::funnel(steps, values, 1.0, |size| size.powf(-0.5)),
            Chart::caterpillar(values, intervals),
            Chart::rank_ladder(names, values, intervals),
            Chart::dotplot(values),
            Chart::beeswarm(&[name], &[values]),
            Chart::histogram(values).at_x(1.0),
            Chart::reading_strip(steps, steps, values, *name),
            Chart::trace(&[values, values]),
            Chart::ranks(&[values, values]),
        ]
    }

    fn surprise_map(&self, basemap: Result<Basemap, Error>) -> Rendered {
        self.with_names_and_borders(basemap?)?
            .surprise(self.values)
            .markers(self.name, &self.points, self.values)
            .route(self.name, &self.points)
            .label([1.0, 0.0], self.name)
            .scale_bar(self.name)
            .render()
    }

    fn value_suppressing_map(&self, basemap: Result<Basemap, Error>) -> Rendered {
        self.with_names_and_borders(basemap?)?
            .value_suppressing(self.values, self.name, &self.steps, self.name, [1.5, 2.5])
            .points(self.name, &self.points)
            .render()
    }

    fn with_names_and_borders(&self, basemap: Basemap) -> Result<Basemap, Error> {
        basemap.names(&self.names)?.borders(&self.names)
    }
}

/// Every kind of figure, on the same values and name.
fn every_figure(values: &[f64], name: &str) -> Vec<Rendered> {
    let inputs = Inputs::new(values, name);

    let mut figures = Vec::new();
    for chart in inputs.charts() {
        figures.push(chart.title(name).render());
    }
    figures.push(area_cards(name, &[name; 4], &[values; 4], &[], name));

    let row_of_points: Vec<[f64; 2]> = inputs.steps.iter().map(|&x| [x, 0.0]).collect();
    let basemaps = [
        Basemap::of_outlines(&squares(values.len())),
        Basemap::of_points(&row_of_points),
    ];
    for basemap in basemaps {
        figures.push(inputs.surprise_map(basemap.clone()));
        figures.push(inputs.value_suppressing_map(basemap));
    }
    figures
}

fn parse(figure: &Svg) -> Document<'_> {
    Document::parse(figure.as_str()).unwrap()
}

fn number(node: Node<'_, '_>, attribute: &str) -> f64 {
    node.attribute(attribute).unwrap().parse().unwrap()
}

/// Where a text, a rectangle or a circle is.
fn position(node: Node<'_, '_>) -> Option<[f64; 2]> {
    if node.has_attribute("x") {
        Some([number(node, "x"), number(node, "y")])
    } else if node.has_attribute("cx") {
        Some([number(node, "cx"), number(node, "cy")])
    } else {
        None
    }
}

/// Requires well-formed XML of known elements, with finite numbers and everything on the page.
fn assert_sound(figure: &Svg) {
    let page = parse(figure);
    let width = number(page.root_element(), "width");
    let height = number(page.root_element(), "height");

    for node in page.descendants().filter(Node::is_element) {
        assert!(ELEMENTS.contains(&node.tag_name().name()), "{node:?}");

        for attribute in node.attributes() {
            // The label holds the title, which may spell anything.
            if attribute.name() != "aria-label" {
                assert!(!attribute.value().contains("NaN"), "{attribute:?}");
                assert!(!attribute.value().contains("inf"), "{attribute:?}");
            }
        }

        if let Some([x, y]) = position(node) {
            assert!((0.0..=width).contains(&x), "{node:?}");
            assert!((0.0..=height).contains(&y), "{node:?}");
        }
    }
}

/// The sum of the red, green and blue of each area of a map.
fn lightness(map: Map<'_>) -> Vec<u32> {
    let figure = map.render().unwrap();
    let page = parse(&figure);

    let mut sums = Vec::new();
    for tip in page.descendants().filter(|node| node.has_tag_name("title")) {
        let fill = tip.parent().unwrap().attribute("fill").unwrap();
        let channels = u32::from_str_radix(&fill[1..], 16).unwrap().to_be_bytes();
        sums.push(channels.into_iter().map(u32::from).sum());
    }
    sums
}

fn four_squares() -> Basemap {
    let basemap = Basemap::of_outlines(&squares(4)).unwrap();
    basemap.names(&["a", "b", "c", "d"]).unwrap()
}

#[test]
fn single_and_constant_values_are_drawn() {
    for values in [&[3.0][..], &[2.0; 5]] {
        for figure in every_figure(values, "name") {
            assert_sound(&figure.unwrap());
        }
    }
}

#[test]
fn partly_missing_values_are_drawn_with_a_note() {
    for figure in every_figure(&[1.0, f64::NAN, 4.0, f64::INFINITY], "name") {
        let figure = figure.unwrap();
        assert_sound(&figure);

        let markup = figure.as_str();
        assert!(
            markup.contains("Not shown") || markup.contains("no data"),
            "{figure}"
        );
    }
}

#[test]
fn a_variogram_starts_at_zero_and_has_a_legend_only_beside_a_fit() {
    let (distances, semivariances) = ([10.0, 20.0, 30.0], [5.1, 5.6, 5.8]);
    let svg = |fitted: &[f64]| Chart::variogram(&distances, &semivariances, fitted).render();

    let alone = svg(&[]).unwrap();
    let zero_ticks = alone.as_str().lines().filter(|&line| line == "0").count();
    assert!(zero_ticks == 2 && !alone.as_str().contains("Fitted"));
    assert!(svg(&[5.0, 5.5, 5.9]).unwrap().as_str().contains("Fitted"));
    assert!(svg(&[5.0]).is_err());
}

#[test]
fn a_funnel_leaves_out_limits_that_are_missing_and_says_so() {
    let funnel = |centre: f64, standard_error: fn(f64) -> f64| {
        let chart = Chart::funnel(&[1.0, 100.0], &[0.1, 0.9], centre, standard_error);
        chart.render().unwrap()
    };
    let band_vertices = |figure: &Svg| -> usize {
        let page = parse(figure);
        let is_band = |node: &Node<'_, '_>| {
            node.has_tag_name("path") && node.attribute("fill") != Some("none")
        };
        let outlines = page
            .descendants()
            .filter(is_band)
            .map(|band| band.attribute("d").unwrap());
        outlines
            .map(|outline| outline.matches(['M', 'L']).count())
            .sum()
    };

    // The band has two limits at each of 61 sizes.
    let whole = funnel(0.5, |size| size.powf(-0.5));
    assert_eq!(band_vertices(&whole), 2 * 61);
    assert!(!whole.as_str().contains("Not shown"));

    // Those sizes are 100^(step / 60), of which 31 are above 9.9.
    let partial = funnel(0.5, |size| (size - 9.9).powf(-0.5));
    assert_eq!(band_vertices(&partial), 2 * 31);
    assert!(partial.as_str().contains("Not shown: 1 missing"));

    // The centre line and the band are both missing.
    let uncentred = funnel(f64::NAN, |size| size.powf(-0.5));
    assert_eq!(band_vertices(&uncentred), 0);
    assert!(uncentred.as_str().contains("Not shown: 2 missing"));
}

#[test]
fn no_values_at_all_is_an_error() {
    for values in [&[][..], &[f64::NAN; 3]] {
        for (index, figure) in every_figure(values, "name").into_iter().enumerate() {
            assert_eq!(figure, Err(Error::NothingToDraw), "figure {index}");
        }
    }
}

#[test]
fn unequal_lengths_are_an_error() {
    let error = Chart::scatter(&[1.0], &[1.0, 2.0]).render().unwrap_err();
    assert_eq!(error.to_string(), "y has 2 entries, but needs 1");
}

#[test]
fn a_logarithmic_axis_from_zero_is_an_error() {
    let from_zero = Axis::new("").log().range(0.0, 1.0);
    let chart = Chart::scatter(&[1.0], &[1.0]).x(from_zero);
    assert!(chart.render().is_err());
}

#[test]
fn names_stay_text() {
    let name = "</text><script>\"&\u{0}";
    for figure in every_figure(&[1.0, 2.0], name) {
        let figure = figure.unwrap();
        assert_sound(&figure);

        let page = parse(&figure);
        let mut texts = page.descendants().filter_map(|node| node.text());
        assert!(texts.any(|text| text.contains("</text>")));
    }
}

#[test]
fn a_dot_lines_up_with_its_ticks_on_linear_and_logarithmic_axes() {
    let figure = Chart::scatter(&[1.0, 100.0, 1e4], &[0.0, 0.2, 0.5])
        .tips(&["a", "b", "c"])
        .x(Axis::new("x").log())
        .y(Axis::new("y").percent())
        .render()
        .unwrap();
    let page = parse(&figure);
    let element_saying = |text: &str| {
        let mut elements = page.descendants().filter(Node::is_element);
        elements
            .find(|node| node.text().map(str::trim) == Some(text))
            .unwrap()
    };

    let dot = element_saying("b").parent().unwrap();
    assert_eq!(number(dot, "cx"), number(element_saying("100"), "x"));
    assert_eq!(number(dot, "cy"), number(element_saying("20%"), "y"));
}

#[test]
fn what_is_surely_over_the_line_is_darkest() {
    let chances = [0.01, 0.09, 0.11, 0.9];
    let colours = Colours::close_call("p", 0.1);
    let lightness = lightness(four_squares().choropleth(&chances, colours));
    assert!(lightness[0] > lightness[1] && lightness[2] > lightness[3]);
    assert!(2 * lightness[3] < lightness[1]);
}

#[test]
fn equal_values_fade_as_their_uncertainty_grows() {
    let basemap = four_squares();
    let values = [1.0, 1.0, 1.0, 0.0];
    let uncertainty = [0.1, 0.5, 0.9, 0.1];
    let map = basemap.value_suppressing(&values, "value", &uncertainty, "sd", [0.3, 0.7]);

    let lightness = lightness(map);
    assert!(lightness[0] < lightness[1]);
    assert!(lightness[1] < lightness[2]);
}

#[test]
fn borders_go_only_round_groups() {
    let basemap = four_squares().borders(&[0, 0, 1, 1]).unwrap();
    let figure = basemap.blank().render().unwrap();
    let page = parse(&figure);
    let is_border = |node: &Node<'_, '_>| node.attribute("stroke") == Some("#444");
    let borders = page.descendants().find(is_border).unwrap();

    // Two groups of two squares have six outer sides each, one of them shared.
    let sides = borders.attribute("d").unwrap().matches('M').count();
    assert_eq!(sides, 11);
}

/// Any number at all, and often an ordinary, zero, missing or nearly constant one.
fn awkward_value() -> impl Strategy<Value = f64> {
    prop_oneof![
        any::<f64>(),
        -3.0..3.0,
        Just(0.0),
        Just(f64::NAN),
        1e9..1e9 + 1e-3
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn no_values_break_a_figure(
        values in prop::collection::vec(awkward_value(), 0..12),
        name in "\\PC{0,60}",
    ) {
        for figure in every_figure(&values, &name).iter().flatten() {
            assert_sound(figure);
        }
    }
}

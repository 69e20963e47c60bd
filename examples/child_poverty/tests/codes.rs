//! The Census Bureau's codes, in every numeric column.

use super::sheet::{Sheet, assert_contains};

const SPELLINGS: [&str; 40] = [
    "-666666666",
    "-999999999",
    "-888888888",
    "-222222222",
    "-333333333",
    "-555555555",
    "-666666666.0",
    "-6.66666666E+08",
    "-6.67E+08",
    "-6.7e8",
    "-7E+08",
    "-6,67E+08",
    "-667000000",
    "-666666688",
    "-666666700.0",
    "-666,666,666",
    "-666.666.666,00",
    "-666 666 666",
    "($666,666,666.00)",
    "−666666666",
    "-1.00E+09",
    "-5.56E+08",
    "-9223372036854775808",
    "-9.223372036854776e+18",
    "-9.22337E+18",
    "-9223372036854780000",
    "-",
    "–",
    "N",
    "(X)",
    "**",
    "***",
    "*****",
    ".",
    "250,000+",
    "250000+",
    "2,500-",
    "9.0+",
    "median-",
    "median+",
];

#[test]
fn a_code_in_a_covariate_gets_the_mean_and_is_counted() {
    let sheet = Sheet::full();
    let known = &sheet.read(&["income"]).unwrap().covariates[0].values[2..];
    let mean = known.iter().sum::<f64>() / known.len() as f64;

    for code in SPELLINGS {
        let coded = sheet.clone().set(2, "income", code).set(3, "income", code);
        let country = coded.read(&["income"]).unwrap();
        let values = &country.covariates[0].values;
        assert!((values[0] - mean).abs() < 1e-6, "{code}: {}", values[0]);
        assert_eq!(values[2..], *known);

        let note = country.notes.last().unwrap();
        assert_contains(note, &format!("In 2 rows, income is `{code}` ("));
        assert_contains(note, "stands in: Sim, S1 (01900); Sim, S1 (01901).");
    }
}

#[test]
fn a_code_of_the_users_own_is_a_gap_even_beside_one_of_the_bureaus() {
    let with = |first, second| {
        let sheet = Sheet::full().set(2, "income", first);
        sheet.set(3, "income", second).read(&["income"]).unwrap()
    };
    let coded = with("-999", "-666666666");
    assert_eq!(
        coded.covariates[0].values,
        with("", "").covariates[0].values
    );
    assert_contains(&coded.notes.join("\n"), "income is `-999` (a code");
}

#[test]
fn real_negative_amounts_are_not_taken_for_codes() {
    let amounts = [
        "-666",
        "-0.666666666",
        "666666666",
        "-700000000",
        "-666660000",
        "-6.5E+08",
        "-6.68E+08",
    ];
    for amount in amounts {
        let sheet = Sheet::full().set(2, "income", amount);
        let country = sheet.read(&["income"]).unwrap();
        assert_eq!(Ok(country.covariates[0].values[0]), amount.parse());
    }
}

#[test]
fn a_code_in_the_earlier_survey_or_the_official_estimate_makes_it_missing() {
    let sheet = Sheet::full();
    let earlier_columns = ["n_children_18", "p_acs_18", "se_acs_18"];
    let official_columns = ["saipe_pct", "saipe_lo", "saipe_hi"];
    for code in SPELLINGS {
        for column in [earlier_columns, official_columns].concat() {
            let country = sheet.clone().set(2, column, code).read(&[]).unwrap();
            let county = &country.counties[0];
            assert_eq!(county.earlier.is_none(), earlier_columns.contains(&column));
            assert_eq!(
                county.official.is_none(),
                official_columns.contains(&column)
            );
            assert_contains(&country.notes[0], &format!("{column} is `{code}` ("));
            assert_contains(&country.notes[0], "taken as missing: Sim, S1 (01900)");
        }
    }
}

#[test]
fn a_code_where_a_number_is_needed_is_refused_as_a_code() {
    let sheet = Sheet::full();
    for code in SPELLINGS {
        for column in ["n_children", "p_acs", "se_acs", "rucc", "pop2020"] {
            let coded = sheet.clone().set(5, column, code);
            coded.assert_refused(&[], &format!("row 5: {column} is `{code}` ("));
            coded.assert_refused(&[], "'s code for ");
        }
    }
}

#[test]
fn the_margin_of_a_controlled_estimate_is_explained() {
    for code in ["-555555555", "*****"] {
        let sheet = Sheet::full().set(5, "se_acs", code);
        sheet.assert_refused(&[], "the estimate was fixed to an independent total");
    }
}

#[test]
fn a_county_whose_recent_survey_was_not_published_is_left_out_and_named() {
    let mut sheet = Sheet::full();
    for column in ["n_children", "p_acs", "se_acs"] {
        sheet = sheet.set(2, column, "N");
    }
    let country = sheet.read(&[]).unwrap();
    assert_eq!(country.counties.len(), 59);
    assert_contains(&country.notes[0], "In 1 row, n_children is `N` (");
    assert_contains(&country.notes[0], "the county is left out: Sim, S1 (01900)");
}

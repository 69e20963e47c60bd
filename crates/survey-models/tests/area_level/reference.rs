//! Real data, against R's sae and against the truth.

use std::collections::HashMap;
use std::io::Read;

use approx::assert_relative_eq;
use wherenext_numerics::stats::mean;
use wherenext_survey_models::VarianceMethod::{MaximumLikelihood, Moments, Reml};
use wherenext_survey_models::*;

use crate::{Outcome, coverage};

fn text(path: &str) -> String {
    let bytes = std::fs::read(format!(
        "{}/{path}",
        std::env::var("WHERENEXT_REFERENCE").unwrap()
    ))
    .unwrap();
    if !path.ends_with(".gz") {
        return String::from_utf8(bytes).unwrap();
    }
    let mut text = String::new();
    flate2::read::GzDecoder::new(&bytes[..])
        .read_to_string(&mut text)
        .unwrap();
    text
}

/// A table's columns as numbers, with NaN for any other cell.
fn table(path: &str) -> HashMap<String, Vec<f64>> {
    let mut columns = HashMap::<String, Vec<f64>>::new();
    for row in
        csv::Reader::from_reader(text(path).as_bytes()).deserialize::<HashMap<String, String>>()
    {
        for (name, cell) in row.unwrap() {
            columns
                .entry(name)
                .or_default()
                .push(cell.parse().unwrap_or(f64::NAN));
        }
    }
    columns
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn the_milk_data_match_rs_sae() -> Outcome {
    let milk = table("reference/fay-herriot/milk.csv");
    let answers: serde_json::Value =
        serde_json::from_str(&text("reference/fay-herriot/milk.json"))?;
    let survey = Survey::new(&milk["yi"], &milk["SD"])?;
    let model = FayHerriot::new(Scale::Identity, &survey)
        .trend(Term::categories("area", &milk["MajorArea"]))?;

    for (name, method) in [("REML", Reml), ("ML", MaximumLikelihood), ("FH", Moments)] {
        let fit = model.clone().classic().method(method).fit()?;
        let coefficients = fit.coefficients().iter().map(|own| own.estimate);
        let results: [(_, Vec<f64>); 4] = [
            ("beta", coefficients.clone().map(|own| own.value).collect()),
            (
                "beta_se",
                coefficients.map(|own| own.standard_error).collect(),
            ),
            (
                "eblup",
                fit.areas().iter().map(|area| area.estimate).collect(),
            ),
            ("mse", fit.areas().iter().map(|area| area.mse).collect()),
        ];
        for (key, ours) in results {
            let theirs: Vec<f64> = serde_json::from_value(answers[name][key].clone())?;
            assert_relative_eq!(ours[..], theirs[..], max_relative = 1e-8);
        }
        let theirs = ["sigma2_v", "loglik"].map(|key| answers[name][key].as_f64().unwrap());
        assert_relative_eq!(
            [fit.area_variance(), fit.log_likelihood()][..],
            theirs,
            max_relative = 1e-8
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference folder, named by WHERENEXT_REFERENCE"]
fn defaults_are_accurate_and_honest_over_samples_of_californias_schools() -> Outcome {
    let counties = table("data/areas/school_counties.csv");
    let direct = table("data/areas/school_direct.csv.gz");
    let count = counties["meals"].len();

    for (variable, scale, most_rmse) in [
        ("score", Scale::Identity, 28.5),
        ("low", Scale::Logit, 0.14),
        ("low", Scale::Identity, 0.14),
    ] {
        let mut squares = Vec::new();
        let mut covered = vec![Vec::new(); 4];
        for first in (0..direct["sample"].len()).step_by(count) {
            let column = |name: &str| &direct[name][first..first + count];
            let estimates: Vec<_> = column(variable)
                .iter()
                .map(|&x| x.is_finite().then_some(x))
                .collect();
            let survey = Survey::new(&estimates, column(&format!("{variable}_se")))?
                .sizes(column("sampled"))?
                .populations(column("schools"))?;
            let fit = FayHerriot::new(scale, &survey)
                .trend(Term::covariate("meals", column("meals")))?
                .fit()?;

            for (county, interval) in fit.intervals(0.9)?.into_iter().enumerate() {
                let truth = counties[variable][county];
                squares.push((fit.areas()[county].estimate - truth).powi(2));
                covered[(column("sampled")[county] as usize).min(3)]
                    .push(coverage(&[interval], &[truth]));
            }
        }

        let rmse = mean(&squares).sqrt();
        let overall = mean(&covered.concat());
        let by_size: Vec<f64> = covered.iter().map(|own| mean(own)).collect();
        println!(
            "{variable}, {scale:?}: RMSE {rmse:.4}, coverage {overall:.3}, by sample size {by_size:.3?}"
        );
        assert!(rmse <= most_rmse && (0.85..=0.95).contains(&overall));
        assert!(by_size.iter().all(|&share| share >= 0.8));
    }
    Ok(())
}

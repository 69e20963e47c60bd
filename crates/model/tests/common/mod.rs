//! What the tests share.

use wherenext_model::CompiledModel;
use wherenext_traits::LogDensity;

/// Panics unless the gradient at `position` matches central differences.
pub fn assert_gradient(name: &str, model: &mut CompiledModel, position: &[f64]) {
    let mut gradient = vec![f64::NAN; position.len()];
    let value = model.value_and_gradient(position, &mut gradient);
    assert!(value.is_finite(), "{name} is {value} at {position:?}");
    assert_eq!(value, model.value(position), "{name}");
    for (i, claimed) in gradient.into_iter().enumerate() {
        let [ahead, behind] = [1e-6, -1e-6].map(|step| {
            let mut moved = position.to_vec();
            moved[i] += step;
            model.value(&moved)
        });
        let measured = (ahead - behind) / 2e-6;
        assert!(
            (claimed - measured).abs() < 1e-6 * (1.0 + measured.abs() + value.abs()),
            "{name}, coordinate {i}: {claimed}, not {measured}"
        );
    }
}

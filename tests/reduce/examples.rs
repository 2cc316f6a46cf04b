//! What the notes of Simpson's sessions say about their results.

use crate::support::{Ran, Sandbox, assert_near};

fn example(name: &str, flags: &[&str]) -> Ran {
    let sandbox = Sandbox::default();
    sandbox.fitbook(&["examples", name]).ok();
    sandbox.fitbook(&[&["run", &format!("{name}.toml"), "--json", "--strict"], flags].concat()).ok()
}

/// The least share of one band's width that another has, over the rows where the first is open.
fn least_share(ran: &Ran, part: &str, whole: &str) -> f64 {
    let widths = |id: &str| {
        let [lower, upper] = ["lower", "upper"].map(|end| ran.numbers(&format!("{id}.table.{end}")));
        upper.into_iter().zip(lower).map(|(upper, lower)| upper - lower)
    };
    widths(part).zip(widths(whole)).filter(|pair| pair.1 > 0.0).map(|(part, whole)| part / whole).fold(1.0, f64::min)
}

#[test]
fn eigenparameters_make_the_band_of_profiles_a_good_one() {
    let ran = example("simpson-decay", &[]);
    assert_eq!(
        [ran.at("profile.profiles.k1.verdict"), ran.at("simple_profile.profiles.theta1.verdict")],
        ["flat", "identifiable"]
    );
    // The two axes of a circle reach at least 1 / sqrt(2) of the way in any direction.
    assert!(least_share(&ran, "profiles", "region") > 0.69);
    assert!(least_share(&ran, "simple_profiles", "simple_region") < 0.6);
}

#[test]
fn a_common_factor_is_the_flat_direction_of_the_gradient() {
    let ran = example("simpson-morphogen", &[]);
    ran.numbers("eigen.eigenvectors.2").into_iter().for_each(|loading| assert_near(loading, 3f64.sqrt().recip(), 1e-9));
    assert!(least_share(&ran, "region", "simple_region") > 0.99 && least_share(&ran, "simple_region", "region") > 0.99);
}

#[test]
fn the_ratio_of_the_diffusivities_is_the_weak_direction() {
    let ran = example("simpson-scratch", &["--only", "eigen"]);
    let (values, weakest) = (ran.numbers("eigen.eigenvalues"), ran.numbers("eigen.eigenvectors.3"));
    assert!(ran.at("eigen.rank") == 4 && values[3] < 0.1 * values[2]);
    assert!(weakest[0] * weakest[1] < 0.0 && weakest[2].hypot(weakest[3]) < 0.1);
    assert!(ran.at("eigen.k") == 3 && ran.number("eigen.loglik_lost").abs() < 0.01);
}

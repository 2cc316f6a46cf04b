use fitbook::internals::density::{Family, Latent, fit, validate};
use fitbook::internals::numeric::{mean, standard_deviation};
use fitbook::internals::work::{Seed, Work};
use statrs::distribution::{Continuous, StudentsT};

use crate::clouds::{Cloud, Shape};
use crate::support::assert_near;
use crate::{assert_within, fitted, integral};

#[test]
fn one_component_is_students_predictive_distribution() {
    let variables = Cloud::new(Shape::Normal, 1, Seed(3)).variables(20);
    let (fitted, values) = (fitted(&variables, Family::Mixture), &variables[0].values);
    let mixture = fitted.mixture.unwrap();
    assert_eq!((mixture.components, mixture.latent), (1, Latent::Scales));
    let exact = StudentsT::new(mean(values), standard_deviation(values) * 1.05_f64.sqrt(), 19.0).unwrap();
    for x in [-4.0, 0.1, 2.0] {
        assert_within(fitted.joint.log_density(&[x]), exact.ln_pdf(x), 1e-7);
    }
}

#[test]
fn a_mixture_is_chosen_for_curves_and_clusters_alone() {
    for (shape, columns) in Shape::ALL.into_iter().flat_map(|shape| [(shape, 2), (shape, 6)]) {
        let family = Cloud::new(shape, columns, Seed(3)).fit(300).candidates[0].family;
        assert_eq!(family == Family::Mixture, matches!(shape, Shape::Curved | Shape::Clustered), "{shape:?} {columns}");
    }
}

#[test]
fn auto_keeps_no_copula_that_the_held_out_rows_reject_for_the_mixture() {
    // Too few fitted rows to show the curve clearly, and many held-out ones that do.
    for seed in 0..5 {
        let mut variables = Cloud::new(Shape::Curved, 2, Seed(seed)).variables(425);
        let held_out: Vec<_> = variables.iter_mut().map(|each| each.values.split_off(25)).collect();
        let fitted = fit(&variables, &held_out, Family::Auto, &Work::default()).unwrap();
        assert!(validate(&fitted, &held_out, &Work::default()).unwrap().mixture.is_none_or(|test| !test.fails(1)));
    }
}

#[test]
fn one_wild_row_does_not_hide_a_curve() {
    let mut variables = Cloud::new(Shape::Curved, 2, Seed(1)).variables(200);
    variables[0].values[0] = 1e6;
    assert_eq!(fit(&variables, &[], Family::Auto, &Work::default()).unwrap().candidates[0].family, Family::Mixture);
}

#[test]
fn a_conditional_follows_the_curve_and_splits_where_it_has_two_branches() {
    let joint = Cloud::new(Shape::Curved, 2, Seed(1)).fit(800).joint;
    let intervals = |name: &str, value: f64| {
        let conditional = joint.given(&[(name.to_owned(), value)]).unwrap();
        conditional.regions(&[0.9], &Work::default()).unwrap().regions[0].intervals.concat()
    };
    for (found, exact) in
        [(intervals("a", -1.0), vec![0.51, 1.49]), (intervals("b", 2.25), vec![-1.66, -1.31, 1.31, 1.66])]
    {
        assert_eq!(found.len(), exact.len());
        found.into_iter().zip(exact).for_each(|(found, exact)| assert_within(found, exact, 0.2));
    }
}

#[test]
fn a_mixtures_density_margins_conditionals_and_draws_agree() {
    let mut latents = Vec::new();
    for shape in Shape::ALL {
        let mut variables = Cloud::new(shape, 3, Seed(1)).variables(300);
        if matches!(shape, Shape::Normal) {
            // A gap in each column that has nothing to do with the dependence calls for normal scores.
            variables.iter_mut().flat_map(|each| &mut each.values).for_each(|value| *value += 3.0 * value.signum());
        }
        let fitted = fitted(&variables, Family::Mixture);
        latents.push(fitted.mixture.unwrap().latent);
        let (joint, row) = (fitted.joint, variables.iter().map(|each| each.values[0]).collect::<Vec<_>>());
        let known: Vec<_> = joint.names()[1..].iter().cloned().zip(row[1..].iter().copied()).collect();
        let conditional = joint.given(&known).unwrap();
        let margin = joint.of(&joint.names()[1..]).unwrap().log_density(&row[1..]);
        assert_within(conditional.log_density(&row[..1]), joint.log_density(&row) - margin, 1e-8);

        let range = [joint.quantile(0, 0.1), joint.quantile(0, 0.7)];
        assert_near(integral(range, 5000, |a| joint.margin_log_density(0, a).exp()), 0.6, 1e-3);
        for each in [joint.of(&joint.names()[..1]).unwrap(), conditional] {
            let draws = each.sample(10_000, &Work::default()).unwrap().remove(0);
            let inside = draws.iter().filter(|a| (range[0]..range[1]).contains(a)).count() as f64 / 1e4;
            assert_within(inside, integral(range, 5000, |a| each.log_density(&[a]).exp()), 0.015);
        }
    }
    assert!(latents.contains(&Latent::Scales) && latents.contains(&Latent::Scores), "{latents:?}");
}

#[test]
fn validation_sees_curves_and_clusters_that_a_copula_misses() {
    for (shape, columns) in Shape::ALL.into_iter().flat_map(|shape| [(shape, 2), (shape, 6)]) {
        let mut variables = Cloud::new(shape, columns, Seed(3)).variables(300);
        let held_out: Vec<_> = variables.iter_mut().map(|each| each.values.split_off(240)).collect();
        let fitted = fit(&variables, &held_out, Family::Gaussian, &Work::default()).unwrap();
        let p_value = validate(&fitted, &held_out, &Work::default()).unwrap().whole().p_value;
        assert_eq!(p_value < 0.01, matches!(shape, Shape::Curved | Shape::Clustered), "{shape:?} {columns} {p_value}");
    }
}

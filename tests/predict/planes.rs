//! Surfaces and ridges.

use crate::support::Ran;
use crate::{CHI2, LINE, LINE_WITH_NOISE, Line, assert_close, cell, fitted, line, run};

fn points(ran: &Ran, path: &str) -> Vec<[f64; 2]> {
    serde_json::from_value(ran.at(path).clone()).unwrap()
}

fn area(points: &[[f64; 2]]) -> f64 {
    points.windows(2).map(|pair| 0.5 * (pair[0][0] * pair[1][1] - pair[1][0] * pair[0][1])).sum()
}

#[track_caller]
fn assert_stays(points: &[[f64; 2]], function: impl Fn(f64, f64) -> f64, value: f64, tolerance: f64) {
    assert!(points.len() > 10);
    assert_close(
        &points.iter().map(|&[a, b]| function(a, b)).collect::<Vec<_>>(),
        &vec![value; points.len()],
        tolerance,
    );
}

#[test]
fn the_regions_of_a_line_are_its_ellipses() {
    let settings = "of = ['a', 'b']\nlevels = [0.95, 0.5]\ngrid = { b = [1.5, 2], a = [0, 1, 2] }";
    let ran = run(&[line(LINE), cell("surface", "surface", settings)]).ok();
    for (k, threshold) in [CHI2[1], 4f64.ln()].into_iter().enumerate() {
        let contour = points(&ran, &format!("surface.contours.{k}.points"));
        assert_eq!(ran.at(&format!("surface.contours.{k}.closed")), true);
        assert_stays(&contour, |a, b| Line { a, b }.deviance(), threshold, 0.01);
        let exact = std::f64::consts::PI * threshold * 0.25 / (6.0 * Line::SPREAD).sqrt();
        assert_close(&[area(&contour) / exact], &[1.0], 0.01);
    }
    let expected = [1.5, 2.0].map(|b| [0.0, 1.0, 2.0].map(|a| Line { a, b }.deviance()));
    assert_close(&ran.numbers("surface.table.deviance"), expected.as_flattened(), 1e-4);
}

#[test]
fn estimated_noise_gives_the_region_of_fishers_f_in_any_expressions() {
    let ran = run(&[line(LINE_WITH_NOISE), cell("surface", "surface", "of = ['a + 5 * b', 'a']")]).ok();
    let ratio = |end: f64, a: f64| Line { a, b: (end - a) / 5.0 }.squares() / Line::fitted().squares();
    assert_stays(&points(&ran, "surface.contours.0.points"), ratio, 1.0 + 2.0 * 6.94427191 / 4.0, 0.02);
}

#[test]
fn a_slice_holds_what_a_profile_moves() {
    let model = "param a = 0\nparam b = 0\nparam c = 0\nu ~ normal(a + c, 1)\nv ~ normal(b, 1)\nw ~ normal(c, 1)";
    let ran = run(&[
        fitted("u,v,w\n0,0,0", model, ""),
        cell("profile", "surface", "of = ['b', 'a']"),
        cell("slice", "surface", "of = ['b', 'a']\nhold = true"),
    ])
    .ok();
    assert_stays(&points(&ran, "profile.contours.0.points"), |b, a| 0.5 * a * a + b * b, CHI2[1], 0.01);
    assert_stays(&points(&ran, "slice.contours.0.points"), |b, a| a * a + b * b, CHI2[1], 0.01);
}

#[test]
fn a_banana_is_followed_round_its_bend_either_way() {
    let model = "param a = 0.1\nparam b = 0\nu ~ normal(a, 1)\nv ~ normal(b - a^2, 0.3)";
    let cells = [cell("along", "surface", "of = ['a', 'b']"), cell("across", "surface", "of = ['b', 'a']")];
    let ran = run(&[fitted("u,v\n0,0", model, ""), cells.concat()]).ok();
    let deviance = |a: f64, b: f64| a * a + ((b - a * a) / 0.3).powi(2);
    let [along, across] = ["along", "across"].map(|id| points(&ran, &format!("{id}.contours.0.points")));
    assert_stays(&along, deviance, CHI2[1], 0.02);
    assert_stays(&across, |b, a| deviance(a, b), CHI2[1], 0.02);
    assert_close(&[area(&along), area(&across)], &[std::f64::consts::PI * CHI2[1] * 0.3; 2], 0.06);
}

#[test]
fn a_region_follows_a_bound_and_may_come_in_pieces() {
    let model = "param a = 1 in [-5, 5]\nparam b = 1 in [0, 9]\nu ~ normal(a^2, 0.5)\nv ~ normal(b, 1)";
    let ran = run(&[fitted("u,v\n4,1", model, ""), cell("surface", "surface", "of = ['a', 'b']")]).ok();
    let pieces = [0, 1].map(|k| points(&ran, &format!("surface.contours.{k}.points")));
    assert!(pieces[0][0][0] * pieces[1][0][0] < 0.0 && ran.at("surface.contours.0.closed") == false);
    let free: Vec<[f64; 2]> = pieces.concat().into_iter().filter(|point| point[1] != 0.0).collect();
    assert!(free.len() < pieces.concat().len() && free.iter().all(|point| point[1] > 0.0));
    assert_stays(&free, |a, b| 4.0 * (a * a - 4.0).powi(2) + (b - 1.0).powi(2), CHI2[1], 0.02);
}

#[test]
fn a_ring_is_outlined_with_its_hole() {
    for sd in [0.003, 0.1, 0.75] {
        let model = format!("param a = 1\nparam b = 1\ny ~ normal(a^2 + b^2, {sd})\nz ~ normal(a, 1000)");
        let ran = run(&[fitted("y,z\n2,1", &model, ""), cell("surface", "surface", "of = ['a', 'b']")]).ok();
        assert_eq!(ran.at("surface.contours").as_array().unwrap().len(), 2);
        for (k, side) in [1.0, -1.0].into_iter().enumerate() {
            let (contour, square) =
                (points(&ran, &format!("surface.contours.{k}.points")), 2.0 + side * sd * CHI2[1].sqrt());
            assert_eq!(ran.at(&format!("surface.contours.{k}.closed")), true);
            assert_stays(&contour, |a, b| (a * a + b * b - 2.0) / sd, side * CHI2[1].sqrt(), 0.01);
            assert_close(&[area(&contour) / (std::f64::consts::PI * square)], &[side], 0.01);
        }
    }
}

#[test]
fn pieces_that_lie_behind_each_other_both_ways_are_all_outlined() {
    let model = "param a = 1 in [-4, 4]\nparam b = 1 in [-4, 4]\ny ~ normal(a^2, 0.005)\nz ~ normal(b^2, 0.005)";
    let ran = run(&[fitted("y,z\n2,1", model, ""), cell("surface", "surface", "of = ['a', 'b']")]).ok();
    assert_eq!(ran.at("surface.contours").as_array().unwrap().len(), 4);
    let pieces = [0, 1, 2, 3].map(|k| points(&ran, &format!("surface.contours.{k}.points")));
    for signs in [[true, true], [true, false], [false, true], [false, false]] {
        let piece = pieces.iter().find(|piece| piece[0].map(|value| value > 0.0) == signs).unwrap();
        assert_stays(piece, |a, b| (a * a - 2.0).hypot(b * b - 1.0) / 0.005, CHI2[1].sqrt(), 0.01);
    }
}

#[test]
fn a_ring_too_thin_to_follow_is_not_called_closed() {
    let model = "param a = 1\nparam b = 1\ny ~ normal(a^2 + b^2, 1e-6)\nz ~ normal(a, 100)";
    let ran = run(&[fitted("y,z\n2,1", model, ""), cell("surface", "surface", "of = ['a', 'b']")]).ok();
    assert!(ran.warnings("surface").contains("misses part of the region"));
    assert_eq!(ran.at("surface.contours.0.closed"), false);
}

#[test]
fn the_region_of_a_product_is_open() {
    let model = "param a = 1 log\nparam b = 1 log\ny ~ normal(a * b, 0.1)";
    let ran = run(&[fitted("y\n2", model, ""), cell("surface", "surface", "of = ['a', 'b']")]).ok();
    assert_eq!(ran.at("surface.contours.0.closed"), false);
    let contour = points(&ran, "surface.contours.0.points");
    assert!(contour.iter().all(|[a, b]| (a * b - 2.0).abs() < 0.101 * CHI2[1].sqrt()));
    assert!(contour.iter().any(|point| point[0] > 100.0) && contour.iter().any(|point| point[1] > 100.0));
}

#[test]
fn the_ridge_of_a_sum_of_squares_is_a_circle_crossed_by_a_ray() {
    let model = "param a = 1 in [0, 5]\nparam b = 1 in [0, 5]\nparam s = 1 log\ny ~ normal(a^2 + b^2, s)";
    let ran = run(&[
        fitted("y\n8\n9\n10", model, ""),
        cell("field", "ridge", "of = ['a', 'b']\ngrid = { a = [1, 3], b = [0.5, 2] }"),
        cell("fitted", "ridge", "of = ['b', 'a']"),
        cell("other", "ridge", "of = ['a', 'b']\nthrough = { a = 1, b = 2 }"),
    ])
    .ok();
    assert_close(&ran.numbers("field.table.slope"), &[-2.0, -0.5, -6.0, -1.5], 1e-9);
    assert_stays(&points(&ran, "fitted.curve.points"), f64::hypot, 3.0, 2e-3);
    assert_stays(&points(&ran, "other.curve.points"), f64::hypot, 5f64.sqrt(), 2e-3);
    assert_stays(&points(&ran, "other.transversal.points"), |a, b| b - 2.0 * a, 0.0, 2e-3);
}

#[test]
fn slopes_are_on_the_scales_of_the_search() {
    let model =
        "param k1 = 0.2 in [0.001, 10] log\nparam k2 = 0.1 in [0, 1]\nx' = -(k1 + k2) * x\nx(0) = 8\ny ~ normal(x, 1)";
    let ran = run(&[
        fitted("t,y\n1,4\n2,2", model, ""),
        cell("field", "ridge", "of = ['k1', 'k2']\ngrid = { k1 = [0.01, 0.5], k2 = [0.3] }"),
        cell("whole", "ridge", "of = ['k1', 'k2']"),
    ])
    .ok();
    assert_close(&ran.numbers("field.table.slope"), &[-0.01, -0.5], 1e-6);
    assert_stays(&points(&ran, "whole.curve.points"), |k1, k2| k1 + k2, 2f64.ln(), 1e-3);
}

//! Intervals of models with change points, a peak's place or a frequency. Given those they are linear, so a fine grid of
//! them gives the exact ends.

use crate::support::Ran;
use crate::{CHI2, assert_close, cell, fitted, run};

const SD: f64 = 0.6;
const BOUNDS: [f64; 2] = [0.5, 29.0];

/// `b + s * shape(x, m)` at `x` = 0, 2, ..., 30 past an origin.
struct Case {
    /// With `X` for `x`.
    law: &'static str,
    shape: fn(f64, f64) -> f64,
    y: [f64; 16],
}

const HINGE: Case = Case {
    law: "b + s * max(X - m, 0)",
    shape: |x, m| (x - m).max(0.0),
    y: [0.34, 0.56, 0.53, 1.16, 0.85, 1.08, 1.51, 1.51, 1.29, 0.93, 1.15, 1.51, 2.19, 2.77, 2.62, 2.92],
};
const PLATEAU: Case = Case {
    law: "b + s * min(X - m, 0)",
    shape: |x, m| (x - m).min(0.0),
    y: [1.40, 2.63, 3.04, 3.63, 4.77, 3.68, 4.62, 4.21, 4.94, 5.60, 4.99, 5.30, 3.85, 5.09, 4.46, 6.07],
};
const STEP: Case = Case {
    law: "b + s * (X > m)",
    shape: |x, m| f64::from(x > m),
    y: [1.08, 0.92, 1.38, 1.06, 0.68, 1.22, 1.78, 1.57, 1.88, 1.54, 1.93, 2.32, 0.90, 2.17, 1.55, 1.86],
};
const LATE_STEP: Case = Case {
    y: [0.64, 1.38, 1.62, 1.62, 2.09, 0.77, 1.33, 0.78, 1.45, 1.88, 2.38, 1.75, 2.19, 2.97, 2.64, 2.64],
    ..STEP
};
const PEAK: Case = Case {
    law: "b + s * exp(-(X - m)^2 / 8)",
    shape: |x, m| (-(x - m).powi(2) / 8.0).exp(),
    y: [0.64, 1.38, 1.62, 1.62, 2.11, 1.01, 2.42, 2.58, 1.24, 0.82, 1.10, 0.45, 0.89, 1.67, 1.34, 1.34],
};
const WAVE: Case = Case {
    law: "b + s * sin(m * X / 20)",
    shape: |x, m| (m * x / 20.0).sin(),
    y: [0.34, 1.30, 0.78, 0.51, 0.38, 1.57, 2.15, 1.24, 0.55, 0.75, 1.29, 0.74, 0.13, 0.52, 0.93, 0.95],
};

impl Case {
    fn at(&self, x: &str) -> String {
        self.law.replace('X', x)
    }

    fn run(&self, origin: f64, last: String) -> Ran {
        let rows: String = (0..16).map(|k| format!("\n{},{}", origin + 2.0 * k as f64, self.y[k])).collect();
        let ([lower, upper], start) = (BOUNDS.map(|bound| origin + bound), origin + 15.0);
        let declared = format!("param b = 1\nparam s = 1\nparam m = {start} in [{lower}, {upper}]");
        run(&[fitted(&format!("x,y{rows}"), &format!("{declared}\ny ~ normal({}, {SD})", self.at("x")), ""), last]).ok()
    }

    /// The ends of `u b + v s + w`, where `weights` gives those for each `m`.
    fn ends(&self, weights: impl Fn(f64) -> [f64; 3]) -> [f64; 2] {
        let mean = |values: &[f64]| values.iter().sum::<f64>() / 16.0;
        let regression = |m: f64| {
            let h = Vec::from_iter((0..16).map(|k| (self.shape)(2.0 * f64::from(k), m)));
            let (centre, level) = (mean(&h), mean(&self.y));
            let spread: f64 = h.iter().map(|h| (h - centre).powi(2)).sum();
            let s = h.iter().zip(self.y).map(|(h, y)| (h - centre) * y).sum::<f64>() / spread;
            let squares = self.y.iter().map(|y| (y - level).powi(2)).sum::<f64>() - s * s * spread;
            let [u, v, w] = weights(m);
            (squares, u * (level - s * centre) + v * s + w, u * u / 16.0 + (v - u * centre).powi(2) / spread)
        };
        let grid = (1000.0 * BOUNDS[0]) as u32..=(1000.0 * BOUNDS[1]) as u32;
        let all = Vec::from_iter(grid.map(|k| regression(f64::from(k) / 1000.0)));
        let limit = all.iter().map(|each| each.0).fold(f64::INFINITY, f64::min) + CHI2[0] * SD * SD;
        all.iter().filter(|each| each.0 <= limit).fold(
            [f64::MAX, f64::MIN],
            |[lower, upper], (squares, value, variance)| {
                let reach = ((limit - squares) * variance).sqrt();
                [lower.min(value - reach), upper.max(value + reach)]
            },
        )
    }

    fn band(&self, x: f64) -> [f64; 2] {
        self.ends(|m| [1.0, (self.shape)(x, m), 0.0])
    }
}

fn interval(ran: &Ran, row: usize) -> [f64; 2] {
    ["lower", "upper"].map(|end| ran.numbers(&format!("profile.estimates.{end}"))[row])
}

fn places() -> Vec<f64> {
    Vec::from_iter((0..16).map(|k| 0.7 + 2.0 * f64::from(k)))
}

#[test]
fn a_band_reaches_every_valley_and_cusp_whatever_the_origin() {
    let smooth = [(PEAK, 1990.0), (WAVE, 0.0)];
    for (case, origin) in
        [(HINGE, 0.0), (HINGE, 1990.0), (PLATEAU, 1990.0), (STEP, 0.0), (LATE_STEP, 1990.0)].into_iter().chain(smooth)
    {
        let x = Vec::from_iter(places().iter().map(|x| origin + x));
        let ran = case.run(origin, cell("band", "predict", &format!("grid = {{ x = {x:?} }}")));
        for (k, end) in ["lower", "upper"].into_iter().enumerate() {
            let exact = Vec::from_iter(places().into_iter().map(|x| case.band(x)[k]));
            assert_close(&ran.numbers(&format!("band.table.{end}")), &exact, 5e-3);
        }
    }
}

#[test]
fn so_does_the_profile_of_the_curve() {
    for case in [HINGE, PLATEAU, STEP, PEAK] {
        let of = Vec::from_iter(places().iter().map(|x| case.at(&x.to_string())));
        let ran = case.run(0.0, cell("profile", "profile", &format!("of = {of:?}")));
        places().iter().enumerate().for_each(|(row, &x)| assert_close(&interval(&ran, row), &case.band(x), 5e-3));
    }
}

#[test]
fn the_parameters_cover_every_piece_of_the_region() {
    for (case, origin) in [(STEP, 0.0), (STEP, 1990.0), (LATE_STEP, 0.0), (PEAK, 0.0), (PEAK, 1990.0), (WAVE, 0.0)] {
        let ran = case.run(origin, cell("profile", "profile", ""));
        assert_close(&interval(&ran, 0), &case.ends(|_| [1.0, 0.0, 0.0]), 5e-3);
        assert_close(&interval(&ran, 1), &case.ends(|_| [0.0, 1.0, 0.0]), 5e-3);
        assert_close(&interval(&ran, 2), &case.ends(|m| [0.0, 0.0, origin + m]), 5e-3);
    }
}

/// A pulse holds the rows from `first` to `last`, so trying every such pair gives the whole region.
#[test]
fn two_jumps_reach_every_piece_however_the_pulse_is_written() {
    let x = Vec::from_iter((0..31).map(|k| f64::from(k) + 0.48 * f64::from(k * k).sin()));
    for scramble in [2, 3, 5, 7] {
        let noise = |k: u32| 0.85 * f64::from(scramble * k * k + k).sin();
        let y = Vec::from_iter((0..31).map(|k| 1.0 + 1.3 * f64::from((10..21).contains(&k)) + noise(k)));
        // The misfit, and the mean and the count of the rows outside and inside.
        let regression = |(first, last): (usize, usize)| {
            let (inside, n) = (y[first..=last].iter().sum::<f64>(), (last + 1 - first) as f64);
            let levels = [[(y.iter().sum::<f64>() - inside) / (31.0 - n), 31.0 - n], [inside / n, n]];
            (first, last, -levels.iter().map(|[mean, n]| n * mean * mean).sum::<f64>(), levels)
        };
        let pulses =
            Vec::from_iter((1..30).flat_map(|first| (first..30).map(move |last| (first, last))).map(regression));
        let limit = pulses.iter().map(|pulse| pulse.2).fold(f64::MAX, f64::min) + CHI2[0] * SD * SD;
        let region = Vec::from_iter(pulses.iter().filter(|pulse| pulse.2 < limit));
        let hull = |all: Vec<[f64; 2]>| all.into_iter().reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap();
        // Of `u start + v end`, where `v` is not negative.
        let range = |[u, v]: [f64; 2]| {
            let own = |first: usize, last: usize| {
                [0, 1].map(|k| u * x[first - usize::from((k == 0) == (u > 0.0))] + v * x[last + k])
            };
            hull(region.iter().map(|pulse| own(pulse.0, pulse.1)).collect())
        };
        let band = |at: f64| {
            let own = |&&(first, last, misfit, levels): &&(usize, usize, f64, [[f64; 2]; 2])| {
                let can_be = [at < x[first] || at > x[last], x[first - 1] < at && at < x[last + 1]];
                let ends =
                    move |[mean, n]: [f64; 2]| [-1.0, 1.0].map(|side| mean + side * ((limit - misfit) / n).sqrt());
                (0..2).filter(move |&k| can_be[k]).map(move |k| ends(levels[k]))
            };
            hull(region.iter().flat_map(own).collect())
        };

        let rows: String = x.iter().zip(&y).map(|(x, y)| format!("\n{x},{y}")).collect();
        for (pulse, [m, w], weights) in [
            ("(x > m) * (x < w)", [9.5, 20.5], [[1.0, 0.0], [0.0, 1.0]]),
            ("(x > m) * (x < m + w)", [9.5, 11.0], [[1.0, 0.0], [-1.0, 1.0]]),
            ("(abs(x - m) < w)", [15.0, 5.5], [[0.5, 0.5], [-0.5, 0.5]]),
        ] {
            let declared =
                format!("param m = {m} in [1, 29]\nparam w = {w} in [1, 29]\nparam b = 1\nparam s = 1 in [0, 9]");
            let fit = fitted(&format!("x,y{rows}"), &format!("{declared}\ny ~ normal(b + s * {pulse}, {SD})"), "");
            let predict = cell("band", "predict", &format!("grid = {{ x = {:?} }}", places()));
            let ran = run(&[fit, cell("profile", "profile", ""), predict]).ok();
            (0..2).for_each(|row| assert_close(&interval(&ran, row), &range(weights[row]), 5e-3));
            for (k, end) in ["lower", "upper"].into_iter().enumerate() {
                let exact = Vec::from_iter(places().into_iter().map(|at| band(at)[k]));
                assert_close(&ran.numbers(&format!("band.table.{end}")), &exact, 5e-3);
            }
        }
    }
}

/// A straight line fits, and with `m` far below the rows it does so for any intercept.
#[test]
fn a_hinge_that_may_lie_anywhere_below_the_rows_leaves_its_intercept_open() {
    for slope in [0.0, 0.03, 0.05] {
        let rows: String = (0..28)
            .map(|x: u32| format!("\n{x},{}", 1.0 + slope * f64::from(x) + 0.7 * f64::from(x * x).sin()))
            .collect();
        let model =
            "param a = 1\nparam m = 12\nparam b = 0.04\nparam s = 0.5 log\ny ~ normal(a + b * max(x - m, 0), s)";
        let ran = run(&[fitted(&format!("x,y{rows}"), model, ""), cell("profile", "profile", "of = 'a'")]).ok();
        assert!(ran.at("profile.profiles.a.intervals.0.lower").is_null(), "{slope}");
        assert_eq!(ran.at("profile.profiles.a.intervals.0.upper").is_null(), slope == 0.0);
    }
}

#[test]
fn pieces_do_not_join_across_a_ridge() {
    let y = |x: u32| 0.9 * f64::from(x >= 30) + f64::from(x * x + 3 * x).sin();
    let rows: String = (0..60).map(|x| format!("\n{x},{}", y(x))).collect();
    let model = "param m = 29.5 in [0.5, 58.5]\nparam a = 0\nparam b = 1\ny ~ normal(a + b * (x > m), 0.8)";
    let ran = run(&[fitted(&format!("x,y{rows}"), model, ""), cell("profile", "profile", "of = 'm'")]).ok();
    let explained = |rows: std::ops::Range<u32>| rows.clone().map(y).sum::<f64>().powi(2) / rows.len() as f64;
    let gain = |first: u32| (explained(0..first) + explained(first..60)) / 0.64;
    let best = (1..60).map(gain).fold(0.0, f64::max);
    let is_inside = |first: u32| (1..60).contains(&first) && best - gain(first) < CHI2[0];
    let edges = Vec::from_iter((0..60).filter(|&x| is_inside(x) != is_inside(x + 1)).map(f64::from));
    assert!(edges.len() > 4);
    let piece = |k: usize| ran.numbers(&format!("profile.profiles.m.intervals.0.pieces.{k}"));
    assert_close(&Vec::from_iter((0..edges.len() / 2).flat_map(piece)), &edges, 1e-3);
}

#[test]
fn a_phase_inside_a_kink_keeps_to_one_period() {
    let y = |x: u32| 2.0 * (f64::from(x) * 0.5 - 1.0).cos().max(0.0) + 0.5 * f64::from(x * x).sin();
    let rows: String = (0..25).map(|x| format!("\n{x},{}", y(x))).collect();
    let model = "param ph = 1\nparam a = 2 log\ny ~ normal(a * max(0, cos(x / 2 - ph)), 1.5)";
    let ran = run(&[fitted(&format!("x,y{rows}"), model, ""), cell("profile", "profile", "")]).ok();
    assert_close(&interval(&ran, 0), &[1.0; 2], 1.5);
}

/// In every other subject, a low value at `x = 2` puts the best lag just there.
#[test]
fn many_lags_that_rest_on_cusps_leave_the_slope_its_interval() {
    let observed = |g: u32, x: u32| match x {
        2 if g.is_multiple_of(2) => -0.5,
        _ => (f64::from(x) - 1.9).max(0.0) + 0.1 * f64::from(7 * g + 13 * x).sin(),
    };
    let rows: String = (0..16).flat_map(|g| (0..6).map(move |x| format!("\n{g},{x},{}", observed(g, x)))).collect();
    let model = "param s = 1\nparam lag = 1 in [0, 4] per g\ny ~ normal(s * max(x - lag, 0), 0.3)";
    let band = cell("band", "predict", "grid = { g = [0], x = [1.9, 1.95, 2] }");
    let ran = run(&[fitted(&format!("g,x,y{rows}"), model, ""), cell("profile", "profile", "of = 's'"), band]).ok();
    assert_eq!(ran.warnings("fit") + &ran.warnings("profile"), "");
    assert!(ran.numbers("band.table.upper").iter().all(|upper| (0.0..1.0).contains(upper)));

    // Given the slope, each subject's lag is found on its own.
    let deviance = |s: f64| {
        let squares =
            |g: u32, lag: f64| (0..6).map(|x| (observed(g, x) - s * (f64::from(x) - lag).max(0.0)).powi(2)).sum();
        let least = |g: u32| (0..=4000).map(|k| squares(g, f64::from(k) / 1000.0)).fold(f64::INFINITY, f64::min);
        (0..16).map(least).sum::<f64>() / 0.09
    };
    let lowest = deviance(ran.numbers("profile.estimates.value")[0]);
    assert_close(&interval(&ran, 0).map(|end| deviance(end) - lowest), &[CHI2[0]; 2], 0.01);
}

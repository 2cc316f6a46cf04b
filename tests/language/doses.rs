use fitbook::internals::solve::Paths;
use fitbook::internals::table::{Column, Table};

use crate::rig::{Rig, assert_close, assert_solves, refusal, times};
use crate::{assert_refused, session, support};

const AT: [f64; 8] = [0.5, 3.0, 7.5, 13.0, 20.5, 26.0, 41.0, 70.0];
const K: f64 = 0.07;

/// Rows of numbers under a header, as in `TIME AMT; 0 100`.
fn records(text: &str) -> Table {
    let rows: Vec<Vec<&str>> = text.split(';').map(|row| row.split_whitespace().collect()).collect();
    let column = |(index, name): (usize, &&str)| {
        Column::of_numbers(*name, rows[1..].iter().map(|row| row[index].parse().unwrap_or(f64::NAN)))
    };
    Table::new(rows[0].iter().enumerate().map(column))
}

fn model(rest: &str) -> String {
    format!("param k = {K}\nA' = -k * A\ndoses given into A\n{rest}\ny ~ normal(A, 1)")
}

/// What is left at `t` of doses that begin at `starts`, each given over `duration`.
fn left(t: f64, amount: f64, duration: f64, starts: impl IntoIterator<Item = f64>) -> f64 {
    let one = |age: f64| match duration {
        _ if age < 0.0 => 0.0,
        0.0 => amount * (-K * age).exp(),
        _ => amount / duration / K * ((-K * (age - duration).max(0.0)).exp() - (-K * age).exp()),
    };
    starts.into_iter().map(|start| one(t - start)).sum()
}

fn every(interval: f64, counts: std::ops::RangeInclusive<i32>, from: f64) -> impl Iterator<Item = f64> {
    counts.map(move |count| from + interval * f64::from(count))
}

/// At the rows that are observations.
fn fitted(ran: &support::Ran) -> Vec<f64> {
    ran.numbers("fit.table.fitted").into_iter().filter(|value| !value.is_nan()).collect()
}

#[track_caller]
fn assert_doses(rest: &str, table: &str, exact: impl Fn(f64) -> f64) {
    assert_solves(&model(rest), &times(&AT), &records(table), &AT.map(exact));
}

#[test]
fn repeats_lags_and_fractions_superpose() {
    let own = "param lag = 1.2\nparam F = 0.7\nlag A = lag\nfraction A = F * given.share";
    let table = "time amt ii addl rate share; 0 100 12 2 . 1; 5 40 . . 4 0.5; 6 . . . . .";
    assert_doses(own, table, |t| left(t, 70.0, 0.0, every(12.0, 0..=2, 1.2)) + left(t, 14.0, 3.5, [6.2]));
    let own = "param r = 9\nparam d = 4.4\nrate A = r\nduration A = d";
    let table = "TIME AMT RATE DUR; 0 90 -1 .; 1 50 -2 .; 12 20 0 2";
    assert_doses(own, table, |t| left(t, 90.0, 10.0, [0.0]) + left(t, 50.0, 4.4, [1.0]) + left(t, 20.0, 2.0, [12.0]));
}

#[test]
fn a_reset_ends_what_is_pending() {
    let table = "TIME AMT EVID II ADDL RATE; 0 100 1 12 9 20; 15 . 3 . . .; 24 50 1 . . .; 40 10 4 . . .";
    assert_doses("param a = 3\nA(0) = a", table, |t| match t {
        ..15.0 => left(t, 3.0, 0.0, [0.0]) + left(t, 100.0, 5.0, [0.0, 12.0]),
        ..40.0 => left(t, 3.0, 0.0, [15.0]) + left(t, 50.0, 0.0, [24.0]),
        _ => left(t, 13.0, 0.0, [40.0]),
    });
}

#[test]
fn a_steady_state_is_the_sum_of_all_earlier_doses() {
    for (lag, rate, duration) in [(0.7, 0.0, 0.0), (9.3, 16.0, 5.0), (2.2, 2.5, 32.0)] {
        let own = format!("param lag = {lag}\nparam F = 0.8\nlag A = lag\nfraction A = F\narea' = A");
        let table = format!("TIME AMT II SS ADDL RATE; 0 100 12 1 1 {rate}");
        assert_doses(&own, &table, |t| left(t, 80.0, duration, every(12.0, -99..=1, lag)));
    }
    let table = "TIME AMT II SS; 0 100 24 1; 12 50 24 2; 24 100 24 1";
    assert_doses("", table, |t| match t {
        ..12.0 => left(t, 100.0, 0.0, every(24.0, -99..=0, 0.0)),
        ..24.0 => left(t, 100.0, 0.0, every(24.0, -99..=0, 0.0)) + left(t, 50.0, 0.0, every(24.0, -99..=0, 12.0)),
        _ => left(t, 100.0, 0.0, every(24.0, -99..=0, 24.0)),
    });
    assert_doses("", "TIME AMT SS RATE; 0 0 1 5", |t| 5.0 / K * (-K * t).exp());
}

#[test]
fn a_drug_that_stays_for_years_has_its_steady_state() {
    let text = model("").replace("0.07", "2e-5");
    let exact = AT.map(|t| 100.0 * (-2e-5 * t).exp() / -(-2e-5f64 * 12.0).exp_m1());
    let mut rig = Rig::build(&text, &times(&AT), &records("TIME AMT II SS; 0 100 12 1"), Paths::Fastest).unwrap();
    assert_close(&rig.values(), &exact, 1e-9, &text);
}

#[test]
fn a_saturable_steady_state_is_where_repeated_doses_lead() {
    let text = "param vmax = 12\nparam km = 30\nparam ka = 1.1\ngut -> A: ka * gut\nA -> : vmax * A / (km + A)\n\
        R' = 1 - R * (1 + A / 100) / 20\nR(-6000) = 20\ndoses given into gut\ny ~ normal(A + 10 * R, 1)";
    let long = records("TIME AMT II ADDL; -6000 100 12 500");
    let wanted = Rig::build(text, &times(&AT), &long, Paths::Fastest).unwrap().values();
    assert_solves(text, &times(&AT), &records("TIME AMT II SS; 0 100 12 1"), &wanted);
    assert!(refusal(text, &times(&AT), &records("TIME AMT II SS; 0 150 12 1")).contains("no steady state"));
}

#[test]
fn bad_records_are_named_with_their_rows() {
    for (rest, table, words) in [
        ("", "TIME AMT EVID; 0 1 1; 1 1 101", "row 2: `EVID` is 101"),
        ("", "TIME AMT SS II; 0 1 3 12", "`SS` is 3"),
        ("", "TIME AMT SS; 0 1 1", "needs an interval"),
        ("", "TIME AMT ADDL II; 0 1 1.5 2", "must be a count"),
        ("", "TIME AMT ADDL II; 0 1 1e18 1e-9", "at most"),
        ("", "TIME AMT RATE; 0 1 -1", "rate A = …"),
        ("", "TIME AMT RATE; 0 1 -2", "duration A = …"),
        ("", "TIME AMT RATE DUR; 0 1 2 3", "does not give"),
        ("", "TIME AMT CMT; 0 1 2", "`A` (1)"),
        ("", "TIME AMT EVID; 0 . 1", "no `AMT`"),
        ("", "TIME AMT; . 1", "no `TIME`"),
        ("", "TIME AMT EVID; 0 1 1; 9 . 0; 0 1 4", "starts again"),
        ("", "TIME AMT EVID CMT; 0 1 1 1; 9 . 2 -1", "turns a compartment off"),
        ("duration A = 2", "TIME AMT; 0 1", "whose `RATE` is -2"),
        ("", "ID TIME AMT; 1 0 1; 2 0 1", "per ID"),
        ("lag A = 13", "TIME AMT SS II; 0 1 1 12", "longer than `II`"),
        ("fraction A = given.F", "TIME AMT F; 0 1 .", "amount is missing"),
    ] {
        let error = refusal(&model(rest), &times(&AT), &records(table));
        assert!(error.contains(words), "{table}\n{error}");
    }
    let plain = "A' = -A\nat given.TIME: A = A + given.AMT\ny ~ normal(A, 1)";
    assert!(refusal(plain, &times(&AT), &records("TIME AMT ADDL; 0 1 2")).contains("doses given into"));
    assert_refused(&[
        ("A' = 0\nlag A = 1", "none feeds `A`"),
        ("A' = 0\ndoses d into A\nlag A = 1\nlag A = 2", "two `lag` lines"),
        ("A' = 0\ndoses d into A\nfraction A = A", "cannot depend on a state"),
        ("A' = 0\ndoses d into A\ndoses e into A", "one `doses` line"),
    ]);
}

#[test]
fn rows_of_one_time_keep_the_order_of_their_file() {
    let data = "ID,TIME,AMT,ADDL,II,CMT,MDV,y\n1,0,.,.,.,.,0,0\n1,0,1,1,5,A,1,0\n1,0,.,.,.,.,0,0\n1,5,.,.,.,.,0,0\n\
        1,5,10,.,.,1,0,0\n1,5,.,.,.,.,0,0\n1,5,100,.,.,1,1,0\n1,5,.,.,.,.,0,0\n1,6,.,.,.,.,1,0\n2,5,.,.,.,.,0,0";
    let text = "A' = 0\ndoses data into A per ID\ny ~ normal(A, 1)";
    let ran = support::run(&session(data, text, &["fit fit method = 'none'"])).ok();
    assert_eq!(fitted(&ran), [0.0, 1.0, 2.0, 12.0, 112.0, 0.0]);
    assert_eq!(ran.warnings("fit"), "");

    let data = "TIME,AMT,y\n0,1,.\n5,0,0\n5,10,.\n5,0,0";
    let text = "A' = 0\nat data.TIME: A = A + data.AMT\ny ~ normal(A + 1000 * value(A, t - 5), 1)";
    let ran = support::run(&session(data, text, &["fit fit method = 'none'"])).ok();
    assert_eq!(fitted(&ran), [1001.0, 1011.0]);

    // The text's order of two events does not hide the one that stands above the sample.
    let data = "TIME,a,b,y\n5,.,1,.\n5,.,.,0\n5,10,.,.\n5,.,.,0";
    let text = "A' = 0\nat first.TIME: A = A + first.a\nat second.TIME: A = A + second.b\ny ~ normal(A, 1)";
    let (model, parts) = (
        format!("both model text = '''\n{text}'''"),
        ["first data from = 'data'\nwhere = 'a > 0'", "second data from = 'data'\nwhere = 'b > 0'"],
    );
    let ran = support::run(&session(
        data,
        "y ~ normal(0, 1)",
        &[parts[0], parts[1], &model, "fit fit data = 'data'\nmethod = 'none'"],
    ));
    assert_eq!(fitted(&ran.ok()), [1.0, 11.0]);
}

#[test]
fn the_time_may_start_again_at_a_reset() {
    let data = "ID,TIME,EVID,AMT,fed,y\n1,0,1,1,0,.\n1,2,0,.,0,0\n1,0,4,10,1,.\n1,1,0,.,1,0\n1,3,0,.,1,0\n\
        2,0,4,100,1,.\n2,2,0,.,1,0\n2,4,4,1000,0,.\n2,5,0,.,0,0";
    let text = "A' = -fed * log(2) * A\ndoses data into A per ID\ny ~ normal(A, 1)";
    let cells = [
        "fit fit method = 'none'",
        "drawn simulate noise = false",
        "later simulate grid = { t = [1], ID = [1], fed = [0] }",
    ];
    let ran = support::run(&session(data, text, &cells));
    assert_close(&fitted(&ran), &[1.0, 5.0, 1.25, 25.0, 1000.0], 1e-12, "fit");
    let drawn = ran.at("drawn.table.y").as_array().unwrap().iter().filter_map(|value| value.as_f64());
    assert_close(&Vec::from_iter(drawn), &[1.0, 5.0, 1.25, 25.0, 1000.0], 1e-12, "simulate");
    assert_eq!(ran.warnings("drawn"), "");
    assert!(ran.error("later").contains("starts again at line 4"), "{}", ran.error("later"));
}

#[test]
fn a_covariate_that_changes_must_be_followed_in_time() {
    let data = "ID,TIME,AMT,WT,y\n1,0,8,1,.\n1,1,.,2,0\n1,2,.,3,0";
    let text = "A' = -WT * log(2) * A\ndoses data into A per ID\ny ~ normal(A, 1)";
    let ran = support::run(&session(data, text, &["fit fit method = 'none'"]));
    assert!(ran.error("fit").contains("`WT` changes between line 3"), "{}", ran.error("fit"));
    let text = format!("input now(t) = data.WT step per ID\n{}", text.replace("WT", "now(t)"));
    let ran = support::run(&session(data, &text, &["fit fit method = 'none'"])).ok();
    assert_close(&fitted(&ran), &[4.0, 1.0], 1e-7, &text);
}

#[test]
fn a_parameter_that_differs_by_occasion_needs_a_reset_between_them() {
    let data = |code: u8| format!("ID,TIME,AMT,EVID,OCC,y\n1,0,8,1,1,.\n1,1,.,0,1,0\n1,2,8,{code},2,.\n1,3,.,0,2,0");
    let text = "param k = 1 per OCC\nA' = -k * log(2) * A\ndoses data into A per ID\ny ~ normal(A, 1)";
    let cells = ["fit fit method = 'none'\nstart = { 'k[2]' = 2 }"];
    let ran = support::run(&session(&data(1), text, &cells));
    assert!(ran.error("fit").contains("`k` changes between line 3"), "{}", ran.error("fit"));
    assert_close(&fitted(&support::run(&session(&data(4), text, &cells)).ok()), &[4.0, 2.0], 1e-12, text);
}

#[test]
fn linear_compartments_are_solved_exactly() {
    let text = "param ka = 1.3\nparam k = 0.07\nparam lag = 0.4\ngut' = -ka * gut\nA' = ka * gut - k * A\n\
        doses given into gut, A\nlag gut = lag\ny ~ normal(A, 1)";
    let table = records("TIME AMT CMT II SS RATE; 0 100 1 12 1 0; 2 30 2 . . 6");
    let bateman = |age: f64| if age < 0.0 { 0.0 } else { 130.0 / (1.3 - K) * ((-K * age).exp() - (-1.3 * age).exp()) };
    let exact =
        AT.map(|t| every(12.0, -99..=0, 0.4).map(|start| bateman(t - start)).sum::<f64>() + left(t, 30.0, 5.0, [2.0]));
    let mut rig = Rig::build(text, &times(&AT), &table, Paths::Fastest).unwrap();
    assert!(rig.is_exact());
    assert_close(&rig.values(), &exact, 1e-12, text);
    assert_solves(text, &times(&AT), &table, &exact);

    // Where absorption and elimination are equally fast, and where either is far faster.
    for (ka, k) in [(0.2f64, 0.2f64), (0.2, 0.2 + 1e-9), (0.01, 40.0), (300.0, 0.1)] {
        let text = format!(
            "param ka = {ka}\nparam k = {k}\nA' = ka * gut - k * A\ngut' = -ka * gut\ndoses given into gut\ny ~ normal(A, 1)"
        );
        let (slow, gap) = (ka.min(k), (ka - k).abs().max(1e-300));
        let exact = AT.map(|t| 100.0 * ka * (-slow * t).exp() * -(-gap * t).exp_m1() / gap);
        let mut rig = Rig::build(&text, &times(&AT), &records("TIME AMT; 0 100"), Paths::Fastest).unwrap();
        assert_close(&rig.values(), &exact, 1e-13, &text);
        rig.assert_gradients();
    }
}

#[test]
fn another_regimen_needs_no_new_fit() {
    let rows: String = [1.0, 4.0, 9.0].map(|t| format!("\n7,{t},.,{}", left(t, 100.0, 0.0, [0.0]))).concat();
    let text = "param k = 0.2 log\nA' = -k * A\ndoses data into A per ID\ny ~ normal(A, 1)";
    let settings = "tables = { data = 'planned' }\ngrid = { t = [7, 15] }";
    let cells = [
        "fit fit",
        "planned data text = \"TIME,AMT,II,ADDL\\n0,50,8,2\"",
        &format!("next predict {settings}"),
        &format!("drawn simulate fit = 'fit'\nnoise = false\n{settings}"),
        "arms data text = \"ID,TIME,AMT\\nlow,0,10\\nhigh,0,20\"",
        "both predict tables = { data = 'arms' }\ngrid = { t = [7] }",
        "slip predict tables = { dta = 'planned' }",
    ];
    let ran = support::run(&session(&format!("ID,TIME,AMT,y\n7,0,100,.{rows}"), text, &cells));
    let wanted = [7.0, 15.0].map(|t| left(t, 50.0, 0.0, [0.0, 8.0]));
    assert_close(&ran.numbers("next.table.estimate"), &wanted, 1e-6, "predict");
    assert_close(&ran.numbers("drawn.table.y"), &wanted, 1e-6, "simulate");
    assert_close(
        &ran.numbers("both.table.estimate"),
        &[10.0, 20.0].map(|dose| left(7.0, dose, 0.0, [0.0])),
        1e-6,
        "arms",
    );
    assert!(ran.error("slip").contains("`dta`"));
}

/// The trough of `N` at steady state, and after 600 doses.
fn troughs(equations: &str) -> support::Ran {
    let text = format!("c' = -0.1 * c\n{equations}\ndoses data into c\ny ~ normal(N, 1)");
    let cells = [
        "steady simulate grid = { t = [0] }\nnoise = false",
        "course data text = \"TIME,AMT,II,ADDL\\n0,10,12,600\"",
        "long simulate grid = { t = [7200] }\nnoise = false\ntables = { data = 'course' }",
    ];
    support::run(&session("TIME,AMT,SS,II\n0,10,1,12\n", &text, &cells))
}

#[test]
fn a_steady_state_is_the_one_that_repeated_doses_lead_to() {
    for equations in [
        "N' = 0.005 * N * (1 - N / 1000) - 1e-4 * c * N\nN(0) = 100",
        "N' = 0.1 * N * (N / 10 - 1) * (1 - N / 100) - 0.002 * c * N\nN(0) = 15",
        "N' = 0.1 * N * (1 - N / 1e9) - 0.3 * N / (1 + N / 1e6) - 0.001 * c * N\nN(0) = 1e7",
        "N' = 1 - 0.1 * N - 0.01 * c * N + R\nR' = 0.2 * R\nN(0) = 3",
    ] {
        let ran = troughs(equations).ok();
        assert_close(&ran.numbers("steady.table.y"), &ran.numbers("long.table.y"), 1e-5, equations);
    }
    for equations in ["N' = 0.01 * N - 0.2 * c\nN(0) = 500", "N' = -0.26 * M\nM' = 0.26 * N\nN(0) = 1"] {
        assert!(troughs(equations).error("steady").contains("no steady state"), "{equations}");
    }
}

#[test]
fn a_steady_record_that_sets_the_clock_back_starts_an_occasion() {
    let text = "A' = -0.07 * A\ndoses data into A\nparam s\ny ~ normal(A, s)";
    for second in [0.0, 0.5] {
        let data = format!("TIME,AMT,SS,II,y\n0,100,1,12,.\n6,0,0,0,1\n{second},50,1,12,.\n6,0,0,0,1\n");
        let ran = support::run(&session(&data, text, &["fit fit"])).ok();
        let exact = [(6.0, 100.0), (6.0 - second, 50.0)].map(|(t, dose)| left(t, dose, 0.0, every(12.0, -99..=0, 0.0)));
        assert_close(&fitted(&ran), &exact, 1e-6, "");
    }
}

#[test]
fn a_subject_is_predicted_with_its_own_covariates() {
    let row =
        |id: i32, weight: f64| format!("{id},0,100,{weight},.\n{id},5,.,{weight},{}\n", (-15.0 / weight).exp() * 100.0);
    let text = "param CL = 2 log\nA' = -CL / WT * A\ndoses data into A per ID\ny ~ normal(A, 1)";
    let cells = [
        "fit fit",
        "once data text = \"ID,TIME,AMT,WT\\n1,0,100,20\\n1,9,100,\\n2,0,100,30\"",
        "changing data text = \"ID,TIME,AMT,WT\\n1,0,100,20\\n1,9,100,21\"",
        "all predict tables = { data = 'once' }\ngrid = { t = [5] }",
        "named predict tables = { data = 'once' }\ngrid = { t = [5], ID = [2] }",
        "fitted predict grid = { t = [5], ID = [2] }",
        "unclear predict tables = { data = 'changing' }\ngrid = { t = [5] }",
    ];
    let ran = support::run(&session(
        &format!("ID,TIME,AMT,WT,y\n{}{}3,0,100,,.\n", row(1, 50.0), row(2, 100.0)),
        text,
        &cells,
    ));
    for (id, weights) in [("all", &[20.0, 30.0][..]), ("named", &[30.0]), ("fitted", &[100.0])] {
        let exact = Vec::from_iter(weights.iter().map(|weight| 100.0 * f64::exp(-15.0 / weight)));
        assert_close(&ran.numbers(&format!("{id}.table.estimate")), &exact, 1e-5, id);
    }
    assert!(ran.error("unclear").contains("`WT` must have one value"));
}

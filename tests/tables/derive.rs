use serde_json::{Value, json};

use crate::support::{Ran, assert_near};
use crate::{assert_says, data};

const WELLS: &str = "g,role,y\na,blank,1\na,cells,3\nb,blank,10\na,cells,8\nb,cells,\nb,cells,20\n";
const LIMITS: &str = "t,y\n0,<1\n1,10\n2,>100\n";

fn derive(text: &str, formula: &str, keys: &str) -> Ran {
    data(text, &format!("derive = {{ z = '{formula}' }}\n{keys}"))
}

#[track_caller]
fn derived(text: &str, formula: &str, keys: &str) -> Value {
    derive(text, formula, keys).ok().at("d.table.z").clone()
}

#[test]
fn missing_values_stay_missing_unless_the_answer_is_known() {
    assert_eq!(derived(WELLS, "y^0 + max(y, 5, 2)", ""), json!([6, 6, 11, 9, null, 21]));
    assert_eq!(derived(WELLS, "y > 5 and g == \"b\"", ""), json!([false, false, true, false, null, true]));
    assert_eq!(derived(WELLS, "y > 5 or g == \"b\"", ""), json!([false, false, true, true, true, true]));
    assert_eq!(derived(WELLS, "if(missing(y), 0, y)", ""), json!([1, 3, 10, 8, 0, 20]));
    assert_eq!(derived(WELLS, "if(y > 5, \"high\", g)", ""), json!(["a", "a", "high", "high", null, "high"]));
    let kept = data(WELLS, "where = 'not y < 5'").ok();
    assert_eq!(kept.numbers("d.table.y"), [10.0, 8.0, 20.0]);
    assert_says(&kept.warnings("d"), &["dropped 1 row", "line 6"]);
    assert_says(&derive(WELLS, "sqrt(y - 2)", "").warnings("d"), &["undefined", "1 row", "line 2"]);
}

#[test]
fn summaries_stay_within_groups() {
    assert_eq!(derived(WELLS, "y - mean(y, role == \"blank\")", "by = 'g'"), json!([0, 2, 0, 7, null, 10]));
    assert_eq!(derived(WELLS, "median(y)", "by = 'g'"), json!([3, 3, 15, 3, 15, 15]));
    assert_eq!(derived(WELLS, "sum(y) + max(y) - min(y)", "")[0], json!(61));
    assert_near(derived(WELLS, "sd(y)", "by = 'g'")[0].as_f64().unwrap(), 13.0_f64.sqrt(), 1e-15);
    assert_says(&derive(WELLS, "mean(y, y > 9)", "by = 'g'").warnings("d"), &["1 group", "line 2"]);
}

#[test]
fn moving_means_are_centred_and_shrink_at_the_ends() {
    assert_eq!(derived(WELLS, "movmean(y, 3)", "by = 'g'"), json!([2, 4, 10, 5.5, null, 20]));
    assert_eq!(derived("y\n2\n4\n8\n", "movmean(y, 2)", ""), json!([2, 3, 6]));
    assert_says(derive(WELLS, "movmean(y, 0)", "").error("d"), &["whole number"]);
}

#[test]
fn normal_draws_are_seeded_and_independent() {
    let keys = "cross = { i = { from = 1, to = 5000, n = 5000 } }\n\
        derive = { a = 'randn()', b = 'randn()', m = 'mean(a)', s = 'sd(a - b + randn() - randn())' }";
    let ran = data("x\n1\n", keys).ok();
    assert!(ran.number("d.table.m.0").abs() < 0.05);
    assert_near(ran.number("d.table.s.0"), 2.0, 0.04);
    assert_eq!(ran.results(), data("x\n1\n", keys).results());
}

#[test]
fn censoring_passes_through_increasing_functions_only() {
    assert_eq!(derived(LIMITS, "log10(y * 10) / 2 - t", ""), json!(["<0.5", 0, ">-0.5"]));
    assert_eq!(derived("t,y\n0,<0\n1,0\n", "expit(log1p(expm1(y)))", ""), json!(["<0.5", 0.5]));
    for formula in ["1 / y", "-y", "y * (t - 1)", "y - y", "abs(y)", "mean(y)", "movmean(y, 3)"] {
        assert_says(derive(LIMITS, formula, "").error("d"), &["censored value `<1`", "line 2"]);
    }
    assert_eq!(derived(LIMITS, "mean(y, not censored(y))", ""), json!([10, 10, 10]));
}

#[test]
fn a_test_on_a_censored_value_is_answered_only_if_certain() {
    assert_eq!(data(LIMITS, "where = 'y >= 1'").ok().numbers("d.table.t"), [1.0, 2.0]);
    assert_says(data(LIMITS, "where = 'y > 0.5'").error("d"), &["censored", "line 2"]);
    assert_eq!(data(LIMITS, "where = 'censored(y) or y > 50'").ok().numbers("d.table.t"), [0.0, 2.0]);
}

#[test]
fn stray_text_can_be_dropped_or_mended() {
    let text = "t;y\n0;BLQ\n1;2,5\n";
    assert_eq!(data(text, "where = 'y != \"BLQ\"'").ok().at("d.table.y"), &json!([2.5]));
    assert_eq!(derived(text, "2 * if(y == \"BLQ\", \"<0.05\", y)", ""), json!(["<0.1", 5]));
    assert_says(derive(text, "2 * y", "").error("d"), &["`BLQ`", "line 2"]);
    assert_eq!(data("y\n1\n", "where = 'y != \"BLQ\"'").ok().number("d.rows"), 1.0);
}

#[test]
fn ceil_rounds_up() {
    assert_eq!(derived("y\n1.5\n-1.5\n2\n", "ceil(y)", ""), json!([2, -1, 2]));
}

#[test]
fn flags_dates_and_clock_times_are_equal_in_any_spelling() {
    let text = "ok,day,clock\nTRUE,31/01/2024,0:30\nFALSE,01/02/2024,1:00\n";
    for test in [r#"ok == "TRUE""#, r#"day == "2024-01-31""#, r#"day != "1 Feb 2024""#, r#"clock == "00:30:00""#] {
        assert_eq!(derived(text, test, ""), json!([true, false]), "{test}");
    }
}

#[test]
fn slips_get_the_likely_fix() {
    assert_says(derive(WELLS, "rol", "").error("d"), &["did you mean `role`"]);
    assert_says(derive(WELLS, "role == blank", "").error("d"), &["quotes"]);
    assert_says(derive(WELLS, "maen(y)", "").error("d"), &["did you mean `mean`"]);
    assert_says(derive(WELLS, "movmean(y)", "").error("d"), &["movmean(column, 5)"]);
    assert_says(
        &data(WELLS, "where = 'role == \"blanc\"'").warnings("d"),
        &["did you mean \"blank\"", "no row passes"],
    );
    assert_says(data(WELLS, "by = 'gg'").error("d"), &["`gg`"]);
    assert_says(data(WELLS, "path = 'a.csv'").error("d"), &["exactly one"]);
}

#[test]
fn the_longest_and_deepest_expressions_are_evaluated() {
    assert_eq!(derived("y\n1\n", &format!("y{}", " + y".repeat(3999)), ""), json!([4000]));
    assert_eq!(derived("y\n1\n", &format!("{}y{}", "mean(".repeat(250), ")".repeat(250)), ""), json!([1]));
}

#[test]
fn an_empty_table_stays_empty() {
    let ran =
        derive("y,g\n", "if(y > 0, mean(y), 1) + movmean(y, 3) + randn() + days(g, \"2024-01-01\")", "where = '1'");
    assert_eq!(ran.ok().at("d.table"), &json!({ "y": [], "g": [], "z": [] }));
}

#[test]
fn labels_that_differ_only_in_case_need_the_users_word() {
    let (mixed, test) = ("route,y\noral,1\nOral,2\niv,3\n", "where = 'route == \"ORAL\"'");
    assert_eq!(data(mixed, "").ok().numbers("d.table.y"), [1.0, 2.0, 3.0]);
    for keys in [test, "by = 'route'\nderive = { m = 'mean(y)' }"] {
        assert_says(&data(mixed, keys).stderr, &["`oral` (line 2", "`Oral` (line 3", "letter case"]);
    }
    assert_eq!(data(mixed, &format!("{test}\ncase = 'ignore'")).ok().numbers("d.table.y"), [1.0, 2.0]);
    assert_eq!(data(mixed, "where = 'route == \"Oral\"'\ncase = 'keep'").ok().numbers("d.table.y"), [2.0]);
    assert_eq!(data("g,y\nAa,1\nAA,2\n", "where = 'g == \"AA\"'").ok().numbers("d.table.y"), [2.0]);
}

#[test]
fn an_accent_is_the_same_as_one_character_or_two() {
    let text = "site,dure\u{301}e\nZ\u{fc}rich,1\nZu\u{308}rich,3\nBern,8\n";
    assert_eq!(derived(text, "mean(dur\u{e9}e)", "by = 'site'"), json!([2, 2, 8]));
    assert_eq!(derived(text, "site == \"Zu\u{308}rich\"", ""), json!([true, true, false]));
}

#[test]
fn a_summarys_second_argument_is_a_test() {
    assert_eq!(derived(WELLS, "min(y, role == \"cells\")", "by = 'g'"), json!([3, 3, 20, 3, 20, 20]));
    assert_eq!(derived("y,blank\n1,1\n5,0\n3,1\n", "mean(y, blank)", ""), json!([2, 2, 2]));
    assert_says(derive("a,b\n10,12\n20,22\n", "mean(a, b)", "").error("d"), &["is a test"]);
    let flagged = "y,died\n0,true\n2,false\n";
    assert_says(derive(flagged, "max(y, died)", "").error("d"), &["could pick the rows"]);
    assert_eq!(derived(flagged, "max(0, y > 1) + 2 * min(1, died)", ""), json!([2, 1]));
}

#[test]
fn tests_that_lose_values_or_read_no_column_say_so() {
    let notes = "y,note\n1,\n2,bubble\n3,redone\n";
    for formula in ["mean(y, note != \"bubble\")", "if(note == \"bubble\", NA, y)"] {
        assert_says(&derive(notes, formula, "").warnings("d"), &["1 row whose test is missing", "line 2"]);
    }
    assert_eq!(derived(notes, "mean(y, missing(note) or note != \"bubble\")", ""), json!([2, 2, 2]));
    assert_eq!(derive("t,y\n0,\n1,3\n", "if(missing(y), 0, if(y > 1, 2, 1))", "").warnings("d"), "");
    for formula in ["y == 1 or 2", "\"note\" != \"bubble\""] {
        assert_says(derive(notes, formula, "").error("d"), &["reads no column"]);
    }
}

#[test]
fn labels_of_merged_cells_are_not_pooled_as_missing() {
    for merged in ["g,y\na,1\n,2\nb,3\n,6\n", "g,y\n10,1\n,2\n20,3\n,6\n"] {
        assert_says(derive(merged, "y / max(y)", "by = 'g'").error("d"), &["merged cells"]);
        let filled = data(merged, "by = 'g'\nderive = { g = 'fill_down(g)', z = 'y / max(y)' }").ok();
        assert_eq!(filled.numbers("d.table.z"), [0.5, 1.0, 0.5, 1.0]);
    }
    assert_eq!(derived("id,w\n1,70\n1,\n2,\n2,55\n", "fill_down(w)", "by = 'id'"), json!([70, 70, null, 55]));
    assert_eq!(derived("g,t\na,0\n,1\nb,0\n,1\n", "fill_down(g)", "by = 't'"), json!(["a", "a", "b", "b"]));
}

#[test]
fn a_date_is_found_however_its_column_spells_it() {
    assert_says(derive("d,y\n01/02/2024,1\n", "d == \"2024-02-01\"", "").error("d"), &["ambiguous"]);
    for day in ["20240131", "45322", "31 Jan 2024"] {
        let other = if day.contains(' ') { "2024-01-31" } else { day };
        assert_eq!(derived(&format!("d,y\n{day},1\n{other},2\n"), "d == \"2024-01-31\"", ""), json!([true, true]));
    }
}

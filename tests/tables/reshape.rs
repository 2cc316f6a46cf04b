use fitbook::internals::table::{Column, Table};
use fitbook::internals::work::Seed;
use rand::Rng;
use serde_json::json;

use crate::support::{Ran, Sandbox, run};
use crate::{assert_says, cell, data};

const PLATE: &str = "Time,A1,A2\n0,0.1,<0.05\n5,0.3,0.4\n";
const MELT: &str = "melt = { keep = ['Time'], name = 'well', value = 'od' }\n";

fn joined(layout: &str, plate: &str, keys: &str) -> Ran {
    run(&format!("format = 1\n{}{}", cell("layout", layout, ""), cell("d", plate, keys)))
}

#[test]
fn the_steps_run_in_their_order() {
    let keys = "where = 'y > 1'\nderive = { y = 'gain * dose + t' }\ncross = { gain = [0, 10] }\n\
        join = { with = 'layout', on = ['well'] }\nrename = { Time = 't' }\n";
    let ran = joined("well,dose\nA2,2\nA1,0.05\nB1,3\n", PLATE, &format!("{keys}{MELT}")).ok();
    let expected = json!({
        "t": [5, 5, 5, 0, 5], "well": ["A1", "A2", "A1", "A2", "A2"], "od": [0.3, 0.4, 0.3, "<0.05", 0.4],
        "dose": [0.05, 2, 0.05, 2, 2], "gain": [0, 0, 10, 10, 10], "y": [5, 5, 5.5, 20, 25],
    });
    assert_eq!(ran.at("d.table"), &expected);
    assert_eq!((ran.number("d.rows"), ran.at("d.columns.1")), (5.0, &json!("well")));
}

#[test]
fn melted_names_that_are_numbers_become_numbers() {
    let ran = data("t,0.1,10\n0,1,2\n", "melt = { keep = 't', name = 'dose' }").ok();
    assert_eq!(ran.at("d.table"), &json!({ "t": [0, 0], "dose": [0.1, 10], "value": [1, 2] }));
}

#[test]
fn a_join_needs_exactly_one_match() {
    let keys = format!("{MELT}join = {{ with = 'layout' }}");
    assert_says(joined("well,dose\nA1,1\n", PLATE, &keys).error("d"), &["well = A2", "line 2"]);
    assert_says(
        joined("well,dose\nA1,1\nA2,2\nA1,3\n", PLATE, &keys).error("d"),
        &["several", "A1", "line 2", "line 4"],
    );
    let clash = joined("id,y\n1,5\n", "id,y\n1,6\n", "join = { with = 'layout', on = 'id' }");
    assert_says(clash.error("d"), &["two columns called `y`"]);
}

#[test]
fn numbers_join_with_the_same_numbers_among_text() {
    let ran = joined("id,dose\n007,1\ncontrol,0\n", "ID,y\n7,5\n", "join = { with = 'layout' }").ok();
    assert_eq!(ran.numbers("d.table.dose"), [1.0]);
}

#[test]
fn no_step_overwrites_a_column_silently() {
    for keys in ["rename = { A1 = 'A2' }", "cross = { A1 = [1] }", "melt = { keep = ['A1'], value = 'A1' }"] {
        assert_says(data(PLATE, keys).error("d"), &["two columns"]);
    }
    assert_eq!(data(PLATE, "rename = { A1 = 'Time', Time = 'A1' }").numbers("d.table.A1"), [0.0, 5.0]);
}

#[test]
fn a_cross_past_the_limit_is_refused() {
    let text = format!("x\n{}", "1\n".repeat(2000));
    assert_says(
        data(&text, "cross = { g = { from = 0, to = 1, n = 200000 } }").error("d"),
        &["400000000 rows", "limit"],
    );
}

#[test]
fn cells_stack_with_their_ids() {
    let both = "[[cell]]\nid = 'd'\nkind = 'data'\nfrom = ['a', 'b']";
    let ran = run(&format!("format = 1\n{}{}{both}", cell("a", "t,y\n1,<2\n", ""), cell("b", "t,z\n3,x\n", ""))).ok();
    assert_eq!(ran.at("d.table"), &json!({ "source": ["a", "b"], "t": [1, 3], "y": ["<2", null], "z": [null, "x"] }));
}

#[test]
fn a_pattern_stacks_its_files_and_sees_new_ones() {
    let session = |keys: &str| format!("format = 1\n[[cell]]\nid = 'd'\nkind = 'data'\n{keys}");
    let sandbox = Sandbox::default();
    assert_says(sandbox.run(&session("path = 'runs/*.csv'")).error("d"), &["runs/*.csv"]);
    sandbox.write("runs/b [2].csv", "T;Y\n2;0,5\n").write("runs/a.csv", "t,y\n1,7\n");
    let expected = json!({ "file": ["runs/a.csv", "runs/b [2].csv"], "t": [1, 2], "y": [7, 0.5] });
    assert_eq!(sandbox.run(&session("path = 'runs/*.csv'")).ok().at("d.table"), &expected);
    assert_eq!(sandbox.run(&session("path = 'runs/b [2].csv'")).ok().numbers("d.table.Y"), [0.5]);

    sandbox.write("runs/c.csv", "t,y\n3,1\n4,oops\n");
    assert_eq!(sandbox.run(&session("path = 'runs/*.csv'")).ok().number("d.rows"), 4.0);
    assert_says(
        sandbox.run(&session("path = 'runs/*.csv'\nwhere = 'y > 0'")).error("d"),
        &["`oops`", "line 3 of runs/c.csv"],
    );
}

#[test]
fn a_pattern_does_not_read_what_its_session_exported() {
    let session = |pattern: &str| format!("format = 1\n[[cell]]\nid = 'd'\nkind = 'data'\npath = '{pattern}'\n");
    for (pattern, out) in [("*.csv", "."), ("**/*.csv", "results")] {
        let sandbox = Sandbox::default();
        sandbox.write("a.csv", "t,y\n1,7\n").write("b.csv", "t,y\n2,8\n");
        for _ in 0..2 {
            assert_eq!(sandbox.run_with(&session(pattern), &["--out", out]).ok().numbers("d.table.y"), [7.0, 8.0]);
        }
        assert_eq!(sandbox.run(&session(&format!("{out}/d.c*v"))).ok().numbers("d.table.y"), [7.0, 8.0]);
    }
}

#[test]
fn stacking_warns_of_units_that_differ() {
    let stacked = |unit: &str| {
        let (a, b) = ("Time,y\nmin,nM\n30,1\n60,2\n", format!("Time,y\n{unit},nM\n2,1\n3,2\n"));
        let both = "[[cell]]\nid = 'd'\nkind = 'data'\nfrom = ['a', 'b']\n";
        run(&format!("format = 1\n{}{}{both}", cell("a", a, ""), cell("b", &b, ""))).ok().warnings("d")
    };
    assert_says(&stacked("h"), &["`Time`", "`min` in a", "`h` in b"]);
    assert!(!stacked("min").contains("`Time`"));
}

#[test]
fn groups_are_those_of_a_plain_search() {
    let mut random = Seed(1).random();
    let numbers: Vec<_> = (0..500).map(|_| [0.0, -0.0, 1.5, f64::NAN, -f64::NAN][random.random_range(0..5)]).collect();
    let labels: Vec<_> = (0..500).map(|_| ["a", "b", ""][random.random_range(0..3)]).collect();
    let table = Table::new([Column::of_numbers("x", numbers), Column::of_text("g", labels)]);
    let key = |row: usize| table.columns().iter().map(|column| column.label(row)).collect::<Vec<_>>();
    let mut expected: Vec<Vec<usize>> = Vec::new();
    for row in 0..500 {
        match expected.iter_mut().find(|group| key(group[0]) == key(row)) {
            Some(group) => group.push(row),
            None => expected.push(vec![row]),
        }
    }
    let groups = table.groups(&["x".to_owned(), "g".to_owned()]).unwrap();
    assert_eq!(groups.into_iter().map(|group| group.rows).collect::<Vec<_>>(), expected);
}

#[test]
fn melted_names_are_numbers_as_the_file_writes_them() {
    for (head, doses) in [("t;100;1.000", [100.0, 1000.0]), ("t;0,5;1", [0.5, 1.0]), ("t;0.25;1.125", [0.25, 1.125])] {
        let ran = data(&format!("{head}\n0;1,1;1,2\n"), "skip = 0\nmelt = { keep = 't', name = 'dose' }").ok();
        assert_eq!(ran.numbers("d.table.dose"), doses);
    }
}

#[test]
fn a_join_on_columns_of_different_units_warns() {
    let (own, other) = ("Time (h),y\n1,1\n2,2\n", cell("layout", "Time (min),g\n1,a\n2,b\n", ""));
    let ran = crate::support::run(&(other + &cell("d", own, "join = { with = 'layout', on = 'Time' }"))).ok();
    assert_says(&ran.warnings("d"), &["`h`", "`min`"]);
}

#[test]
fn stacked_files_keep_apart_what_differs() {
    let sandbox = crate::support::Sandbox::default();
    sandbox.write("a.csv", "id,T\n1.1,25\n1.2,37\n").write("b.csv", "id,t\n1.9,1\n# 2,6\n1.10,2\n");
    let ran = sandbox.run("[[cell]]\nid = 'd'\nkind = 'data'\npath = '*.csv'").ok();
    assert_eq!(*ran.at("d.columns"), json!(["file", "id", "T", "t"]));
    assert_says(&ran.warnings("d"), &["`t` in b.csv", "`T`"]);
    assert_eq!(*ran.at("d.table.id"), json!(["1.1", "1.2", "1.9", "1.10"]));
    let runs = data("Run 1\nTime,OD\n1,1\n2,2\n\nRun 2\ntime,OD\n1,4\n2,5\n", "table = 'all'").ok();
    assert_eq!(runs.numbers("d.table.OD"), [1.0, 2.0, 4.0, 5.0]);
}

#[test]
fn a_censored_value_can_be_excluded_as_it_is_written() {
    let ran = data("t,y\n0,<0.05\n1,0.05\n", "exclude = [{ row = { y = '<0.05' }, reason = 'r' }]").ok();
    assert_eq!(ran.numbers("d.table.t"), [1.0]);
}

use crate::support::{Ran, Sandbox};

const DATA: &str = r#"
format = 1
[[cell]]
id = "data"
kind = "data"
text = """
t,y,z,drug,plate
2,4,1,a,1
1,0,2,a,1
1,3,3,b,1
2,,4,b,1
1,5,5,a,2
"""
"#;

/// Runs plot cells, given as ids and settings, and returns the texts in the last one's picture.
fn plots(cells: &[(&str, &str)]) -> (Ran, Vec<String>) {
    let cell = |(id, settings): &(&str, &str)| {
        format!("[[cell]]\nid = '{id}'\nkind = 'plot'\n{}\n", settings.replace("; ", "\n"))
    };
    let sandbox = Sandbox::default();
    let ran = sandbox.run_with(&(DATA.to_owned() + &cells.iter().map(cell).collect::<String>()), &["--out", "out"]);
    let svg = std::fs::read_to_string(sandbox.path(&format!("out/{}.svg", cells[cells.len() - 1].0)));
    let svg = svg.unwrap_or_else(|_| "<none/>".to_owned());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    (ran, texts.map(|node| node.text().unwrap().to_owned()).collect())
}

fn assert_shows(texts: &[String], expected: &[&str]) {
    assert!(expected.iter().all(|text| texts.iter().any(|shown| shown == text)), "{texts:?}");
}

#[test]
fn series_go_in_the_legend_and_facets_in_panels() {
    let (ran, texts) = plots(&[("p", "from = 'data'; x = 't'; y = 'y'; series = 'drug'; facet = 'plate'; log = 'y'")]);
    assert_shows(&texts, &["plate = 1", "plate = 2", "a", "b", "0"]);
    assert_eq!(ran.ok().warnings("p"), "left out 1 row with a missing value\n");
}

#[test]
fn a_heat_map_takes_text_axes_and_refuses_two_rows_in_one_place() {
    let heat = "from = 'data'; x = 't'; y = 'drug'; series = 'z'; style = 'heat'";
    let (ran, texts) = plots(&[("clash", heat), ("p", &format!("{heat}; facet = 'plate'"))]);
    assert_shows(&texts, &["a", "b", "z"]);
    assert!(ran.error("clash").contains("have the same `t` and `drug`"), "{}", ran.error("clash"));
}

#[test]
fn layers_share_axes_and_are_named_by_what_they_show() {
    let (ran, texts) = plots(&[
        ("dots", "from = 'data'; x = 't'; y = 'y'"),
        ("curve", "from = 'data'; x = 't'; y = 'z'; style = 'line'"),
        ("other", "from = 'data'; x = 'z'; y = 'y'"),
        ("unlike", "layers = ['dots', 'other']"),
        ("both", "layers = ['dots', 'curve']"),
    ]);
    assert_shows(&texts, &["y", "z", "y, z"]);
    assert!(ran.error("unlike").contains("`other` draws `y` against `z`, and `dots` draws `y` against `t`"));
}

#[test]
fn bad_settings_name_their_cause() {
    let cases = [
        ("a", "", "needs `from`"),
        ("b", "from = 'data'; x = 't'", "the columns are t, y, z, drug and plate"),
        ("c", "from = 'data'; x = 't'; y = 'drugs'", "did you mean `drug`"),
        ("d", "from = 'data'; x = 't'; y = 'y'; log = 'q'", "no axis"),
        ("e", "from = 'data'; x = 'drug'; y = 'y'; log = 'x'", "holds text"),
        ("f", "from = 'data'; layers = 'data'", "goes with no other key"),
    ];
    let (ran, _) = plots(&cases.map(|case| (case.0, case.1)));
    cases.iter().for_each(|(id, _, message)| assert!(ran.error(id).contains(message), "{}", ran.error(id)));
}

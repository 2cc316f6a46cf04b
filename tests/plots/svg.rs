use fitbook::plot::{Axis, Figure, Mark, Panel};

use crate::gallery::{self, normals, one, panel};

#[test]
fn every_figure_is_well_formed() {
    for figure in gallery::all() {
        let svg = figure.svg();
        let document = roxmltree::Document::parse(&svg).unwrap();
        let areas = document.descendants().filter(|node| node.has_tag_name("svg")).count() - 1;
        assert_eq!(areas, figure.panels.iter().filter(|panel| !panel.is_blank()).count());
    }
}

#[test]
fn users_text_stays_text() {
    let name = "</text><script>a&\"b'</script>\u{0}";
    let axis = Axis { categories: vec![name.to_owned()], ..Axis::new(name) };
    let panel = Panel::new(axis, Axis::new(name)).titled(name).with(0, name, Mark::Horizontal(1.0));
    let svg = Figure::new(name, vec![panel]).svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    assert!(!document.descendants().any(|node| node.has_tag_name("script")));
    let shown =
        |node: &roxmltree::Node| node.has_tag_name("text") && node.text().unwrap().starts_with("</text><script>a&\"b'");
    assert_eq!(document.descendants().filter(shown).count(), 6);
}

#[test]
fn a_point_lies_on_its_ticks() {
    let svg = one(panel(Mark::Points(vec![[4.0, 0.0], [0.0, 1.0], [10.0, 2.0]]))).svg();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let number = |node: roxmltree::Node, name: &str| node.attribute(name).unwrap().parse::<f64>().unwrap();
    let circle = document.descendants().find(|node| node.has_tag_name("circle")).unwrap();
    let area = circle.ancestors().find(|node| node.has_tag_name("svg")).unwrap();
    let label = document.descendants().find(|node| node.text() == Some("4")).unwrap();
    assert!((number(area, "x") + number(circle, "cx") - number(label, "x")).abs() < 0.2);
}

#[test]
fn a_large_cloud_makes_a_small_file() {
    let points = normals(400_000, 5).chunks(2).map(|pair| [pair[0], pair[1]]).collect();
    assert!(one(panel(Mark::Points(points))).svg().len() < 600_000);
}

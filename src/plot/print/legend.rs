//! Legends, in a column or in rows.

use super::font::SMALL;
use super::marks::{fill, markers, stroke, whiskers};
use super::scene::{Room, Scene, Text};
use crate::plot::legend::{Key, Kind};

const LINE: f64 = 9.6;
/// Between entries side by side.
const GAP: f64 = 9.0;
const MOST_KEYS: usize = 30;

/// One entry below the other.
pub fn column(keys: &[Key], width: f64) -> Scene {
    table(entries(keys, width), 1)
}

/// As few rows as fit that width, with the entries in columns. A heading that comes first stands before them all.
pub fn rows(keys: &[Key], width: f64) -> Scene {
    let mut all = entries(keys, width);
    let is_led = keys.first().is_some_and(|key| key.pens.is_empty());
    let widest = all.iter().skip(1).map(|entry| entry.size[0]).fold(0.0, f64::max);
    let mut scene = if is_led && all[0].size[0] + GAP + widest <= width { all.remove(0) } else { Scene::default() };
    let left = if scene.items.is_empty() { 0.0 } else { scene.size[0] + GAP };
    let mut choices = (1..=all.len()).map(|rows| all.len().div_ceil(rows));
    let columns = choices.find(|&columns| left + column_edges(&all, columns)[columns] - GAP <= width).unwrap_or(1);
    let table = table(all, columns);
    scene.size = [left + table.size[0], table.size[1]];
    scene.place(table, [left, 0.0]);
    scene
}

/// Where each column starts, and where one more would.
fn column_edges(entries: &[Scene], columns: usize) -> Vec<f64> {
    let width =
        |column: usize| entries.iter().skip(column).step_by(columns).map(|entry| entry.size[0]).fold(0.0, f64::max);
    (0..=columns).map(|column| (0..column).map(|before| width(before) + GAP).sum()).collect()
}

fn table(entries: Vec<Scene>, columns: usize) -> Scene {
    let edges = column_edges(&entries, columns);
    let mut scene = Scene::of_size([edges[columns] - GAP, entries.len().div_ceil(columns) as f64 * LINE]);
    for (index, entry) in entries.into_iter().enumerate() {
        scene.place(entry, [edges[index % columns], (index / columns) as f64 * LINE]);
    }
    scene
}

fn entries(keys: &[Key], width: f64) -> Vec<Scene> {
    // A bare marker stays close to its own label.
    let swatch = if keys.iter().flat_map(|key| &key.pens).all(|pen| pen.kind < Kind::Line) { 5.0 } else { 15.0 };
    let rest = format!("and {} more", keys.len().saturating_sub(MOST_KEYS));
    let rest = (keys.len() > MOST_KEYS).then_some(Key { label: &rest, pens: Vec::new() });
    keys.iter().take(MOST_KEYS).chain(&rest).map(|key| entry(key, swatch, width)).collect()
}

fn entry(key: &Key, swatch: f64, width: f64) -> Scene {
    let (mut scene, mut pens, y) = (Scene::default(), key.pens.clone(), LINE / 2.0);
    pens.sort_by_cached_key(|pen| std::cmp::Reverse(pen.kind));
    let (patch, x) = (Room::at([0.0, y - 3.4], [swatch, 6.8]), swatch / 2.0);
    let level = |y: f64| vec![[0.0, y], [swatch, y]];
    for &pen in &pens {
        match pen.kind {
            Kind::Points | Kind::Hollow => markers(&mut scene, [[x, y]].into_iter(), pen, 2.0),
            Kind::Ranges => {
                whiskers(&mut scene, [[([x, patch.top], true), ([x, patch.bottom], true)]].into_iter(), pen);
            }
            Kind::Bars => fill(&mut scene, vec![patch.corners()], pen),
            Kind::Band => {
                fill(&mut scene, vec![patch.corners()], pen);
                let edges = if pen.is_outline() { vec![level(y)] } else { vec![level(patch.top), level(patch.bottom)] };
                stroke(&mut scene, edges, pen);
            }
            Kind::Slopes => stroke(&mut scene, vec![vec![[x - 3.0, y + 3.0], [x + 3.0, y - 3.0]]], pen),
            Kind::Line | Kind::Reference | Kind::Heat => stroke(&mut scene, vec![level(y)], pen),
        }
    }
    let left = if pens.is_empty() { 0.0 } else { swatch + 3.5 };
    let label = SMALL.fitted(key.label, width - left);
    scene.size = [left + SMALL.width(&label), LINE];
    scene.write(Text::new(label, SMALL, [left, y + SMALL.middle()], 0.0));
    scene
}

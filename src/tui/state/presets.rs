//! The settings of a new cell that follow from the cells above it.

use super::Workbench;
use crate::cells::{Kind, Role};
use crate::table::Survey;

impl Workbench {
    /// For a cell of that kind below the focused one.
    pub(super) fn presets(&self, kind: &Kind) -> Vec<(&'static str, toml::Value)> {
        let cells = self.session().cells();
        let above = || (0..cells.len().min(self.focus + 1)).rev();
        let fits = || above().filter(|&cell| self.serves(cell, Role::Fit));
        let named = |key: &'static str, cell: usize| (key, toml::Value::from(self.id(cell)));
        let data_of = |fit: usize| self.runs.neighbour(fit, Role::Data);
        let mut settings = Vec::new();
        match kind.name {
            "compare" => {
                let mut fits = fits().collect::<Vec<_>>();
                // Only fits to the same data can be compared.
                let data = fits.first().and_then(|&last| data_of(last));
                fits.sort_by_cached_key(|&fit| data_of(fit) != data);
                if let [last, other, ..] = fits[..] {
                    settings.push(("fits", vec![self.id(other), self.id(last)].into()));
                }
            }
            "copula" => {
                let has_estimates = |&cell: &usize| {
                    let is_grouped = self.serves(cell, Role::Fit) && cells[cell].settings.contains_key("by");
                    is_grouped || cells[cell].kind.name == "sample" || self.serves(cell, Role::Data)
                };
                settings.extend(above().find(has_estimates).map(|cell| named("data", cell)));
            }
            "simulate" => {
                let nearest = above().find(|&cell| self.serves(cell, Role::Fit) || self.serves(cell, Role::Model));
                settings.extend(nearest.filter(|&cell| self.serves(cell, Role::Fit)).map(|fit| named("fit", fit)));
            }
            "surface" | "ridge" => {
                let model = fits().next().and_then(|fit| self.model_in_reach(fit));
                let names = model.iter().flat_map(|model| &model.parameters).filter(|p| p.per.is_empty());
                if let [first, second, ..] = names.map(|parameter| parameter.name.as_str()).collect::<Vec<_>>()[..] {
                    settings.push(("of", vec![first, second].into()));
                }
            }
            "plot" => {
                if let Some((cell, table)) = above().find_map(|cell| Some((cell, self.table_of(cell)?))) {
                    let survey = Survey::of(table);
                    let axes = [("x", survey.predictor.as_ref()), ("y", survey.response())];
                    settings.push(named("from", cell));
                    settings.extend(axes.into_iter().filter_map(|(key, name)| Some((key, name?.as_str().into()))));
                }
            }
            _ => {}
        }
        settings
    }
}

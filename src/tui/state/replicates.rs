//! Replicates that stand side by side, and the data cell that puts them one below another.

use super::menu::Action;
use super::worksheet::text_literal;
use super::{Item, Menu, Workbench};
use crate::model::syntax::quoted_if_needed;
use crate::table::{Replicates, Table};
use crate::work::{Result, count, free_name, quoted};

/// The settings of a data cell that melts the replicates. Several sets are told apart in a further column.
fn melting(table: &Table, sets: &[Replicates], from: &str) -> Vec<(&'static str, toml::Value)> {
    let kept: Vec<&str> =
        table.names().filter(|&name| sets.iter().flat_map(|set| &set.columns).all(|melted| melted != name)).collect();
    let free = |stem: &str| free_name(stem, "", |name| kept.iter().any(|other| other.eq_ignore_ascii_case(name)));
    let name = free("replicate");
    let value = free(if let [Replicates { label: Some(label), .. }] = sets { label } else { "response" });
    let melt = [("keep", kept.clone().into()), ("name", name.as_str().into()), ("value", value.into())];
    let melt: toml::Table = melt.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
    let mut settings = vec![("from", from.into()), ("melt", melt.into())];
    if let [others @ .., last] = sets
        && !others.is_empty()
    {
        let label = |set: &Replicates| text_literal(set.label.as_ref().unwrap_or(&set.columns[0]));
        let choice = others.iter().rfold(label(last), |otherwise, set| {
            let tests =
                set.columns.iter().map(|column| format!("{} == {}", quoted_if_needed(&name), text_literal(column)));
            format!("if({}, {}, {otherwise})", tests.collect::<Vec<_>>().join(" or "), label(set))
        });
        settings.push(("derive", toml::Table::from_iter([(free("group"), choice.into())]).into()));
    }
    settings
}

impl Workbench {
    /// Asks for a model for bare data, but first whether to use all of any replicates.
    pub(super) fn offer_to_fit(&mut self, data: usize) {
        let sets = self.table_of(data).map(Table::replicates).unwrap_or_default();
        if sets.is_empty() {
            return self.offer_models(data);
        }
        let columns = quoted(sets.iter().flat_map(|set| &set.columns));
        let groups = if sets.len() > 1 { format!(" of {}", count(sets.len(), "group")) } else { String::new() };
        let message = format!("{columns} look like replicates{groups}.");
        let answers = vec![
            Item::new("a", "Use them all", "Adds a data cell that melts them into one column", Action::Melt(data)),
            Item::new("k", "Keep them apart", "They are different quantities", Action::Models(data)),
        ];
        self.show_menu(Menu::question("Replicates", message, answers));
    }

    /// The user's own data cell stays as it is: a second one melts it.
    pub(super) fn melt(&mut self, data: usize) -> Result<()> {
        let table = self.table_to_fit(data)?;
        let settings = melting(table, &table.replicates(), &self.id(data));
        self.find_or_add(data, "data", &settings)?;
        self.offer_models(self.focus);
        Ok(())
    }
}

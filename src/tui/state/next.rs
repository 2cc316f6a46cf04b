//! The obvious next cell: what it reads, where it goes, and whether it is there already.

use super::menu::Action;
use super::{Item, Menu, Purpose, Workbench};
use crate::cells::{Output, Role, Value};
use crate::infer::groups::GroupFit;
use crate::infer::profile::Verdict;
use crate::notebook::{Plan, Session};
use crate::numeric::ordered;
use crate::tui::commands::Command;
use crate::work::{Error, Result, significant};

/// Whether a result has a flat profile, for which a reduced model is the way on.
pub fn is_flat(output: &Output) -> bool {
    matches!(&output.value, Value::Profile(profiled) if profiled.verdicts.contains(&Verdict::Flat))
}

/// The last of the cells that build on this one, or else itself.
fn end_of_branch(plan: &Plan, root: usize) -> usize {
    let mut branch = vec![root];
    for (index, step) in plan.steps.iter().enumerate().skip(root + 1) {
        if step.inputs.iter().any(|input| branch.contains(&input.cell)) {
            branch.push(index);
        }
    }
    branch.pop().unwrap_or(root)
}

impl Workbench {
    pub(super) fn serves(&self, cell: usize, role: Role) -> bool {
        self.session().cells()[cell].kind.serves_as.contains(&role)
    }

    pub(super) fn id(&self, cell: usize) -> String {
        self.session().cells()[cell].id.clone()
    }

    /// The focused cell if it can play that role, else its neighbour in the role.
    pub(in crate::tui) fn in_role(&self, role: Role) -> Option<usize> {
        self.serves(self.focus, role).then_some(self.focus).or_else(|| self.runs.neighbour(self.focus, role))
    }

    /// The session ready to take new cells, and their place: below the focus and all that builds on `source`.
    pub(super) fn room_after(&self, source: usize) -> Result<(Session, usize)> {
        let plan = self.runs.engine.plan(self.session());
        Ok((plan.pinned()?, end_of_branch(&plan, source).max(self.focus) + 1))
    }

    pub(super) fn fit(&mut self) -> Result<()> {
        let is_bare_data = self.serves(self.focus, Role::Data) && !self.serves(self.focus, Role::Model);
        match self.in_role(Role::Data) {
            Some(data) if is_bare_data || self.in_role(Role::Model).is_none() => self.offer_to_fit(data),
            _ => {
                self.reach_fit()?;
                self.run(vec![self.focus]);
            }
        }
        Ok(())
    }

    /// Goes to the fit that the focused cell is or reads, else to that of its model, which is added if need be.
    pub(super) fn reach_fit(&mut self) -> Result<()> {
        let is_fit = |&cell: &usize| self.session().cells()[cell].kind.name == "fit";
        if let Some(fit) = self.runs.needs(self.focus).into_iter().rfind(is_fit) {
            self.go_to(fit);
            return Ok(());
        }
        let (add, fit) = (self.key_for(Command::Add), self.key_for(Command::Fit));
        let data =
            self.in_role(Role::Data).ok_or_else(|| Error::new(format!("A fit needs data. {add} adds a data cell.")))?;
        let model =
            self.in_role(Role::Model).ok_or_else(|| Error::new(format!("There is no model yet. {fit} adds one.")))?;
        self.reach_fit_of(model, data)
    }

    /// A further model for the same data is fitted to the same groups, so that the fits can be compared.
    pub(super) fn reach_fit_of(&mut self, model: usize, data: usize) -> Result<()> {
        let cells = self.session().cells();
        let is_sibling =
            |&fit: &usize| cells[fit].kind.name == "fit" && self.runs.neighbour(fit, Role::Data) == Some(data);
        let sibling = (0..cells.len()).filter(is_sibling).min_by_key(|fit| fit.abs_diff(model));
        let grouping = sibling.and_then(|fit| Some((self.id(fit), cells[fit].settings.get("by")?.clone())));
        let before = cells.len();
        self.find_or_add(model.max(data), "fit", &[("model", self.id(model).into()), ("data", self.id(data).into())])?;
        if let Some((sibling, by)) = grouping.filter(|_| self.session().cells().len() > before) {
            self.inform(format!("Fitted with `by = {by}`, as `{sibling}` is."));
            self.document.amend(self.session().set(self.focus, &["by"], Some(by))?);
            self.session_changed();
        }
        Ok(())
    }

    pub(super) fn follow_fit(&mut self, kind: &'static str) -> Result<()> {
        let compared = self.runs.inputs(self.focus).iter().filter(|input| input.setting == "fits");
        let mut compared: Vec<_> = compared.filter_map(|input| self.session().position(&input.name)).collect();
        if compared.len() > 1 {
            let aic = |fit: usize| match &self.runs.output(fit)?.value {
                Value::Fit(fitted) => {
                    Some(fitted.groups.iter().map(GroupFit::aic).sum::<f64>()).filter(|aic| aic.is_finite())
                }
                _ => None,
            };
            compared.sort_by_cached_key(|&fit| ordered(aic(fit).unwrap_or(f64::INFINITY)));
            let item = |fit: usize| {
                let detail = aic(fit).map(|aic| format!("AIC {}", significant(aic, 6))).unwrap_or_default();
                Item::new("", self.id(fit), detail, Action::Follow(kind, fit))
            };
            let items = compared.into_iter().map(item).collect();
            self.show_menu(Menu::new(&format!("Which fit should {kind} read?"), "", Purpose::Choose, items));
            return Ok(());
        }
        self.follow(kind, self.fit_in_reach()?)
    }

    pub(super) fn fit_in_reach(&self) -> Result<usize> {
        let missing = || Error::new(format!("There is no fit yet. {} makes one.", self.key_for(Command::Fit)));
        self.in_role(Role::Fit).ok_or_else(missing)
    }

    /// The sample that follows a fit is its posterior.
    pub(super) fn follow(&mut self, kind: &str, fit: usize) -> Result<()> {
        let method = (kind == "sample").then(|| ("method", "posterior".into()));
        let settings = Vec::from_iter([("fit", self.id(fit).into())].into_iter().chain(method));
        self.find_or_add(fit, kind, &settings)?;
        self.run(vec![self.focus]);
        Ok(())
    }

    /// From the focused sample, or else from the fit.
    pub(super) fn predict(&mut self) -> Result<()> {
        if self.session().cells()[self.focus].kind.name != "sample" {
            return self.follow_fit("predict");
        }
        self.find_or_add(self.focus, "predict", &[("sample", self.id(self.focus).into())])?;
        self.run(vec![self.focus]);
        Ok(())
    }

    /// Goes to the first cell of that kind with these settings, or else adds one after all that builds on `source`.
    pub(super) fn find_or_add(&mut self, source: usize, kind: &str, settings: &[(&str, toml::Value)]) -> Result<()> {
        let (session, place) = self.room_after(source)?;
        let existing = session.cells().iter().position(|entry| {
            entry.kind.name == kind && settings.iter().all(|(key, id)| entry.settings.get(*key) == Some(id))
        });
        if existing.is_none() {
            self.commit(session.insert(place, kind, settings)?);
        }
        self.go_to(existing.unwrap_or(place));
        Ok(())
    }
}

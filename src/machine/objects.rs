//! Makes and removes the objects of collections.

use super::evaluate::place;
use super::{Data, Machine, NodeId};
use crate::base::diagnostic::Diagnostic;
use crate::base::display::counted;
use crate::model::{ClassId, Expr, NONE};

impl Machine {
    /// The object has its initial attributes already, as every one has that does not exist.
    pub(super) fn create(
        &self,
        node: NodeId,
        class: ClassId,
        target: &Expr,
        data: &mut Data,
    ) -> Result<(), Diagnostic> {
        let model = &*self.model;
        let variable = place(model, target, data).map_err(|why| self.undefined(why, target, data))?;
        let capacity = self.bound_profile(node).capacities[class];
        let exists = model.existence(class);
        let Some(free) = exists[..capacity].iter().position(|&exists| data.values[exists] == 0) else {
            let name = &model.classes[class].name;
            let error = Diagnostic::error(self.node(node).span, format!("there is no room for a new `{name}`"));
            return Err(error
                .label(format!("it may have {}, and has that many here", counted(capacity as u64, "object")))
                .help(format!("guard this, as in `when count(x in {name}) < {capacity}`, or raise the capacity")));
        };
        data.set(exists[free], 1);
        if let Some(variable) = variable {
            data.set(variable, model.classes[class].objects[free].value());
        }
        self.recount(class, data);
        Ok(())
    }

    pub(super) fn delete(
        &self,
        node: NodeId,
        class: ClassId,
        object: &Expr,
        data: &mut Data,
    ) -> Result<(), Diagnostic> {
        let model = &*self.model;
        let deleted = self.value(object, data)?.to_integer() as i64;
        let Some(place) = model.classes[class].place_of(deleted) else {
            let error = Diagnostic::error(object.span, "this link is `none`, so there is nothing to delete");
            return Err(error.help("test it first with `!= none`"));
        };
        let profile = self.bound_profile(node);
        for row in model.rows_of(class) {
            data.set(row[place], profile.initial[row[place]]);
        }
        for &link in &profile.links[class] {
            if data.values[link] == deleted {
                data.set(link, NONE.value());
            }
        }
        self.recount(class, data);
        Ok(())
    }

    fn recount(&self, class: ClassId, data: &mut Data) {
        if let Some(collection) = &self.model.classes[class].collection {
            data.set(collection.count, collection.exists.iter().map(|&exists| data.values[exists]).sum());
        }
    }
}

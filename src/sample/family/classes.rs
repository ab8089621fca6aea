//! The classes of products that the union model tells apart, each with its machine.

use std::cell::RefCell;
use std::collections::HashMap;

use super::union::Union;
use crate::family::{Condition, Products, Space};
use crate::machine::{Binding, Machine, Mark};
use crate::model::Product;

/// Every test is replayed once for each class.
pub(super) const MAX_CLASSES: usize = 256;
/// The variants that a condition may name and still be rewritten.
const MAX_SHORTENED: usize = 16;

/// The classes that are wanted, and those that are not.
type Separation = (Vec<usize>, Vec<usize>);

pub(super) struct ProductClasses<'f> {
    pub space: Space<'f>,
    pub union: Union,
    pub all: Vec<Class>,
    /// Whether every valid product is in a class. Otherwise those of the sample are.
    pub complete: bool,
    sample: Vec<Product>,
    /// These four remember what the decision diagram has answered.
    examples: RefCell<HashMap<(usize, Mark), Option<Product>>>,
    certain: RefCell<HashMap<Condition, bool>>,
    shortest: RefCell<HashMap<Condition, Condition>>,
    descriptions: RefCell<HashMap<Separation, Condition>>,
}

/// The products that agree on the variants that the union model reads.
pub(super) struct Class {
    pub machine: Machine,
    condition: Condition,
}

impl<'f> ProductClasses<'f> {
    pub(super) fn new(space: Space<'f>, machine: &Machine, sample: Vec<Product>) -> Self {
        let union = Union::new(machine);
        let all = space.ways(&union.read, MAX_CLASSES);
        let mut complete = all.is_some();
        let mut classes = Vec::<Class>::new();
        for product in sample.iter().chain(all.iter().flatten()) {
            let condition = space.like(product, &union.read);
            if classes.iter().all(|class| class.condition != condition) {
                let product = Some(space.family.unnamed(product.has.clone()).name);
                match Machine::new(union.model.clone(), Binding { product, ..machine.binding.clone() }) {
                    Ok(machine) => classes.push(Class { machine, condition }),
                    // The model is faulty for these products, so no test is for them.
                    Err(_) => complete = false,
                }
            }
        }
        ProductClasses {
            space,
            union,
            all: classes,
            complete,
            sample,
            examples: RefCell::default(),
            certain: RefCell::default(),
            shortest: RefCell::default(),
            descriptions: RefCell::default(),
        }
    }

    pub(super) fn class_of(&self, product: &Product) -> Option<usize> {
        self.all.iter().position(|class| class.condition.holds(self.space.family, product))
    }

    /// A product of the class that may take this way, from the sample if it has one.
    pub(super) fn example(&self, class: usize, way: Mark) -> Option<Product> {
        let find = || {
            let both = Condition::all([&self.all[class].condition, &self.union.conditions[&way]].map(Clone::clone));
            let known = self.sample.iter().find(|product| both.holds(self.space.family, product)).cloned();
            known.or_else(|| self.space.example(&self.space.valid.and(&self.space.set_of(&both))))
        };
        self.examples.borrow_mut().entry((class, way)).or_insert_with(find).clone()
    }

    /// The condition, less what holds for every valid product.
    pub(super) fn simplified(&self, condition: Condition) -> Condition {
        let mut certain = self.certain.borrow_mut();
        let is_open = |term: &&Condition| {
            let decide = || self.space.valid.and_not(&self.space.set_of(term)).is_false();
            !*certain.entry((*term).clone()).or_insert_with(decide)
        };
        Condition::all(condition.terms(true).iter().filter(is_open).cloned())
    }

    /// The shortest way found to say the same of the valid products.
    pub(super) fn shortened(&self, condition: Condition) -> Condition {
        let condition = self.simplified(condition);
        let size = condition.literals().len();
        // The other form can be exponentially longer.
        if !(2..=MAX_SHORTENED).contains(&size) {
            return condition;
        }
        let shorten = |condition: &Condition| {
            let other = self.space.describe(&self.space.set_of(condition), &self.space.valid);
            if other.literals().len() < size { other } else { condition.clone() }
        };
        self.shortest.borrow_mut().entry(condition).or_insert_with_key(shorten).clone()
    }

    /// What tells the classes `wanted` from those `unwanted`. Other products may fall either way.
    pub(super) fn separate(&self, wanted: Vec<usize>, unwanted: Vec<usize>) -> Condition {
        if unwanted.is_empty() {
            return Condition::default();
        }
        let describe = |(wanted, unwanted): &Separation| {
            let set = self.members(wanted);
            self.space.describe(&set, &self.space.valid.and(&set.or(&self.members(unwanted))))
        };
        self.descriptions.borrow_mut().entry((wanted, unwanted)).or_insert_with_key(describe).clone()
    }

    /// What tells these classes from all other valid products.
    pub(super) fn only(&self, wanted: Vec<usize>) -> Condition {
        if self.complete && wanted.len() == self.all.len() {
            return Condition::default();
        }
        let describe = |(wanted, _): &Separation| self.space.describe(&self.members(wanted), &self.space.valid);
        self.descriptions.borrow_mut().entry((wanted, vec![])).or_insert_with_key(describe).clone()
    }

    fn members(&self, classes: &[usize]) -> Products {
        let sets = classes.iter().map(|&class| self.space.set_of(&self.all[class].condition));
        sets.fold(self.space.set_of(&Condition::any([])), |all, set| all.or(&set))
    }
}

//! Combined fragments as flow: `alt`, `opt`, `loop`, `break` and variation points. The rest is approximated, and said.

use super::translate::{Part, Shared, Translator};
use super::{Fragment, Operand, VARIATION_POINT, calls, label};
use crate::base::display::list;
use crate::base::number::{self, Number};
use crate::import::model_text::{Block, Statement, either, line, nest, terms};
use crate::import::names;

/// The most rounds of a loop whose round may have no step. Without a bound it could circle in silence.
const QUIET_ROUNDS: u64 = 3;

impl<'t> Translator<'t, '_, '_> {
    pub(super) fn fragment(&mut self, fragment: &'t Fragment) -> Part {
        let operator = &*fragment.operator;
        match operator {
            "alt" | "opt" | "break" | VARIATION_POINT => return self.choice(fragment),
            "loop" => return self.repetition(fragment),
            "neg" => {
                self.shared.reading.lose(fragment.span, "`neg` is left out: it shows what must not happen");
                return Part::default();
            }
            _ => {}
        }
        let mut whole = Part::default();
        let mut with_steps = 0;
        for operand in &fragment.operands {
            let part = self.events(&operand.events);
            if part.has_steps {
                with_steps += 1;
                if !operand.guard.is_empty() {
                    whole.block.push(Statement::Comment(operand.guard.clone()));
                }
            }
            whole.append(part);
        }
        let loss = match operator {
            "par" if with_steps > 1 => "the operands of `par` run one after the other, so no other order is tested",
            "par" => "`par` is read as a plain sequence",
            "seq" | "strict" if with_steps > 1 => "the operands of this sequence all run, whatever their guards",
            "ignore" | "consider" => "the list of messages of `ignore` or `consider` is left out; see `default ignore`",
            _ => return whole,
        };
        self.shared.reading.lose(fragment.span, loss);
        whole
    }

    /// What is drawn in an operand has no sure value after it.
    fn operand(&mut self, operand: &'t Operand) -> Part {
        let drawn = self.drawn.len();
        let part = self.events(&operand.events);
        self.drawn.truncate(drawn);
        part
    }

    fn left_out(&mut self, fragment: &Fragment, block: Block) -> Part {
        self.shared.reading.lose(fragment.span, format!("`{}` is left out: it holds no step", fragment.operator));
        Part { block: calls::only(block), ..Part::default() }
    }

    fn choice(&mut self, fragment: &'t Fragment) -> Part {
        let mut parts = Vec::new();
        let before = self.requests.clone();
        for operand in &fragment.operands {
            // No branch answers what another has asked.
            self.requests.clone_from(&before);
            parts.push(self.operand(operand));
        }
        if fragment.operator == "break" {
            let jump = line(if self.loops > 0 { "break" } else { "return" });
            for part in &mut parts {
                part.append(Part { block: vec![jump.clone()], has_steps: false, always_steps: true, leaves: true });
            }
        }
        let has_steps = parts.iter().any(|part| part.has_steps);
        let leaves = parts.iter().any(|part| part.leaves);
        if !has_steps && !leaves {
            return self.left_out(fragment, parts.into_iter().flat_map(|part| part.block).collect());
        }
        let has_else = fragment.operator == "alt" && parts.len() > 1;
        let always_steps = has_else && parts.iter().all(|part| part.always_steps);
        let blocks = parts.into_iter().map(|part| part.block).collect();
        let statement = if fragment.operator == VARIATION_POINT {
            self.variation_point(fragment, blocks)
        } else {
            self.alternatives(fragment, blocks)
        };
        Part { block: vec![statement], has_steps, always_steps, leaves }
    }

    /// A `vary`, from the block of each operand.
    fn variation_point(&mut self, fragment: &Fragment, blocks: Vec<Block>) -> Statement {
        let variation = self.shared.output.identifiers.identifier("variation", &names::type_name(&fragment.name));
        let mut arms = vec![(format!("vary {variation}"), vec![])];
        for (index, (operand, block)) in fragment.operands.iter().zip(blocks).enumerate() {
            let (_, title) = label::share(&operand.guard);
            let variant = self.shared.variant(&variation, &title, index);
            let head = format!("variant {variant}");
            if arms.iter().all(|(known, _)| *known != head) {
                arms.push((head, block));
            } else {
                self.shared.reading.lose(fragment.span, format!("a second operand for `{variant}` is left out"));
            }
        }
        Statement::Nest(arms)
    }

    /// A `maybe` or an `either`, from the block of each operand.
    fn alternatives(&mut self, fragment: &Fragment, blocks: Vec<Block>) -> Statement {
        let (shares, titles): (Vec<_>, Vec<_>) =
            fragment.operands.iter().map(|operand| label::share(&operand.guard)).unzip();
        let optional = shares.len() == 1 || fragment.operator == "break";
        let weights = self.weights(fragment, &shares, optional);
        let heads = weights.iter().zip(&titles).map(|(weight, title)| terms(weight.as_deref(), None, title));
        let mut branches: Vec<_> = heads.zip(blocks).collect();
        if let [(head, block)] = &mut branches[..] {
            return nest(format!("maybe{head}"), std::mem::take(block));
        }
        if optional {
            branches.push((String::new(), vec![]));
        }
        either(branches)
    }

    /// The percentages of the guards, where they make a distribution.
    fn weights(&mut self, fragment: &Fragment, shares: &[Option<Number>], optional: bool) -> Vec<Option<String>> {
        let total: f64 = shares.iter().flatten().map(number::to_f64).sum();
        let has_rest = optional || shares.contains(&None);
        if shares.contains(&None) && fragment.operator != "break" {
            self.shared
                .reading
                .decide("the branches of a choice are equally likely, unless a guard holds a percentage");
        }
        let stated = crate::base::display::percent(total);
        if (total == 0.0 && !has_rest) || (total > 1.0 + 1e-12 && has_rest) {
            self.shared.reading.lose(fragment.span, format!("the percentages are left out: they total {stated}"));
            return vec![None; shares.len()];
        }
        let fits = has_rest || (total - 1.0).abs() < 1e-12;
        if !fits {
            self.shared.reading.lose(fragment.span, format!("the percentages total {stated}, and are taken as ratios"));
        }
        let show = |share: Number| number::show_percent(&share).replace('%', if fits { "%" } else { "" });
        shares.iter().map(|share| share.map(show)).collect()
    }

    fn repetition(&mut self, fragment: &'t Fragment) -> Part {
        let mut body = Part::default();
        self.loops += 1;
        for operand in &fragment.operands {
            body.append(self.operand(operand));
        }
        self.loops -= 1;
        if !body.has_steps {
            return self.left_out(fragment, body.block);
        }
        let first = &fragment.operands[0];
        let (share, title) = label::share(&first.guard);
        let (least, mut most) = first.rounds.unwrap_or_else(|| label::rounds(&title));
        if most.is_none() && !body.always_steps {
            most = Some(QUIET_ROUNDS.max(least));
            let loss =
                format!("this loop stops after {} rounds, since a round may have no step", QUIET_ROUNDS.max(least));
            self.shared.reading.lose(fragment.span, loss);
        }
        let most = most.map(|most| most.max(least).max(1));
        let weight =
            share.filter(|&share| share > 0.into() && share < 1.into()).map(|share| number::show_percent(&share));
        if weight.is_none() && most != Some(least) {
            self.shared
                .reading
                .decide("a loop goes round once more with even chances, unless its guard holds a percentage");
        }
        let mut block = Block::new();
        // The guards of one more round, and of leaving.
        let mut again = None;
        let mut enough = None;
        if let Some(top) = most.or((least > 0).then_some(least)) {
            let round = self.shared.output.identifiers.fresh("round", "_");
            self.locals.push(line(format!("local {round}: 0..{top} = 0")));
            if self.loops > 0 {
                block.push(line(format!("set {round} = 0")));
            }
            let next = if most.is_some() { format!("{round} + 1") } else { format!("min({round} + 1, {top})") };
            body.block.insert(0, line(format!("set {round} = {next}")));
            again = most.map(|most| format!("{round} < {most}"));
            enough = (least > 0).then(|| format!("{round} >= {least}"));
        }
        let onward = (terms(weight.as_deref(), again.as_deref(), &title), body.block);
        block.push(nest("repeat", vec![either([onward, (terms(None, enough.as_deref(), ""), vec![line("break")])])]));
        Part { block, has_steps: true, always_steps: least > 0 && body.always_steps && !body.leaves, leaves: false }
    }
}

impl Shared<'_, '_> {
    /// A variant's name is the model's own, so one that two variations use is numbered in the second.
    fn variant(&mut self, variation: &str, title: &str, index: usize) -> String {
        let title = if title.is_empty() { format!("{} {}", variation.to_lowercase(), index + 1) } else { title.into() };
        let mut variant = self.output.identifiers.identifier("variant", &title);
        if self.variations.iter().any(|(other, variants)| other != variation && variants.contains(&variant)) {
            variant = self.output.identifiers.identifier("variant", &format!("{title} {variation}"));
        }
        self.variations.entry(variation.into()).or_default().insert(variant.clone());
        variant
    }

    /// Declares the variations, and enough products for each variant to be in one.
    pub(super) fn declare_variations(&mut self) {
        let Some(widest) = self.variations.values().map(|variants| variants.len()).max() else { return };
        let declare = |(name, variants): (&String, &indexmap::IndexSet<String>)| {
            let range = if variants.len() == 1 { " 0..1" } else { "" };
            format!("variation {name}{range}: {}", variants.iter().cloned().collect::<Vec<_>>().join(", "))
        };
        let mut lines: Vec<_> = self.variations.iter().map(declare).collect();
        for index in 0..widest {
            let taken: Vec<_> = self.variations.values().map(|variants| &*variants[index % variants.len()]).collect();
            lines.push(format!("product Product {}: {}", index + 1, taken.join(", ")));
        }
        self.output.declarations.push(lines);
        let products = list((1..=widest).map(|number| format!("`Product {number}`")), "and");
        self.reading
            .decide(format!("a product takes one variant of each variation; {products} are made up to hold them all"));
    }
}

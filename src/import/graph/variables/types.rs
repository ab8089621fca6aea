//! JavaScript's types, where the language has one for several: `1` and `true` are alike in it, as are `""` and `null`.

use super::Variables;
use crate::import::graph::script::Expr;

/// The types that a value may have, a bit for each.
pub(super) type Types = u8;

const BOOLEAN: Types = 1;
const NUMBER: Types = 2;
const EMPTY_TEXT: Types = 4;
const NULL: Types = 8;
const UNDEFINED: Types = 16;

impl Variables {
    pub(super) fn types(&self, expr: &Expr) -> Types {
        match expr {
            Expr::Variable(variable) => self.all[*variable].types,
            Expr::Text(0) => EMPTY_TEXT,
            Expr::Text(_) | Expr::Unknown => 0,
            Expr::Null => NULL,
            Expr::Undefined => UNDEFINED,
            Expr::Choose(parts) => self.types(&parts[1]) | self.types(&parts[2]),
            Expr::Binary("&&" | "||", parts) => self.types(&parts[0]) | self.types(&parts[1]),
            Expr::Bool(_) | Expr::Not(_) => BOOLEAN,
            Expr::Binary(sign, _) if sign.starts_with(['=', '!', '<', '>']) => BOOLEAN,
            Expr::Number(_) | Expr::Binary(..) | Expr::Call(..) => NUMBER,
        }
    }

    /// Whether this equality could tell two values apart that are one in the language.
    pub(super) fn tells_types(&self, sign: &str, [left, right]: &[Expr; 2]) -> bool {
        let left = self.types(left);
        let right = self.types(right);
        let meet =
            |one: Types, other: Types| left & one != 0 && right & other != 0 || left & other != 0 && right & one != 0;
        let is_strict = matches!(sign, "===" | "!==");
        meet(EMPTY_TEXT, NULL | UNDEFINED) || is_strict && (meet(NULL, UNDEFINED) || meet(BOOLEAN, NUMBER))
    }
}

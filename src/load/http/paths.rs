//! A JSONPath as segments that a script follows. The path is known to be valid, and its parser keeps its tree private.
//!
//! A segment is `["key", VALUE]`, `["all"]`, `["filter", TEST]` or `["descend"]`. A test is `["or" | "and", TEST…]`,
//! `["not", TEST]`, `["exists", TERM]` or `[COMPARISON, TERM, TERM]`. A term is `["@" | "$", SEGMENTS]` or
//! `["value", VALUE]`.

use serde_json::{Value as Json, json};

use super::templates::value;

/// It fails with what the path has that a script lacks.
type Parsed = Result<Json, &'static str>;

pub(super) fn segments(path: &str) -> Parsed {
    let mut reader = Reader(path);
    reader.take("$");
    let segments = reader.segments()?;
    if reader.0.is_empty() { Ok(segments) } else { Err(UNUSUAL) }
}

const UNUSUAL: &str = "a placeholder that is no whole value";

/// What is left to read.
struct Reader<'p>(&'p str);

impl<'p> Reader<'p> {
    fn take(&mut self, token: &str) -> bool {
        self.0 = self.0.trim_start();
        self.0.strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn take_while(&mut self, mut belongs: impl FnMut(char) -> bool) -> &'p str {
        let (taken, rest) = self.0.split_at(self.0.find(|c| !belongs(c)).unwrap_or(self.0.len()));
        self.0 = rest;
        taken
    }

    fn segments(&mut self) -> Parsed {
        let mut all = Vec::new();
        loop {
            let descends = self.take("..");
            all.extend(descends.then(|| json!(["descend"])));
            if self.take("[") {
                all.push(self.selector()?);
                if !self.take("]") {
                    return Err("a slice, or several selectors in one pair of brackets");
                }
            } else if !descends && !self.take(".") {
                return Ok(all.into());
            } else if self.take("*") {
                all.push(json!(["all"]));
            } else {
                let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_' || !c.is_ascii());
                all.push(json!(["key", value(&name.into())]));
            }
        }
    }

    fn selector(&mut self) -> Parsed {
        if self.take("*") {
            Ok(json!(["all"]))
        } else if self.take("?") {
            Ok(json!(["filter", self.any()?]))
        } else if self.take(":") {
            Err("a slice")
        } else {
            Ok(json!(["key", self.literal()?]))
        }
    }

    fn any(&mut self) -> Parsed {
        self.joined("or", "||", |reader| reader.joined("and", "&&", Self::test))
    }

    fn joined(&mut self, name: &str, sign: &str, part: fn(&mut Self) -> Parsed) -> Parsed {
        let mut all = vec![json!(name), part(self)?];
        while self.take(sign) {
            all.push(part(self)?);
        }
        Ok(if all.len() == 2 { all.swap_remove(1) } else { all.into() })
    }

    fn test(&mut self) -> Parsed {
        if self.take("!") {
            return Ok(json!(["not", self.test()?]));
        }
        if self.take("(") {
            let inner = self.any()?;
            return if self.take(")") { Ok(inner) } else { Err(UNUSUAL) };
        }
        let left = self.term()?;
        match ["==", "!=", "<=", ">=", "<", ">"].into_iter().find(|sign| self.take(sign)) {
            Some(sign) => Ok(json!([sign, left, self.term()?])),
            None => Ok(json!(["exists", left])),
        }
    }

    fn term(&mut self) -> Parsed {
        match ["@", "$"].into_iter().find(|root| self.take(root)) {
            Some(root) => Ok(json!([root, self.segments()?])),
            None => Ok(json!(["value", self.literal()?])),
        }
    }

    fn literal(&mut self) -> Parsed {
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.take(quote)) {
            return self.string(quote);
        }
        let literal = if self.take("{") {
            let name = self.take_while(|c| c != '}');
            self.take("}");
            Ok(json!(format!("{{{name}}}")))
        } else {
            serde_json::from_str(self.take_while(|c| c.is_ascii_alphanumeric() || "+-._".contains(c)))
        };
        match self.0.chars().next() {
            Some('(') => Err("a function"),
            Some(next) if next == '{' || next == '.' || next.is_ascii_alphanumeric() => Err(UNUSUAL),
            _ => literal.map(|literal| value(&literal)).map_err(|_| UNUSUAL),
        }
    }

    fn string(&mut self, quote: &str) -> Parsed {
        let (mut as_json, mut is_escaped) = (String::from('"'), false);
        self.take_while(|c| {
            match c {
                _ if !is_escaped && quote.starts_with(c) => return false,
                '\\' if !is_escaped => {}
                '"' => as_json += "\\\"",
                _ if is_escaped && c != '\'' => as_json.extend(['\\', c]),
                _ => as_json.push(c),
            }
            is_escaped = !is_escaped && c == '\\';
            true
        });
        self.take(quote);
        let text: String = serde_json::from_str(&(as_json + "\"")).map_err(|_| "an unusual escape")?;
        Ok(value(&text.into()))
    }
}

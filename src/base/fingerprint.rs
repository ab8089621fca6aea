//! Hashes that users store: digests, tags and keys.
//!
//! The bytes that are hashed are compact JSON. They are written by hand and never derived, since a renamed or added
//! field would then orphan every stored suite and result. `tests/stored` pins them.

use sha2::{Digest, Sha256};

use crate::base::number::Number;

/// A value whose bytes are frozen.
pub trait Canonical {
    fn write(&self, out: &mut Bytes);
}

/// The first `bytes` of a value's hash, in hexadecimal.
pub fn fingerprint(value: &impl Canonical, bytes: usize) -> String {
    let mut out = Bytes::default();
    value.write(&mut out);
    Sha256::digest(out.0).iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}

#[derive(Default)]
pub struct Bytes(String);

impl Bytes {
    /// `{"name":value,…}`. A variant of an enum that holds something is a record of one field.
    pub fn record(&mut self, fields: &[(&str, &dyn Canonical)]) {
        self.0.push('{');
        for (index, (name, value)) in fields.iter().enumerate() {
            if index > 0 {
                self.0.push(',');
            }
            name.write(self);
            self.0.push(':');
            value.write(self);
        }
        self.0.push('}');
    }

    /// Likewise with fields that came later. Each is left out where it has no value, so that older hashes stay.
    pub fn record_with(&mut self, fields: &[(&str, &dyn Canonical)], later: &[(&str, Option<&dyn Canonical>)]) {
        let later = later.iter().filter_map(|&(name, value)| Some((name, value?)));
        self.record(&fields.iter().copied().chain(later).collect::<Vec<_>>());
    }

    pub fn variant(&mut self, name: &str, value: &dyn Canonical) {
        self.record(&[(name, value)]);
    }

    fn list<'v, T: Canonical + ?Sized + 'v>(&mut self, values: impl IntoIterator<Item = &'v T>) {
        self.0.push('[');
        for (index, value) in values.into_iter().enumerate() {
            if index > 0 {
                self.0.push(',');
            }
            value.write(self);
        }
        self.0.push(']');
    }
}

/// The named fields of a variant.
pub struct Fields<'f>(pub &'f [(&'f str, &'f dyn Canonical)]);

impl Canonical for Fields<'_> {
    fn write(&self, out: &mut Bytes) {
        out.record(self.0);
    }
}

impl Canonical for str {
    fn write(&self, out: &mut Bytes) {
        out.0 += &serde_json::Value::from(self).to_string();
    }
}

impl Canonical for String {
    fn write(&self, out: &mut Bytes) {
        self.as_str().write(out);
    }
}

impl Canonical for bool {
    fn write(&self, out: &mut Bytes) {
        out.0 += &self.to_string();
    }
}

impl Canonical for usize {
    fn write(&self, out: &mut Bytes) {
        out.0 += &self.to_string();
    }
}

impl Canonical for Number {
    fn write(&self, out: &mut Bytes) {
        out.0 += &format!("[{},{}]", self.numer(), self.denom());
    }
}

impl<T: Canonical> Canonical for Option<T> {
    fn write(&self, out: &mut Bytes) {
        match self {
            Some(value) => value.write(out),
            None => out.0 += "null",
        }
    }
}

impl<T: Canonical> Canonical for Vec<T> {
    fn write(&self, out: &mut Bytes) {
        out.list(self);
    }
}

impl<T: Canonical, const N: usize> Canonical for [T; N] {
    fn write(&self, out: &mut Bytes) {
        out.list(self);
    }
}

impl<T: Canonical + ?Sized> Canonical for &T {
    fn write(&self, out: &mut Bytes) {
        (**self).write(out);
    }
}

impl<T: Canonical> Canonical for Box<T> {
    fn write(&self, out: &mut Bytes) {
        (**self).write(out);
    }
}

macro_rules! tuple {
    ($($kind:ident $place:tt),*) => {
        impl<$($kind: Canonical),*> Canonical for ($($kind,)*) {
            fn write(&self, out: &mut Bytes) {
                out.list([$(&self.$place as &dyn Canonical),*]);
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);

//! XML, built a piece at a time. What goes into an attribute stays text.

use std::borrow::Cow;

/// The text with U+FFFD for each character that XML 1.0 cannot hold, even as a reference. Nothing is escaped.
pub(crate) fn sanitize(text: &str) -> Cow<'_, str> {
    let illegal = |c| matches!(c, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
    if text.contains(illegal) { text.replace(illegal, "\u{fffd}").into() } else { text.into() }
}

pub(crate) type Attributes<'a> = [(&'a str, &'a str)];

/// Indented elements that wait to be written.
pub(crate) struct Xml {
    text: String,
    /// The depth in the document at which this piece goes.
    depth: usize,
    open: Vec<&'static str>,
}

impl Xml {
    pub(crate) fn at_depth(depth: usize) -> Self {
        Self { text: String::new(), depth, open: Vec::new() }
    }

    /// A piece that will go so many levels into the open element.
    pub(crate) fn within(&self, levels: usize) -> Self {
        Self::at_depth(self.depth + self.open.len() + levels)
    }

    pub(crate) fn document() -> Self {
        Self { text: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n".into(), ..Self::at_depth(0) }
    }

    pub(crate) fn leaf(&mut self, tag: &str, attributes: &Attributes) -> &mut Self {
        self.start(tag, attributes, "/>\n")
    }

    pub(crate) fn open(&mut self, tag: &'static str, attributes: &Attributes) -> &mut Self {
        self.start(tag, attributes, ">\n").open.push(tag);
        self
    }

    pub(crate) fn close(&mut self) -> &mut Self {
        let tag = self.open.pop().expect("every `close` follows an `open`");
        self.indent();
        self.text.extend(["</", tag, ">\n"]);
        self
    }

    /// An element that holds text.
    pub(crate) fn text(&mut self, tag: &str, text: &str) -> &mut Self {
        self.start(tag, &[], ">").escape(text);
        self.text.extend(["</", tag, ">\n"]);
        self
    }

    pub(crate) fn append(&mut self, other: &mut Self) -> &mut Self {
        self.text += &other.take();
        self
    }

    /// What was built since the last call. Open elements stay open.
    pub(crate) fn take(&mut self) -> String {
        std::mem::take(&mut self.text)
    }

    fn start(&mut self, tag: &str, attributes: &Attributes, end: &str) -> &mut Self {
        self.indent();
        self.text.extend(["<", tag]);
        for (name, value) in attributes {
            self.text.extend([" ", name, "=\""]);
            self.escape(value);
            self.text.push('"');
        }
        self.text += end;
        self
    }

    fn indent(&mut self) {
        self.text.extend(std::iter::repeat_n("  ", self.depth + self.open.len()));
    }

    fn escape(&mut self, text: &str) {
        for c in quick_xml::escape::escape(sanitize(text)).chars() {
            match c {
                // A parser turns these into spaces in an attribute.
                '\t' | '\n' | '\r' => self.text += &format!("&#{};", c as u32),
                _ => self.text.push(c),
            }
        }
    }
}

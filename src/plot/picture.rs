//! A finished picture: SVG text, and the same drawing as a PNG.

use super::PlotError;

/// A drawing on a white background.
#[derive(Clone, Debug)]
pub struct Picture {
    svg: String,
    width: u32,
    height: u32,
}

impl Picture {
    pub(super) fn new(svg: String, width: u32, height: u32) -> Self {
        Self { svg, width, height }
    }

    /// One `<svg>` element, fit to be a file or a part of an HTML page.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// The picture at twice its size. Only characters that DejaVu Sans lacks depend on the system's fonts.
    #[cfg(feature = "png")]
    pub fn png(&self) -> Result<Vec<u8>, PlotError> {
        super::png::render(&self.svg, self.width, self.height)
    }
}

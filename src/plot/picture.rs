//! A finished picture: SVG text, and the same drawing as a PNG.

use std::sync::Arc;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Source, Style};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

use super::PlotError;
use super::text::is_embedded;

const PNG_SCALE: u32 = 2;
/// Four bytes each while the picture is drawn.
const MAX_PIXELS: u64 = 100_000_000;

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
    pub fn png(&self) -> Result<Vec<u8>, PlotError> {
        let (width, height) = (self.width * PNG_SCALE, self.height * PNG_SCALE);
        let fits = u64::from(width) * u64::from(height) <= MAX_PIXELS;
        let pixmap = if fits { Pixmap::new(width, height) } else { None };
        let mut pixmap = pixmap.ok_or(PlotError::PngTooLarge { width, height })?;
        let tree = self.tree(self.svg.chars().any(|c| !c.is_ascii() && !is_embedded(c)))?;
        resvg::render(&tree, Transform::from_scale(PNG_SCALE as f32, PNG_SCALE as f32), &mut pixmap.as_mut());
        pixmap.encode_png().map_err(PlotError::drawing)
    }

    /// The drawing with its text shaped.
    pub(super) fn tree(&self, system_fonts: bool) -> Result<Tree, PlotError> {
        let font = FontdbResolver::new(move || fonts(system_fonts));
        let resolvers = Resolvers { font: &font, ..Resolvers::default() };
        Tree::from_str(&self.svg, &Options::default(), &resolvers).map_err(PlotError::drawing)
    }
}

fn fonts(system_fonts: bool) -> Database {
    let mut fonts = Database::new();
    for data in [dejavu::sans::regular(), dejavu::sans::bold()] {
        fonts.load_font_source(Source::Binary(Arc::new(data)));
    }
    if system_fonts {
        let mut system = Database::new();
        system.load_system_fonts();
        // The first face that has a character draws it, so plain sans-serif faces go first.
        let mut faces: Vec<_> = system.faces().filter(|face| face.style == Style::Normal).collect();
        faces.sort_by_key(|face| {
            (face.weight.0.abs_diff(400), !face.post_script_name.contains("Sans"), &face.post_script_name)
        });
        for face in faces {
            fonts.push_face_info(face.clone());
        }
    }
    fonts
}

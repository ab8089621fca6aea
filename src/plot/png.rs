//! A picture as a PNG: its SVG drawn by resvg, which nothing else uses.

use std::sync::Arc;

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::fontdb::{Database, Source, Style};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree};

use super::PlotError;
use super::text::is_embedded;

const SCALE: u32 = 2;
/// Four bytes each while the picture is drawn.
const MAX_PIXELS: u64 = 100_000_000;

/// Draws an SVG of this size in pixels at twice that.
pub(super) fn render(svg: &str, width: u32, height: u32) -> Result<Vec<u8>, PlotError> {
    let width = width * SCALE;
    let height = height * SCALE;
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(PlotError::PngTooLarge { width, height });
    }
    let mut pixmap = Pixmap::new(width, height).ok_or(PlotError::PngTooLarge { width, height })?;
    let needs_system_fonts = svg.chars().any(|c| !c.is_ascii() && !is_embedded(c));
    let tree = parse(svg, needs_system_fonts)?;
    resvg::render(&tree, Transform::from_scale(SCALE as f32, SCALE as f32), &mut pixmap.as_mut());
    pixmap.encode_png().map_err(PlotError::drawing)
}

/// The drawing with its text shaped.
pub(super) fn parse(svg: &str, system_fonts: bool) -> Result<Tree, PlotError> {
    let font = FontdbResolver::new(move || fonts(system_fonts));
    let resolvers = Resolvers { font: &font, ..Resolvers::default() };
    Tree::from_str(svg, &Options::default(), &resolvers).map_err(PlotError::drawing)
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

//! The colours. Series take Okabe and Ito's hues, which readers with any common colour blindness can tell apart.

pub(super) use plotters::style::{RGBColor as Colour, WHITE};

pub(super) const INK: Colour = Colour(0x1F, 0x29, 0x37);
pub(super) const MUTED: Colour = Colour(0x5F, 0x6B, 0x7A);
pub(super) const LINE: Colour = Colour(0x8A, 0x95, 0xA3);
pub(super) const BORDER: Colour = Colour(0xD5, 0xDA, 0xE1);
pub(super) const GRID: Colour = Colour(0xE9, 0xEC, 0xF0);
pub(super) const BLUE: Colour = Colour(0x00, 0x72, 0xB2);
pub(super) const ORANGE: Colour = Colour(0xE6, 0x9F, 0x00);
pub(super) const GREEN: Colour = Colour(0x00, 0x9E, 0x73);
pub(super) const RED: Colour = Colour(0xC4, 0x4E, 0x00);

/// The colour of a series. Past eight, the hues come round again, paler.
pub(super) fn series(index: usize) -> Colour {
    let hues = [BLUE, ORANGE, GREEN, Colour(0xCC, 0x79, 0xA7), Colour(0x56, 0xB4, 0xE9), RED, INK, LINE];
    tint(hues[index % hues.len()], 1.0 / (1 + index / hues.len()) as f64)
}

/// White at a `strength` of 0, and the colour itself at 1.
pub(super) fn tint(Colour(red, green, blue): Colour, strength: f64) -> Colour {
    let mix = |channel: u8| (255.0 - f64::from(255 - channel) * strength).round() as u8;
    Colour(mix(red), mix(green), mix(blue))
}

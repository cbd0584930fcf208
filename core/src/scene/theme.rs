//! The light and dark colours of pictures.
//!
//! No meaning rests on red against green: amounts run from dark to light along one ramp, groups take
//! Okabe and Ito's hues, and faults also carry a mark and a label.

use super::shapes::Color;

const GROUP_HUES: [u32; 8] = [0x56b4e9, 0xe69f00, 0x009e73, 0xf0e442, 0x0072b2, 0xcc79a7, 0x8f8f8f, 0xd55e00];

/// What a cell's colour stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Paint {
    /// A place on the ramp, from 0 to 1.
    Amount(f32),
    /// One of eight hues in one of four shades, enough to tell 32 lanes or banks apart.
    Group { hue: u8, shade: u8 },
    /// There, but not what the picture is about.
    Muted,
    /// Nothing is there.
    Empty,
    /// A fault.
    Wrong,
    /// A fault where it does no harm.
    Harmless,
}

impl Paint {
    /// The hue of the `number`th group.
    pub(super) fn group(number: i128) -> Self {
        Self::Group { hue: number.rem_euclid(8) as u8, shade: 1 }
    }

    /// A colour of its own for each of 32 lanes or banks; four neighbours share a hue.
    pub(super) fn one_of_32(number: i128) -> Self {
        let number = number.rem_euclid(32) as u8;
        Self::Group { hue: number / 4, shade: number % 4 }
    }

    /// Where `value` lies between the two ends of `range`.
    pub(super) fn amount(value: i128, (least, most): (i128, i128)) -> Self {
        Self::Amount((value.saturating_sub(least) as f64 / most.saturating_sub(least).max(1) as f64) as f32)
    }
}

/// The colours of one theme.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Theme {
    /// Behind a picture.
    pub background: Color,
    /// Titles and other text that matters.
    pub text: Color,
    /// Rulers, legends and other text that helps.
    pub weak_text: Color,
    /// Thin lines.
    pub rule: Color,
    /// What is selected, and what is right.
    pub accent: Color,
    /// What is wrong.
    pub fault: Color,
    /// What deserves a look.
    pub warning: Color,
    muted: Color,
    ramp: [Color; 3],
}

impl Theme {
    /// Dark on white.
    pub const LIGHT: Self = Self {
        background: Color::hex(0xffffff),
        text: Color::hex(0x171c26),
        weak_text: Color::hex(0x566072),
        rule: Color::hex(0xd3d8e0),
        accent: Color::hex(0x0b63c5),
        fault: Color::hex(0xc93a12),
        warning: Color::hex(0x9a6200),
        muted: Color::hex(0xe9ecf0),
        ramp: [Color::hex(0xdff1d8), Color::hex(0x86cfd0), Color::hex(0x235ea8)],
    };

    /// Light on near black.
    pub const DARK: Self = Self {
        background: Color::hex(0x11141a),
        text: Color::hex(0xe8ebf1),
        weak_text: Color::hex(0x9aa4b5),
        rule: Color::hex(0x323a48),
        accent: Color::hex(0x62b0ff),
        fault: Color::hex(0xff8560),
        warning: Color::hex(0xf2bb4c),
        muted: Color::hex(0x262c37),
        ramp: [Color::hex(0x23356b), Color::hex(0x2a8ba3), Color::hex(0xb5e8c9)],
    };

    pub(super) fn color(&self, paint: Paint) -> Color {
        match paint {
            Paint::Amount(share) => match share.clamp(0.0, 1.0) * 2.0 {
                low if low < 1.0 => self.ramp[0].mix(self.ramp[1], low),
                high => self.ramp[1].mix(self.ramp[2], high - 1.0),
            },
            Paint::Group { hue, shade } => {
                let full = Color::hex(GROUP_HUES[usize::from(hue % 8)]);
                full.mix(Color::hex(0xffffff), 0.2 * f32::from(shade % 4))
            }
            Paint::Muted => self.muted,
            Paint::Empty => self.background,
            Paint::Wrong => self.fault,
            Paint::Harmless => self.background.mix(self.fault, 0.2),
        }
    }

    /// The colour of text on a cell.
    pub(super) fn ink(&self, paint: Paint) -> Color {
        match paint {
            Paint::Muted | Paint::Empty | Paint::Harmless => self.weak_text,
            _ if self.color(paint).luminance() > 0.225 => Color::hex(0x0b0e14),
            _ => Color::hex(0xffffff),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn contrast(one: Color, other: Color) -> f32 {
        let luminance = |color: Color| {
            let linear = |channel: usize| ((f32::from(color.0[channel]) / 255.0 + 0.055) / 1.055).powf(2.4);
            0.2126 * linear(0) + 0.7152 * linear(1) + 0.0722 * linear(2) + 0.05
        };
        (luminance(one) / luminance(other)).max(luminance(other) / luminance(one))
    }

    #[test]
    fn labels_stand_out_from_every_cell() {
        let ramp = (0..=100).map(|step| Paint::amount(step, (0, 100)));
        let paints: Vec<_> = ramp
            .chain((0..32).map(Paint::one_of_32))
            .chain([Paint::Muted, Paint::Wrong, Paint::Harmless])
            .collect();
        for theme in [Theme::LIGHT, Theme::DARK] {
            for &paint in &paints {
                let ratio = contrast(theme.color(paint), theme.ink(paint));
                assert!(ratio >= 4.0, "{paint:?} has a contrast of {ratio}");
            }
        }
    }

    #[test]
    fn the_ramp_can_be_read_without_seeing_hue() {
        for theme in [Theme::LIGHT, Theme::DARK] {
            let away = |step| contrast(theme.color(Paint::amount(step, (0, 20))), theme.background);
            assert!((0..20).all(|step| away(step) < away(step + 1)));
        }
    }

    #[test]
    fn no_two_lanes_share_a_colour() {
        let colors: HashSet<_> = (0..32).map(|lane| Theme::LIGHT.color(Paint::one_of_32(lane))).collect();
        assert_eq!(colors.len(), 32);
    }
}

//! The two facts in HEVC's sequence parameter set (ITU-T H.265, 7.3.2.2) that heic-rs does not hand out.
//!
//! scuffle-h265 could read them, but refuses the parameter sets that libheif writes.

use heic_rs::Nclx;

use super::code_points;

const UNIT_TYPE: u8 = 33;
const PROFILE_BITS: u32 = 88;
const LEVEL_BITS: u32 = 8;

pub(super) struct Sps {
    /// Before cropping, which is what the decoder allocates.
    pub coded_pixels: u64,
    /// iPhones state their colour range nowhere else.
    pub colour: Option<Nclx>,
}

impl Sps {
    pub fn is_in(unit: &[u8]) -> bool {
        unit.first().is_some_and(|header| (header >> 1) & 0x3F == UNIT_TYPE)
    }

    pub fn parse(unit: &[u8]) -> Option<Self> {
        let bits = &mut Bits::new(unit.get(2..)?);
        bits.skip(4)?;
        let sub_layers = bits.number(3)?;
        bits.skip(1)?;
        skip_profiles(bits, sub_layers)?;
        bits.skip_golombs(1)?;
        let is_444 = bits.golomb()? == 3;
        bits.skip(is_444.into())?;
        let coded_pixels = u64::from(bits.golomb()?) * u64::from(bits.golomb()?);
        Some(Self { coded_pixels, colour: skip_coding_tools(bits, sub_layers).and_then(|()| read_colour(bits)) })
    }
}

fn skip_profiles(bits: &mut Bits, sub_layers: u32) -> Option<()> {
    bits.skip(PROFILE_BITS + LEVEL_BITS)?;
    let mut length = if sub_layers > 0 { 2 * (8 - sub_layers) } else { 0 };
    for _ in 0..sub_layers {
        length += bits.number(1)? * PROFILE_BITS + bits.number(1)? * LEVEL_BITS;
    }
    bits.skip(length)
}

/// Passes over everything between the picture's size and the usability information.
fn skip_coding_tools(bits: &mut Bits, sub_layers: u32) -> Option<()> {
    // The cropping window, then the two bit depths.
    let cropped = bits.flag()?;
    bits.skip_golombs(if cropped { 6 } else { 2 })?;
    let order_count_bits = bits.golomb()?.checked_add(4)?;
    // Three buffer sizes a layer, then six block sizes.
    let layers = if bits.flag()? { sub_layers + 1 } else { 1 };
    bits.skip_golombs(3 * layers + 6)?;
    if bits.flag()? && bits.flag()? {
        skip_scaling_lists(bits)?;
    }
    bits.skip(2)?;
    let has_raw_blocks = bits.flag()?;
    if has_raw_blocks {
        bits.skip(8)?;
        bits.skip_golombs(2)?;
        bits.skip(1)?;
    }
    skip_reference_sets(bits)?;
    let long_term_references = if bits.flag()? { bits.golomb()? } else { 0 };
    bits.skip(long_term_references.checked_mul(order_count_bits.checked_add(1)?)?)?;
    bits.skip(2)
}

fn skip_scaling_lists(bits: &mut Bits) -> Option<()> {
    // From 16 x 16 up, a list has a DC term besides its 64 coefficients.
    for (lists, coefficients) in [(6, 16), (6, 64), (6, 65), (2, 65)] {
        for _ in 0..lists {
            let explicit = bits.flag()?;
            bits.skip_golombs(if explicit { coefficients } else { 1 })?;
        }
    }
    Some(())
}

fn skip_reference_sets(bits: &mut Bits) -> Option<()> {
    let mut pictures = 0;
    for index in 0..bits.golomb()? {
        let predicted = index > 0 && bits.flag()?;
        if predicted {
            bits.skip(1)?;
            bits.skip_golombs(1)?;
            pictures = (0..=pictures).map(|_| Some(u32::from(bits.flag()? || bits.flag()?))).sum::<Option<_>>()?;
        } else {
            pictures = bits.golomb()?.checked_add(bits.golomb()?)?;
            (0..pictures).try_for_each(|_| bits.skip_golombs(1).and_then(|()| bits.skip(1)))?;
        }
    }
    Some(())
}

/// Reads the start of the usability information (E.2.1).
fn read_colour(bits: &mut Bits) -> Option<Nclx> {
    const EXPLICIT_ASPECT_RATIO: u32 = 255;
    const ALL_UNSPECIFIED: u32 = 0x02_02_02;
    bits.flag()?.then_some(())?;
    if bits.flag()? && bits.number(8)? == EXPLICIT_ASPECT_RATIO {
        bits.skip(32)?;
    }
    let has_overscan = bits.flag()?;
    bits.skip(has_overscan.into())?;
    bits.flag()?.then_some(())?;
    bits.skip(3)?;
    let full_range = bits.flag()?;
    let [_, primaries, transfer, matrix] = if bits.flag()? { bits.number(24)? } else { ALL_UNSPECIFIED }.to_be_bytes();
    Some(code_points(primaries, transfer, matrix, full_range))
}

/// A unit's bits, highest first. Every read gives `None` past the end.
struct Bits {
    bytes: Vec<u8>,
    position: usize,
}

impl Bits {
    fn new(escaped: &[u8]) -> Self {
        // A 3 after two zeros is only there to prevent a false start code.
        let kept = (0..escaped.len()).filter(|&index| !escaped[..=index].ends_with(&[0, 0, 3]));
        Self { bytes: kept.map(|index| escaped[index]).collect(), position: 0 }
    }

    fn flag(&mut self) -> Option<bool> {
        let bit = self.bytes.get(self.position / 8)? << (self.position % 8) >> 7;
        self.position += 1;
        Some(bit == 1)
    }

    fn number(&mut self, length: u32) -> Option<u32> {
        (0..length).try_fold(0, |number, _| Some(number << 1 | u32::from(self.flag()?)))
    }

    fn skip(&mut self, length: u32) -> Option<()> {
        self.number(length).map(drop)
    }

    /// An exponential Golomb number.
    fn golomb(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros += 1;
        }
        Some(1_u32.checked_shl(zeros)? - 1 + self.number(zeros)?)
    }

    fn skip_golombs(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.golomb().map(drop))
    }
}

//! Seeded randomness that is the same on every machine and quick in an unoptimised build.

/// SplitMix64.
#[derive(Clone)]
pub struct Random(u64);

/// A distribution, given by its values at [`PERCENTILES`].
pub type Spread = [usize; 8];

const PERCENTILES: [f64; 8] = [0.0, 0.10, 0.25, 0.50, 0.75, 0.90, 0.99, 1.0];

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    /// Uniform in `0..1`.
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.fraction() < probability
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Picks the nth item with a chance of about 1/n, which is how words are used.
    pub fn pick_common<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[(items.len() as f64).powf(self.fraction()) as usize - 1]
    }

    /// A value from a spread, interpolated on a logarithmic scale.
    pub fn size(&mut self, spread: &Spread) -> usize {
        let at = self.fraction();
        let mut step = 0;
        while PERCENTILES[step + 1] <= at {
            step += 1;
        }
        let within = (at - PERCENTILES[step]) / (PERCENTILES[step + 1] - PERCENTILES[step]);
        let (low, high) = (spread[step] as f64, spread[step + 1] as f64);
        (low * (high / low).powf(within)) as usize
    }

    /// Normal, with mean 0 and deviation 1.
    pub fn normal(&mut self) -> f64 {
        let radius = (-2.0 * (1.0 - self.fraction()).ln()).sqrt();
        radius * (std::f64::consts::TAU * self.fraction()).cos()
    }

    /// A version 4 UUID.
    pub fn uuid(&mut self) -> String {
        let high = self.bits() >> 16;
        self.uuid_from(high, 4)
    }

    /// A version 7 UUID of the given Unix time in milliseconds.
    pub fn uuid_at(&mut self, milliseconds: i64) -> String {
        self.uuid_from(milliseconds as u64, 7)
    }

    fn uuid_from(&mut self, high: u64, version: u8) -> String {
        let (middle, low) = (self.bits(), self.bits() >> 16);
        let (first, second) = (high >> 16, high & 0xffff);
        let (third, fourth) = (middle & 0xfff, 0x8000 | middle >> 50);
        format!("{first:08x}-{second:04x}-{version}{third:03x}-{fourth:04x}-{low:012x}")
    }
}

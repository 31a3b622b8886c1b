//! The scalable model and the count estimates against tables really filled with ideal hashes.

use maybeset_sizing::{
    BitArrayGeometry, BlockedGeometry, BloomGeometry, Error, Estimate, Model, ScalableGeometry,
    Spec,
};

/// SplitMix64.
struct Random(u64);

impl Random {
    fn next_below(&mut self, limit: u64) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let x = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((x ^ (x >> 31)) % limit) as usize
    }
}

struct Blocked {
    geometry: BlockedGeometry,
    sections: Vec<Vec<[u32; 8]>>,
    counted: u64,
}

impl Blocked {
    fn new(geometry: BlockedGeometry) -> Self {
        let section = vec![[0; 8]; geometry.blocks_per_section() as usize];
        Self {
            geometry,
            sections: vec![section; geometry.sections() as usize],
            counted: 0,
        }
    }

    /// Inserts a random key, which is counted if it is certainly new.
    fn insert(&mut self, random: &mut Random) {
        let mut is_new = false;
        for section in &mut self.sections {
            for lane in &mut section[random.next_below(self.geometry.blocks_per_section())] {
                let bit = 1 << random.next_below(32);
                is_new |= *lane & bit == 0;
                *lane |= bit;
            }
        }
        self.counted += u64::from(is_new);
    }

    fn matches_random_key(&self, random: &mut Random) -> bool {
        self.sections.iter().all(|section| {
            let block = section[random.next_below(self.geometry.blocks_per_section())];
            block
                .iter()
                .all(|lane| lane >> random.next_below(32) & 1 == 1)
        })
    }

    fn rate(&self) -> f64 {
        let of_block = |block: &[u32; 8]| -> f64 {
            block
                .iter()
                .map(|lane| f64::from(lane.count_ones()) / 32.0)
                .product()
        };
        let of_section =
            |section: &Vec<_>| section.iter().map(of_block).sum::<f64>() / section.len() as f64;
        self.sections.iter().map(of_section).product()
    }

    fn set_bits(&self) -> u64 {
        let lanes = self.sections.iter().flatten().flatten();
        lanes.map(|lane| u64::from(lane.count_ones())).sum()
    }
}

fn grow(geometry: ScalableGeometry, keys: u64, random: &mut Random) -> Vec<Blocked> {
    let mut older: Vec<Blocked> = Vec::new();
    let mut newest = Blocked::new(geometry.stage(0).unwrap());
    for _ in 0..keys {
        if older.iter().any(|stage| stage.matches_random_key(random)) {
            continue;
        }
        if newest.counted == newest.geometry.capacity() {
            if newest.matches_random_key(random) {
                continue;
            }
            older.push(newest);
            newest = Blocked::new(geometry.stage(older.len() as u32).unwrap());
        }
        newest.insert(random);
    }
    older.push(newest);
    older
}

#[test]
fn the_scalable_model_follows_a_filter_that_skips_keys() {
    const BUILDS: u32 = 400;
    let mut random = Random(1);
    for (initial, ceiling, keys) in [
        (1000, 0.5, 3100),
        (300, 0.5, 5000),
        (1, 0.5, 6000),
        (500, 0.05, 7000),
    ] {
        let geometry = ScalableGeometry::new(initial, ceiling).unwrap();
        let mut mean = 0.0;
        for _ in 0..BUILDS {
            let stages = grow(geometry, keys, &mut random);
            assert_eq!(stages.len() as u32, geometry.stages_at(keys));
            let bits: u64 = stages.iter().map(|stage| stage.geometry.bits()).sum();
            assert_eq!(bits, geometry.bits_at(keys));
            let misses: f64 = stages.iter().map(|stage| 1.0 - stage.rate()).product();
            mean += (1.0 - misses) / f64::from(BUILDS);
        }
        let ratio = mean / geometry.rate_at(keys);
        assert!((ratio - 1.0).abs() < 0.01, "{geometry:?}: {ratio}");
    }
}

#[test]
fn growth_never_exceeds_the_rate_ceiling() {
    for initial in [0, 1, 30, 100, 1_000_000] {
        for ceiling in [0.999, 0.5, 0.01, 1e-4, 1e-9] {
            let geometry = ScalableGeometry::new(initial, ceiling).unwrap();
            assert_eq!(geometry.stages_at(geometry.capacity()), 1);
            for keys in (0..64).map(|shift| u64::MAX >> shift) {
                assert!(geometry.rate_at(keys) < ceiling, "{geometry:?} at {keys}");
            }
        }
    }
}

#[test]
fn stages_double_and_tighten_until_the_hash_floor_stops_them() {
    let geometry = ScalableGeometry::new(1000, 1e-9).unwrap();
    let stages = geometry.stages_at(u64::MAX);
    for index in 0..stages {
        let stage_rate = 1e-9 * 0.15 * 0.85f64.powi(index as i32);
        let spec = Spec::new(1000 << index, stage_rate).unwrap();
        assert_eq!(geometry.stage(index), BlockedGeometry::for_rate(spec));
    }
    let Err(Error::BelowHashFloor { lowest, .. }) = geometry.stage(stages) else {
        panic!("growth ended for another reason");
    };
    assert!(
        ScalableGeometry::new(1000, lowest)
            .unwrap()
            .stage(stages)
            .is_ok()
    );
    assert!(geometry.stage(64).is_err() && geometry.stage(u32::MAX).is_err());
}

fn check_estimates(keys: u64, mut estimate_one_build: impl FnMut() -> Option<Estimate>) {
    const BUILDS: f64 = 2000.0;
    let (mut bias, mut square) = (0.0, 0.0);
    for _ in 0..BUILDS as u32 {
        let estimate = estimate_one_build().unwrap();
        let error = (estimate.keys - keys as f64) / estimate.deviation;
        bias += error / BUILDS;
        square += error * error / BUILDS;
    }
    // Four standard errors each.
    assert!(bias.abs() < 4.0 / BUILDS.sqrt(), "bias {bias}");
    assert!(
        (square - 1.0).abs() < 4.0 * (2.0 / BUILDS).sqrt(),
        "variance {square}"
    );
}

#[test]
fn count_estimates_are_unbiased_with_the_stated_deviation() {
    let mut random = Random(2);
    let mut scatter = |draws: u64, bits: u64| {
        let mut table = vec![0; bits as usize];
        (0..draws).for_each(|_| table[random.next_below(bits)] = 1);
        table.iter().sum()
    };
    let array = BitArrayGeometry::new(1000, 5000).unwrap();
    check_estimates(1000, || array.estimate_keys(scatter(1000, 5000)));
    let bloom = BloomGeometry::new(1000, 9600, 7).unwrap();
    check_estimates(1000, || bloom.estimate_keys(scatter(7000, 9600)));

    for sections in [1, 3] {
        let blocked = BlockedGeometry::new(2000, sections, 100).unwrap();
        check_estimates(2000, || {
            let mut table = Blocked::new(blocked);
            (0..2000).for_each(|_| table.insert(&mut random));
            blocked.estimate_keys(table.set_bits())
        });
    }
}

#[test]
fn an_empty_table_estimates_zero_and_a_saturated_one_none() {
    for bits in [1, 1000] {
        let bloom = BloomGeometry::new(10, bits, 3).unwrap();
        let empty = bloom.estimate_keys(0).unwrap();
        assert_eq!((empty.keys, empty.deviation), (0.0, 0.0));
        assert!(empty.keys.is_sign_positive());
        assert_eq!(bloom.estimate_keys(bits), None);
        assert_eq!(bloom.estimate_keys(u64::MAX), None);
    }
}

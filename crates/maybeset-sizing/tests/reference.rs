//! The models against values computed independently, in high precision.

use maybeset_sizing::{
    BitArrayGeometry, BlockedGeometry, BloomGeometry, CuckooGeometry, FuseGeometry, Geometry,
    Model, Spec, cuckoo_rate, textbook, with_hash_floor,
};

/// The values have twelve digits.
const TOLERANCE: f64 = 1e-11;

struct Row {
    model: &'static str,
    keys: u64,
    bits: u64,
    params: &'static str,
    rate: f64,
}

impl Row {
    fn parse(line: &'static str) -> Self {
        let [model, keys, bits, params, rate] = line.split(',').collect::<Vec<_>>()[..] else {
            panic!("bad row: {line}");
        };
        Self {
            model,
            keys: keys.parse().unwrap(),
            bits: bits.parse().unwrap(),
            params,
            rate: rate.parse().unwrap(),
        }
    }

    fn param<T: std::str::FromStr>(&self, name: &str) -> T {
        let mut pairs = self
            .params
            .split(';')
            .filter_map(|pair| pair.split_once('='));
        let (_, value) = pairs.find(|&(key, _)| key == name).unwrap();
        value.parse().ok().unwrap()
    }

    /// Returns the model's rate and the row's, to which the hash floor is added.
    fn compare(&self, geometry: impl Into<Geometry>, table_rate: f64) -> (f64, f64) {
        let geometry = geometry.into();
        assert_eq!(geometry.bits(), self.bits);
        (geometry.rate(), with_hash_floor(table_rate, self.keys))
    }

    /// Compares a blocked row, corrected from ideal bit patterns to patterns drawn from 32 hash
    /// bits.
    fn compare_blocked(&self, sections: u32, blocks: u64) -> (f64, f64) {
        let ideal = self.rate.powf(1.0 / f64::from(sections));
        let section = ideal + (1.0 - ideal) * self.keys as f64 / blocks as f64 / 2f64.powi(32);
        let geometry = BlockedGeometry::new(self.keys, sections, blocks).unwrap();
        self.compare(geometry, section.powf(sections.into()))
    }

    fn compute_actual_and_expected(&self) -> (f64, f64) {
        let &Self {
            keys, bits, rate, ..
        } = self;
        match self.model {
            "single" => self.compare(BitArrayGeometry::new(keys, bits).unwrap(), rate),
            "single_approx" => (textbook::bloom_rate(keys, bits, 1), rate),
            "bloom_exact" => self.compare(
                BloomGeometry::new(keys, bits, self.param("k")).unwrap(),
                rate,
            ),
            "bloom_textbook" => (textbook::bloom_rate(keys, bits, self.param("k")), rate),
            "split_block" => self.compare_blocked(1, self.param("blocks")),
            "split_two_blocks" => self.compare_blocked(2, self.param("blocks_per_half")),
            "cuckoo" => {
                let cuckoo = CuckooGeometry::for_fingerprint_bits(keys, self.param("f")).unwrap();
                let unchecked = cuckoo_rate(keys, self.param("buckets"), self.param("f"));
                assert_eq!(cuckoo.rate(), unchecked);
                self.compare(cuckoo, rate)
            }
            "fuse3" => {
                let fuse = FuseGeometry::for_fingerprint_bits(keys, self.param("f")).unwrap();
                assert_eq!(fuse.segment_length(), self.param("segment_length"));
                assert_eq!(fuse.segments(), self.param("segments"));
                self.compare(fuse, rate)
            }
            "hash_floor" => (with_hash_floor(0.0, keys), rate),
            other => panic!("unknown model {other}"),
        }
    }
}

#[test]
fn rates_match_the_reference_values() {
    for line in include_str!("data/reference.csv").lines().skip(1) {
        let (actual, expected) = Row::parse(line).compute_actual_and_expected();
        assert!(
            (actual / expected - 1.0).abs() < TOLERANCE,
            "{line}: {actual:e}"
        );
    }
}

#[test]
fn small_bloom_filters_get_the_known_minimum_bits_and_hashes() {
    for (keys, minima) in [
        (1, [(11, 6), (22, 10), (33, 14)]),
        (2, [(21, 5), (42, 10), (62, 16)]),
        (5, [(50, 6), (99, 12), (149, 17)]),
        (10, [(98, 6), (195, 13), (293, 18)]),
        (30, [(290, 7), (579, 13), (868, 19)]),
        (100, [(962, 7), (1921, 13), (2881, 20)]),
    ] {
        for (rate, expected) in [1e-2, 1e-4, 1e-6].into_iter().zip(minima) {
            let bloom = BloomGeometry::for_rate(Spec::new(keys, rate).unwrap()).unwrap();
            assert_eq!((bloom.bits(), bloom.hashes()), expected, "{keys} at {rate}");
        }
    }
}

/// Follows the whole distribution of the set bits, draw by draw.
#[test]
fn tiny_bloom_filters_match_the_definition() {
    for bits in [1, 2, 3, 7, 20, 64, 65, 130] {
        for hashes in [1, 2, 7, 20, 64] {
            let bloom = BloomGeometry::new(0, bits as u64, hashes).unwrap();
            let fraction = |set: usize| set as f64 / bits as f64;
            let mut probability = vec![0.0; bits + 1];
            probability[0] = 1.0;
            for keys in 1..=40 {
                for _ in 0..hashes {
                    for set in (1..=bits).rev() {
                        probability[set] = probability[set] * fraction(set)
                            + probability[set - 1] * (1.0 - fraction(set - 1));
                    }
                    probability[0] = 0.0;
                }
                let terms =
                    (0..=bits).map(|set| probability[set] * fraction(set).powf(hashes.into()));
                let expected = with_hash_floor(terms.sum(), keys);
                let relative_error = (bloom.rate_at(keys) / expected - 1.0).abs();
                assert!(
                    relative_error < 1e-12,
                    "{keys} keys in {bloom}: {relative_error:e}"
                );
            }
        }
    }
}

#[test]
fn blocked_filters_need_the_known_bits_per_key() {
    for (rate, sections, bits_per_key) in [
        (1e-1, 1, 5.99),
        (1e-2, 1, 10.53),
        (1e-3, 1, 16.89),
        (0.99999e-3, 2, 16.19),
        (1e-4, 2, 21.06),
        (1e-6, 3, 3.0 * 10.53),
    ] {
        let blocked = BlockedGeometry::for_rate(Spec::new(100_000_000, rate).unwrap()).unwrap();
        assert_eq!(blocked.sections(), sections, "{rate}");
        let relative_error = (blocked.bits() as f64 / 1e8 - bits_per_key).abs();
        assert!(
            relative_error < 0.005 * f64::from(sections),
            "{rate}: {blocked}"
        );
    }
}

#[test]
fn cuckoo_tables_get_the_known_slack() {
    for (keys, slots) in [(1, 32), (10, 40), (39, 72), (300, 360), (1000, 1112)] {
        let cuckoo = CuckooGeometry::for_fingerprint_bits(keys, 12).unwrap();
        assert_eq!(cuckoo.slots(), slots);
    }
}

#[test]
fn fuse_tables_get_the_known_slots() {
    let slots = |keys| FuseGeometry::for_fingerprint_bits(keys, 8).unwrap().slots();
    assert_eq!([0, 10, 1000, 10_000].map(slots), [12, 48, 1408, 12_800]);
    for keys in (1_000_000..20_000_000).step_by(9973) {
        assert!(slots(keys) as f64 <= 1.14 * keys as f64, "{keys}");
    }
}

#[test]
fn six_hashes_are_best_at_eight_bits_per_key() {
    let bloom = BloomGeometry::for_bits(1_000_000_000, 8_000_000_000).unwrap();
    assert_eq!(bloom.hashes(), 6);
}

//! Files written by the real programs: we return their results and rebuild their bytes.

use maybeset::{AsKey, Count, Filter, Lookup, Spec};
use maybeset_foreign::{
    ForeignFilter, ForeignGeometry, ForeignKey, Format, Int32, Options, Variant,
};
use serde::Deserialize;

use crate::support::{get_fixture_path, read_fixture, read_fixture_lines};

#[derive(Deserialize)]
struct Case {
    name: String,
    keys: String,
    format: String,
    prehash: Option<String>,
    hash: Option<String>,
    version: Option<u8>,
    strategy: Option<u8>,
    nonscaling: Option<bool>,
    expansion: Option<u32>,
    seed: Option<i64>,
    #[serde(alias = "capacity")]
    n: Option<u64>,
    p: Option<f64>,
    #[serde(alias = "m")]
    bits: Option<u64>,
    words: Option<u64>,
    k: Option<u32>,
    /// How many keys a sparse filter holds.
    first: Option<usize>,
    chunks: Option<Vec<(u64, usize)>>,
    items: Option<u64>,
}

impl Case {
    fn all() -> impl Iterator<Item = Self> {
        read_fixture_lines("cases.jsonl")
            .into_iter()
            .map(|line| serde_json::from_str(&line).unwrap())
    }

    fn format(&self) -> Format {
        self.prehash
            .as_ref()
            .map_or(self.format.parse().unwrap(), |_| Format::SparkSql)
    }

    fn geometry(&self) -> ForeignGeometry {
        let variant = (self.hash.as_ref().map(|hash| hash.parse().unwrap()))
            .or(self
                .version
                .map(|version| format!("v{version}").parse().unwrap()))
            .or((self.strategy == Some(0)).then_some(Variant::Mitz32))
            .or((self.nonscaling == Some(true)).then_some(Variant::NonScaling));
        let options = Options {
            variant,
            hashes: self.k,
            seed: self.seed.unwrap_or(0),
            expansion: self.expansion.unwrap_or(2),
        };
        let keys = self.n.unwrap_or(1_000);
        match self.bits.or(self.words.map(|words| 64 * words)) {
            Some(bits) => ForeignGeometry::for_bits(self.format(), keys, bits, options),
            None => ForeignGeometry::for_rate(
                self.format(),
                Spec::new(keys, self.p.unwrap()).unwrap(),
                options,
            ),
        }
        .unwrap()
    }

    fn check_redis<K: ForeignKey + ?Sized>(&self, filter: &ForeignFilter<K>) {
        let Some(expected) = &self.chunks else {
            return assert!(filter.redis_chunks().is_err());
        };
        let chunks = filter.redis_chunks().unwrap();
        let found = Vec::from_iter(chunks.iter().map(|(cursor, data)| (*cursor, data.len())));
        assert_eq!(&found, expected, "{}", self.name);
        let joined = Vec::from_iter(chunks.into_iter().map(|(_, data)| data)).concat();
        assert!(joined == filter.to_bytes().unwrap());
        assert_eq!(filter.stats().keys, Count::Exact(self.items.unwrap()));
    }

    fn check<K: ForeignKey + ?Sized, T: AsKey<K>>(&self, parse: fn(&String) -> T) {
        let name = &self.name;
        let members = Vec::from_iter(
            read_fixture_lines(&format!("keys/{}.txt", self.keys))
                .iter()
                .map(parse),
        );
        let probes = read_fixture_lines(&format!("keys/{}-probes.txt", self.keys));
        let maybe = read_fixture_lines(&format!("{name}.maybe.txt"));
        let file = format!("{name}.bin");
        let bytes = read_fixture(&file);

        let loaded = ForeignFilter::<K>::load(self.format(), get_fixture_path(&file)).unwrap();
        assert!(loaded.contains_each(&members).all(|(_, hit)| hit), "{name}");
        let single_key_hits = probes
            .iter()
            .filter(|probe| loaded.contains(parse(probe).as_key()));
        assert!(single_key_hits.eq(&maybe), "{name}, key by key");
        let results = loaded.contains_each(probes.iter().map(parse)).zip(&probes);
        assert!(
            results
                .filter_map(|((_, hit), probe)| hit.then_some(probe))
                .eq(&maybe),
            "{name}"
        );
        assert!(loaded.to_bytes().unwrap() == bytes, "{name}, written back");
        assert!(
            loaded.stats().keys.get().unwrap().abs_diff(1_000) < 40,
            "{name}"
        );
        self.check_redis(&loaded);

        for batch in [1, 50, 1_000] {
            let mut built = ForeignFilter::<K>::with_geometry(self.geometry()).unwrap();
            for keys in members.chunks(batch) {
                built.insert_all(keys).unwrap();
                // Inserts into a reloaded filter must give the same bytes as in the original.
                built = ForeignFilter::read_from(self.format(), &built.to_bytes().unwrap()[..])
                    .unwrap();
            }
            assert!(
                built.to_bytes().unwrap() == bytes,
                "{name}, in batches of {batch}"
            );
        }

        let detected = if self.prehash.is_some() {
            Format::Spark
        } else {
            self.format()
        };
        assert_eq!(
            Format::resembling_file(get_fixture_path(&file)),
            Some(detected)
        );
    }

    fn check_sparse(&self, first: usize) {
        let keys = read_fixture_lines("keys/longs.txt");
        let keys = Vec::from_iter(keys[..first].iter().map(|key| key.parse::<i64>().unwrap()));
        let lines = read_fixture_lines(&format!("{}.sparse.tsv", self.name));
        for batch in [1, 100] {
            let mut filter = ForeignFilter::<i64>::with_geometry(self.geometry()).unwrap();
            let repeated = keys.repeat(5);
            repeated
                .chunks(batch)
                .for_each(|keys| filter.insert_many(keys).unwrap());
            assert!(filter.contains_each(&repeated).all(|(_, hit)| hit));

            let encoded = filter.encode().unwrap();
            let (mut found, mut offset) = (vec![format!("length\t{}", encoded.file_bytes())], 0);
            for block in encoded.pieces().flat_map(|piece| piece.chunks(4096)) {
                if block != &[0; 4096][..block.len()] {
                    let set = block.iter().zip(offset..).filter(|&(&byte, _)| byte != 0);
                    found.extend(set.map(|(byte, offset)| format!("{offset}\t{byte}")));
                }
                offset += block.len();
            }
            assert_eq!(found, lines, "{}", self.name);
            self.check_redis(&filter);
        }
    }
}

#[test]
fn each_fixture_returns_the_recorded_results_and_is_rebuilt_byte_for_byte() {
    let cases = Vec::from_iter(Case::all().filter(|case| case.first.is_none()));
    assert_eq!(cases.len(), 25);
    for case in cases {
        if case.keys == "longs" {
            case.check::<i64, i64>(|key| key.parse().unwrap());
        } else if case.keys == "ints" {
            case.check::<Int32, i32>(|key| key.parse().unwrap());
        } else {
            case.check::<str, String>(String::clone);
            case.check::<[u8], String>(String::clone);
        }
    }
}

#[test]
fn filters_of_billions_of_bits_are_rebuilt_byte_for_byte() {
    let checked = Case::all().filter_map(|case| case.first.map(|first| case.check_sparse(first)));
    assert_eq!(checked.count(), 5);
}

#[test]
fn hadoops_legacy_header_is_read_and_its_padding_bits_are_cleared() {
    let new = read_fixture("hadoop/jenkins-strings.bin");
    let mut old = [&new[4..8], &new[9..]].concat();
    // 9,586 bits use two of the last byte's eight.
    *old.last_mut().unwrap() |= 0b1111_1100;
    let filter = ForeignFilter::<str>::from_bytes(Format::Hadoop, &old).unwrap();
    assert!(filter.to_bytes().unwrap() == new);
}

//! The bodies of the fuzz targets: each loads its input and, if that succeeds, uses the filter.

mod keys;

pub use keys::read_keys;
use maybeset::{AnyFilter, FileInfo, Filter, Hashed, Key, Load, Lookup, Remove};
use maybeset_foreign::{ForeignFilter, ForeignKey, Format};
use xxhash_rust::xxh3::xxh3_64;

/// Enough keys to take the batch path, and to make a small filter grow or fill.
const KEY_COUNT: u64 = 150;

/// Limits keys times hashes, since a foreign header may specify thousands of hashes per key.
const MAX_BITS_SET: u32 = 4096;

/// The maximum length that a file is padded to. A header that claims more is left invalid.
const MAX_REPAIRED_BYTES: u64 = 1 << 16;

/// Opens `data` as a filter file: unchanged, and with its length and checksums repaired.
pub fn file(data: &[u8]) {
    for bytes in [Some(data.to_vec()), repair_file(data)]
        .into_iter()
        .flatten()
    {
        open::<Hashed<u64>>(&bytes);
        open::<Hashed<str>>(&bytes);
    }
}

fn repair_file(data: &[u8]) -> Option<Vec<u8>> {
    const HEADER_LENGTH: usize = 12;
    const TABLE_CHECKSUM: usize = 28;

    let header = u32::from_le_bytes(*data.get(HEADER_LENGTH..)?.first_chunk()?) as usize;
    let mut file = (64..=data.len()).contains(&header).then(|| data.to_vec())?;
    let write_header_checksum = |file: &mut [u8]| {
        let checksum = xxh3_64(&file[..header - 8]);
        file[header - 8..header].copy_from_slice(&checksum.to_le_bytes());
    };
    write_header_checksum(&mut file);
    if let Ok(length @ ..MAX_REPAIRED_BYTES) =
        FileInfo::from_bytes(&file).map(|info| info.file_bytes())
    {
        file.resize(length as usize, 0);
    }
    let checksum = xxh3_64(&file[header..]);
    file[TABLE_CHECKSUM..][..8].copy_from_slice(&checksum.to_le_bytes());
    write_header_checksum(&mut file);
    Some(file)
}

fn open<K: for<'a> Key<Ref<'a> = u64>>(bytes: &[u8]) {
    if let Ok(view) = AnyFilter::<K>::view_unverified(bytes) {
        query(&view, &generate_hashes());
        check_stats(&view);
    }
    let streamed = AnyFilter::<K>::read_from(bytes);
    if let Ok(filter) = AnyFilter::<K>::from_bytes(bytes) {
        assert!(streamed.unwrap().to_bytes().unwrap() == filter.to_bytes().unwrap());
        exercise_native(filter);
    }
}

/// Opens `data` as a value fetched from Redis.
pub fn redis_value(data: &[u8]) {
    if let Ok(filter) = maybeset_redis::from_value::<Hashed<u64>>(data) {
        exercise_native(filter);
    }
}

fn exercise_native<K: for<'a> Key<Ref<'a> = u64>>(mut filter: AnyFilter<K>) {
    let keys = generate_hashes();
    query(&filter, &keys);
    check_stats(&filter);
    let accepted = filter
        .as_filter()
        .map_or(0, |mut filter| insert(&mut filter, &keys));
    if let Ok(mut removable) = filter.as_remove() {
        assert!(keys[..accepted].iter().all(|&key| removable.remove(key)));
    }
    AnyFilter::<K>::from_bytes(&filter.to_bytes().unwrap()).unwrap();
}

/// Opens `data` as another system's filter, of integers and of text.
pub fn foreign(format: Format, data: &[u8]) {
    let text = Vec::from_iter((1..=KEY_COUNT as usize).map(|length| "k".repeat(length)));
    open_foreign::<u64>(format, data, &generate_hashes());
    open_foreign::<str>(
        format,
        data,
        &Vec::from_iter(text.iter().map(String::as_str)),
    );
}

fn open_foreign<K: ForeignKey + ?Sized>(format: Format, data: &[u8], keys: &[K::Ref<'_>]) {
    let whole = ForeignFilter::<K>::from_bytes(format, data);
    // A stream may continue after its filter, so it accepts more inputs.
    let Ok(mut filter) = ForeignFilter::<K>::read_from(format, data) else {
        return assert!(whole.is_err());
    };
    let max_keys = MAX_BITS_SET.div_ceil(filter.geometry().hashes()) as usize;
    let keys = &keys[..keys.len().min(max_keys)];
    query(&filter, keys);
    // The model behind these stats takes as long as a hundred other runs.
    if xxh3_64(data).is_multiple_of(64) {
        check_stats(&filter);
    }
    insert(&mut filter, keys);
    ForeignFilter::<K>::from_bytes(format, &filter.to_bytes().unwrap()).unwrap();
}

fn generate_hashes() -> Vec<u64> {
    (0..KEY_COUNT)
        .map(|key| xxh3_64(&key.to_le_bytes()))
        .collect()
}

/// Checks that batch and single answers agree.
fn query<K: Key + ?Sized>(filter: &impl Lookup<K>, keys: &[K::Ref<'_>]) {
    let mut hits = vec![false; keys.len()];
    filter.contains_many(keys, &mut hits);
    assert!(keys.iter().map(|&key| filter.contains(key)).eq(hits));
}

fn check_stats<K: Key + ?Sized>(filter: &impl Lookup<K>) {
    assert!((0.0..=1.0).contains(&filter.stats().rate));
}

/// Inserts `keys`, checks that those accepted are found, and returns their count.
fn insert<K: Key + ?Sized>(filter: &mut impl Filter<K>, keys: &[K::Ref<'_>]) -> usize {
    let error = filter.insert_many(keys).err();
    let accepted = error.map_or(keys.len(), |error| error.inserted);
    assert!(keys[..accepted].iter().all(|&key| filter.contains(key)));
    accepted
}

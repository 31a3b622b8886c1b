//! Saving and loading whole files.

use std::{assert_matches, fs, io};

use maybeset::{
    AnyFilter, BlockedBloom, Bloom, Cuckoo, Error, FileInfo, Filter, Kind, Load, Lookup, Pair,
    Remove, ScalableBloom, Spec,
};

use crate::support::{build_each_kind, build_sized, contains_all, create_spec, size_geometry};

#[track_caller]
fn assert_filters_equal(loaded: &impl Lookup<u64>, original: &AnyFilter<u64>) {
    assert_eq!(loaded.to_bytes().unwrap(), original.to_bytes().unwrap());
    assert_eq!(loaded.stats(), original.stats());
    assert!(
        loaded
            .contains_each(0..5_000)
            .all(|(key, hit)| original.contains(key) == hit)
    );
}

#[test]
#[allow(unsafe_code)]
fn every_kind_round_trips_through_every_save_and_load_method() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter");
    for mut filter in build_each_kind(1_000) {
        filter.set_note("März, \"final\"\n");
        let bytes = filter.to_bytes().unwrap();
        let mut written = vec![];
        filter.write_to(&mut written).unwrap();
        filter.save(&path).unwrap();
        assert!(written == bytes && fs::read(&path).unwrap() == bytes);

        assert_filters_equal(&AnyFilter::from_bytes(&bytes).unwrap(), &filter);
        assert_filters_equal(&AnyFilter::read_from(&bytes[..]).unwrap(), &filter);
        assert_filters_equal(&AnyFilter::load(&path).unwrap(), &filter);
        // SAFETY: no other code has this directory's path, so the file does not change while
        // mapped.
        let maps = unsafe {
            [
                AnyFilter::<u64>::map(&path),
                AnyFilter::<u64>::map_unverified(&path),
            ]
        };
        for map in maps {
            assert_filters_equal(&map.unwrap(), &filter);
        }
        for misalignment in 0..9 {
            let shifted = [&vec![0; misalignment][..], &bytes].concat();
            assert_filters_equal(
                &AnyFilter::<u64>::view(&shifted[misalignment..]).unwrap(),
                &filter,
            );
        }

        let info = FileInfo::read_from(&bytes[..]).unwrap();
        assert_eq!(
            (info.geometry(), info.seed(), info.note()),
            (filter.geometry(), 7, filter.note())
        );
        assert_eq!(info.file_bytes(), bytes.len() as u64);
    }
}

#[test]
fn inserts_into_a_loaded_filter_match_the_original() {
    for mut filter in build_each_kind(1_000).filter(|filter| filter.kind().can_insert()) {
        let loaded = AnyFilter::<u64>::from_bytes(&filter.to_bytes().unwrap());
        let mut loaded = loaded.unwrap().into_filter().unwrap();
        let more = if filter.kind().can_grow() {
            1_000..9_000
        } else {
            1_000..1_020
        };
        loaded.insert_all(more.clone()).unwrap();
        filter
            .as_filter()
            .unwrap()
            .insert_many(&Vec::from_iter(more))
            .unwrap();
        assert_filters_equal(&loaded, &filter);
    }
}

#[test]
fn a_loaded_filter_has_exactly_the_capabilities_of_its_kind() {
    for filter in build_each_kind(100) {
        let (kind, bytes) = (filter.kind(), filter.to_bytes().unwrap());
        let load = || AnyFilter::<u64>::from_bytes(&bytes).unwrap();
        assert_eq!(load().into_filter().is_ok(), kind.can_insert());
        assert_eq!(load().as_remove().is_ok(), kind.can_delete());
        assert_eq!(
            load()
                .into_remove()
                .is_ok_and(|mut filter| filter.remove(5)),
            kind.can_delete()
        );
        match Cuckoo::<u64>::from_bytes(&bytes) {
            Ok(cuckoo) => assert_eq!((kind, cuckoo.len()), (Kind::Cuckoo, 100)),
            Err(error) => assert_eq!(
                error.to_string(),
                format!("this is a {kind} filter, not a cuckoo filter")
            ),
        }
    }
}

#[test]
fn a_file_opens_only_with_its_key_type() {
    let ints = build_sized::<u8>(size_geometry(Kind::Bloom, 10, 0.01), 0, [42])
        .to_bytes()
        .unwrap();
    assert!(Bloom::<i64>::from_bytes(&ints).unwrap().contains(42));
    let error = Bloom::<str>::from_bytes(&ints).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the filter holds int keys, not text keys"
    );
    assert_matches!(
        Bloom::<Pair<u8, u8>>::view(&ints),
        Err(Error::WrongKeyType { .. })
    );

    let text = build_sized::<str>(size_geometry(Kind::Bloom, 10, 0.01), 0, ["42"])
        .to_bytes()
        .unwrap();
    assert!(Bloom::<[u8]>::from_bytes(&text).unwrap().contains(b"42"));
    assert_matches!(
        Bloom::<u64>::read_from(&text[..]),
        Err(Error::WrongKeyType { .. })
    );
}

/// Gives a few bytes at a time, and is interrupted between them.
struct SlowReader<'a>(&'a [u8], bool);

impl io::Read for SlowReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 {
            return Err(io::ErrorKind::Interrupted.into());
        }
        let len = buffer.len().min(1_001);
        self.0.read(&mut buffer[..len])
    }
}

#[test]
fn concatenated_filters_are_read_from_a_slow_stream() {
    let large = build_sized(size_geometry(Kind::Blocked, 9_000_000, 0.01), 0, 0..1_000);
    let filters = Vec::from_iter(build_each_kind(1_000).chain([large]));
    let bytes = Vec::from_iter(filters.iter().flat_map(|filter| filter.to_bytes().unwrap()));
    let mut stream = SlowReader(&bytes, false);
    for filter in &filters {
        assert_filters_equal(&AnyFilter::read_from(&mut stream).unwrap(), filter);
    }
    assert!(stream.0.is_empty());
}

#[test]
fn a_failing_writer_is_an_error() {
    let filter = BlockedBloom::<u64>::new(create_spec(1_000, 0.01)).unwrap();
    let mut buffered = io::BufWriter::new(io::Cursor::new([0; 500]));
    assert_matches!(filter.write_to(&mut buffered), Err(Error::Io(_)));
}

#[test]
fn an_oversized_note_leaves_the_old_file() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter");
    let mut filter = BlockedBloom::<u64>::new(create_spec(10, 0.01)).unwrap();
    filter.set_note("n".repeat(1_000_000));
    filter.save(&path).unwrap();
    filter.set_note("n".repeat(1 << 20));
    assert_matches!(filter.save(&path), Err(Error::NoteTooLong { .. }));
    assert_eq!(
        BlockedBloom::<u64>::load(&path).unwrap().note().len(),
        1_000_000
    );
}

#[test]
#[allow(unsafe_code)]
fn saving_over_a_mapped_file_leaves_the_view_intact() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("filter");
    build_sized::<u64>(size_geometry(Kind::Blocked, 100_000, 0.01), 0, 0..100_000)
        .save(&path)
        .unwrap();
    // SAFETY: the file is only ever replaced.
    let view = unsafe { BlockedBloom::<u64>::map(&path) }.unwrap();
    BlockedBloom::<u64>::new(create_spec(1, 0.01))
        .unwrap()
        .save(&path)
        .unwrap();
    assert!(contains_all(&view, 0..100_000));
}

#[test]
fn serde_round_trips_and_validates() {
    let config = bincode::config::standard();
    for filter in build_each_kind(1_000) {
        let json = serde_json::to_string(&filter).unwrap();
        assert_filters_equal(
            &serde_json::from_str::<AnyFilter<u64>>(&json).unwrap(),
            &filter,
        );
        let error = serde_json::from_str::<AnyFilter<str>>(&json).unwrap_err();
        assert!(error.to_string().contains("holds int keys"), "{error}");

        let mut bytes = bincode::serde::encode_to_vec(&filter, config).unwrap();
        assert!(bytes.len() <= filter.to_bytes().unwrap().len() + 9);
        let decode =
            |bytes: &[u8]| bincode::serde::decode_from_slice::<AnyFilter<u64>, _>(bytes, config);
        assert_filters_equal(&decode(&bytes).unwrap().0, &filter);
        *bytes.last_mut().unwrap() ^= 1;
        assert!(decode(&bytes).unwrap_err().to_string().contains("checksum"));
    }
}

#[test]
fn filters_and_specs_serialize_inside_a_users_struct() {
    #[derive(serde::Serialize, serde::Deserialize)]
    struct State {
        spec: Spec,
        kind: Kind,
        carts: Cuckoo<str>,
        seen: ScalableBloom<u64>,
    }
    let spec = create_spec(10, 0.01);
    let (carts, seen) = (
        Cuckoo::new(spec).unwrap(),
        ScalableBloom::new(spec).unwrap(),
    );
    let mut state = State {
        spec,
        kind: Kind::BitArray,
        carts,
        seen,
    };
    state.carts.insert("cart-7").unwrap();
    state.seen.insert_all(0..100).unwrap();
    let mut state: State = serde_json::from_slice(&serde_json::to_vec(&state).unwrap()).unwrap();
    assert_eq!((state.spec, state.kind), (spec, Kind::BitArray));
    assert!(state.carts.remove("cart-7") && contains_all(&state.seen, 0..100));
}

#[cfg(unix)]
mod unix {
    use std::{
        env,
        os::unix::fs::{FileTypeExt, PermissionsExt, symlink},
        process::Command,
    };

    use super::*;

    #[test]
    fn saving_follows_links_and_keeps_permissions() {
        let directory = tempfile::tempdir().unwrap();
        let (link, target) = (
            directory.path().join("link"),
            directory.path().join("target"),
        );
        symlink("target", &link).unwrap();
        let mut filter = BlockedBloom::<u64>::new(create_spec(10, 0.01)).unwrap();
        filter.save(&link).unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o600)).unwrap();
        filter.insert(1).unwrap();
        filter.save(&link).unwrap();
        assert!(link.is_symlink() && BlockedBloom::<u64>::load(&target).unwrap().contains(1));
        assert_eq!(
            target.metadata().unwrap().permissions().mode() & 0o777,
            0o600
        );

        let link_cycle = directory.path().join("circle");
        symlink("circle", &link_cycle).unwrap();
        assert!(filter.save(&link_cycle).is_err());
    }

    #[test]
    fn saving_does_not_replace_a_pipe() {
        let directory = tempfile::tempdir().unwrap();
        let pipe = directory.path().join("pipe");
        assert!(
            Command::new("mkfifo")
                .arg(&pipe)
                .status()
                .unwrap()
                .success()
        );
        let error = BlockedBloom::<u64>::new(create_spec(10, 0.01))
            .unwrap()
            .save(&pipe)
            .unwrap_err();
        assert!(error.to_string().contains("not a regular file"), "{error}");
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
    }

    /// Runs itself again under a limit on file size. Passing the limit kills the process in
    /// mid-write or, with the signal ignored, fails the write as a full disk does.
    #[test]
    fn the_old_file_is_intact_after_a_kill_or_a_full_disk() {
        const PATH_VARIABLE: &str = "MAYBESET_TEST_SAVE_TO";
        if let Some(path) = env::var_os(PATH_VARIABLE) {
            let saved = BlockedBloom::<u64>::new(create_spec(1_000_000, 0.01))
                .unwrap()
                .save(path);
            return assert_matches!(saved, Err(Error::Io(_)));
        }
        for (prelude, killed) in [("ulimit -c 0", true), ("trap '' XFSZ", false)] {
            let directory = tempfile::tempdir().unwrap();
            let path = directory.path().join("filter");
            build_sized::<u64>(size_geometry(Kind::Bloom, 100, 0.01), 0, 0..100)
                .save(&path)
                .unwrap();
            let child = Command::new("sh")
                .args([
                    "-c",
                    &format!("{prelude}; ulimit -f 200; exec \"$@\""),
                    "sh",
                ])
                .arg(env::current_exe().unwrap())
                .arg("the_old_file_is_intact_after_a_kill_or_a_full_disk")
                .env(PATH_VARIABLE, &path)
                .output()
                .unwrap();
            assert_eq!(child.status.code(), (!killed).then_some(0), "{child:?}");
            assert!(contains_all(&Bloom::<u64>::load(&path).unwrap(), 0..100));
            if !killed {
                assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
            }
        }
    }
}

#[test]
fn an_io_error_includes_the_path() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("no such directory/filter");
    let filter = Bloom::<u64>::new(create_spec(10, 0.01)).unwrap();
    for error in [
        filter.save(&path).unwrap_err(),
        Bloom::<u64>::load(&path).unwrap_err(),
    ] {
        assert!(error.to_string().contains("no such directory"), "{error}");
        assert_matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::NotFound);
    }
}

//! Names, descriptions and serialized forms.

use maybeset_sizing::{Geometry, Kind, Spec};

#[test]
fn kinds_parse_from_their_names_in_any_case() {
    for kind in Kind::ALL {
        assert_eq!(kind.to_string().parse(), Ok(kind));
        assert_eq!(
            kind.name().to_uppercase().replace('-', "_").parse(),
            Ok(kind)
        );
    }
}

#[test]
fn an_unknown_kind_error_lists_the_names() {
    let message = |text: &str| text.parse::<Kind>().unwrap_err().to_string();
    assert_eq!(
        message("bloo"),
        "unknown filter kind \"bloo\"; the kinds are bit-array, bloom, blocked, cuckoo, fuse, scalable"
    );
    let cut_inside_a_character = format!("x{}", "é".repeat(50));
    assert!(message(&cut_inside_a_character).contains("\"xééééééééééé...\""));
}

#[test]
fn geometries_describe_their_shape() {
    let spec = Spec::new(100, 1e-4).unwrap();
    let described = Kind::ALL.map(|kind| {
        let geometry = Geometry::for_rate(kind, spec).unwrap();
        assert_eq!(geometry.kind(), kind);
        (
            geometry.to_string(),
            geometry.hashes(),
            geometry.fingerprint_bits(),
            geometry.cache_lines(),
        )
    });
    let expected = [
        ("999,951 bits, 1 hash", Some(1), None, 1),
        ("1,921 bits, 13 hashes", Some(13), None, 13),
        ("3 sections of 3 blocks of 256 bits", Some(24), None, 3),
        ("36 buckets of four 16-bit fingerprints", None, Some(16), 2),
        ("192 slots for 14-bit fingerprints", None, Some(14), 3),
        ("blocked stages that double from 100 keys", None, None, 2),
    ];
    assert_eq!(
        described,
        expected.map(|(text, k, f, lines)| (text.to_owned(), k, f, lines))
    );
}

#[cfg(feature = "serde")]
#[test]
fn serde_uses_the_names_and_validates() {
    let value = (Kind::BitArray, Spec::new(5, 0.25).unwrap());
    let json = r#"["bit-array",{"capacity":5,"rate":0.25}]"#;
    assert_eq!(serde_json::to_string(&value).unwrap(), json);
    assert_eq!(serde_json::from_str::<(Kind, Spec)>(json).unwrap(), value);
    let error = serde_json::from_str::<Spec>(r#"{"capacity":5,"rate":1.5}"#).unwrap_err();
    assert!(error.to_string().contains("below 1, not 1.5"));
}

//! `maybeset.size`, whose fields are named as in `maybeset size --json`.

use maybeset::{
    Kind,
    sizing::{Candidate, Need, Request},
};
use pyo3::{exceptions::PyValueError, prelude::*};

use crate::error::to_exception;

#[derive(IntoPyObject)]
pub(crate) struct SizeReport {
    recommended: &'static str,
    reason: String,
    rows: Vec<SizeRow>,
    skipped: Vec<SkippedKind>,
}

#[derive(IntoPyObject)]
struct SizeRow {
    kind: &'static str,
    keys: u64,
    bits: u64,
    bits_per_key: f64,
    hashes: Option<u32>,
    predicted_fp: f64,
}

#[derive(IntoPyObject)]
struct SkippedKind {
    kind: &'static str,
    reason: String,
}

/// Size every kind of filter, and recommend one. Pass two of `keys`, `fp` and `bits`.
#[pyfunction]
#[pyo3(signature = (
    keys = None, fp = None, *, bits = None, hashes = None, kinds = None, needs = None,
    fixed_set = false
))]
pub(crate) fn size(
    keys: Option<u64>,
    fp: Option<f64>,
    bits: Option<u64>,
    hashes: Option<u32>,
    kinds: Option<Vec<String>>,
    needs: Option<Vec<String>>,
    fixed_set: bool,
) -> PyResult<SizeReport> {
    let kinds = kinds.iter().flatten().map(|name| name.parse());
    let needs = needs.iter().flatten().map(|name| parse_need(name));
    let request = Request {
        keys,
        rate: fp,
        bits,
        hashes,
        kinds: &kinds
            .collect::<Result<Vec<Kind>, _>>()
            .map_err(to_exception)?,
        needs: &needs.collect::<PyResult<Vec<_>>>()?,
        fixed_set,
        ..Request::default()
    };
    let advice = request.with_default_rate().advise().map_err(to_exception)?;
    let skipped = advice.skipped().map(|(kind, reason)| SkippedKind {
        kind: kind.name(),
        reason: reason.to_string(),
    });
    Ok(SizeReport {
        recommended: advice.recommended().kind().name(),
        reason: advice.reason().to_string(),
        rows: advice.candidates().map(to_size_row).collect(),
        skipped: skipped.collect(),
    })
}

fn to_size_row(candidate: Candidate) -> SizeRow {
    SizeRow {
        kind: candidate.kind().name(),
        keys: candidate.keys(),
        bits: candidate.bits(),
        bits_per_key: candidate.bits_per_key(),
        hashes: candidate.geometry().hashes(),
        predicted_fp: candidate.rate(),
    }
}

fn parse_need(name: &str) -> PyResult<Need> {
    (Need::ALL.into_iter().find(|need| need.name() == name)).ok_or_else(|| {
        let names = Need::ALL.map(Need::name).join(", ");
        PyValueError::new_err(format!(
            "`{name}` is not a valid item of `needs`: use {names}"
        ))
    })
}

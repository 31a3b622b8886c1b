//! Machine-readable rows. JSON and CSV have the same fields, in the same order.

use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::measure::{FilterConfig, Skipped};

#[derive(Default)]
pub(super) struct Record(Vec<(&'static str, Field)>);

#[derive(Serialize)]
#[serde(untagged)]
enum Field {
    Value(Value),
    Records(Vec<Record>),
}

impl Record {
    /// Creates a row with the fields that `size` and `compare` share.
    pub(super) fn from_config(config: &FilterConfig) -> Self {
        Self::default()
            .with("kind", config.contender.name())
            .with("keys", config.keys)
            .with("capacity", config.capacity)
            .with("bits", config.bits)
            .with("bits_per_key", config.bits_per_key())
            .with("hashes", config.hashes)
            .with("fingerprint_bits", config.fingerprint_bits)
            .with("stages", config.stages)
            .with("predicted_fp", config.predicted)
    }

    /// Creates the top-level object that `size` and `compare` share.
    pub(super) fn document(rows: impl Iterator<Item = Self>, skipped: &[Skipped]) -> Self {
        let skipped = skipped.iter().map(|skipped| {
            Self::default()
                .with("kind", skipped.contender.name())
                .with("reason", &*skipped.reason)
        });
        Self::default()
            .with_list("rows", rows)
            .with_list("skipped", skipped)
    }

    pub(super) fn with(mut self, name: &'static str, value: impl Into<Value>) -> Self {
        self.0.push((name, Field::Value(value.into())));
        self
    }

    pub(super) fn with_list(
        mut self,
        name: &'static str,
        list: impl Iterator<Item = Self>,
    ) -> Self {
        self.0.push((name, Field::Records(list.collect())));
        self
    }

    pub(super) fn render_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("field names are text") + "\n"
    }
}

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, field)| (name, field)))
    }
}

/// Renders a header and one line per record. A null is an empty field.
pub(super) fn render_csv(records: impl Iterator<Item = Record>) -> String {
    let mut bytes = Vec::new();
    let mut writer = csv::Writer::from_writer(&mut bytes);
    for (index, record) in records.enumerate() {
        let (names, fields): (Vec<_>, Vec<_>) = record.0.into_iter().unzip();
        if index == 0 {
            writer.write_record(names).expect("memory takes writes");
        }
        writer.serialize(fields).expect("rows hold no lists");
    }
    drop(writer);
    String::from_utf8(bytes).expect("the fields are text")
}

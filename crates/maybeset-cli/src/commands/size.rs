//! `maybeset size`.

use anyhow::{Result, anyhow, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use maybeset::{
    Kind,
    sizing::{Advice, Need, Request},
};

use crate::{
    exit::Outcome,
    flags::SizingFlags,
    measure::{Contender, Skipped, select_hash_sweep_kind, sweep_hash_counts},
    numbers::parse,
    output,
    render::sizes::Sizes,
};

pub(super) const EXAMPLES: &str = "\
Examples:
  maybeset size --keys 10M --fp 0.1%                 How much memory?
  maybeset size --memory 200KB --fp 1%               How many keys fit?
  maybeset size --keys 1B --memory 1GB               What rate?
  maybeset size --keys 1M --need delete              Keys must be removable
  maybeset size --keys 1B --bits 8B --sweep hashes   Which hash count is best?";

#[derive(Debug, clap::Args)]
pub(crate) struct Size {
    /// The number of distinct keys: 1000000, 1,000,000, 1e6 or 1M
    #[arg(long, value_name = "N", value_parser = parse::count, allow_hyphen_values = true)]
    keys: Option<u64>,

    #[command(flatten)]
    sizing: SizingFlags,

    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    #[arg(help = format!("Only these kinds: {}", Kind::ALL.map(Kind::name).join(", ")))]
    kinds: Vec<Kind>,

    /// What the filter must be able to do
    #[arg(long = "need", value_name = "NEED", value_delimiter = ',', value_parser = parse_need())]
    needs: Vec<Need>,

    /// All keys are known beforehand, and none is added later
    #[arg(long)]
    fixed_set: bool,

    /// List the rate at each hash count, for one size
    #[arg(long, value_name = "WHAT", value_parser = ["hashes"])]
    sweep: Option<String>,

    /// Print JSON
    #[arg(long)]
    json: bool,
}

fn parse_need() -> impl TypedValueParser<Value = Need> {
    PossibleValuesParser::new(Need::ALL.map(Need::name)).map(|name| {
        let need = Need::ALL.into_iter().find(|need| need.name() == name);
        need.expect("the parser accepts only these names")
    })
}

impl Size {
    pub(super) fn run(self) -> Result<Outcome> {
        let is_sweep = self.sweep.is_some();
        let (kinds, sweep_kind) = (&self.kinds[..], select_hash_sweep_kind(&self.kinds));
        let includes = |kind| match kinds {
            [] => !is_sweep || kind == sweep_kind,
            _ => kinds.contains(&kind),
        };
        self.sizing.check_used(includes, is_sweep)?;
        let kinds = if is_sweep { &[sweep_kind] } else { kinds };
        let request = Request {
            needs: &self.needs,
            fixed_set: self.fixed_set,
            ..self.sizing.to_request(self.keys, kinds)
        };
        ensure!(
            request.keys.is_some() || request.bits.is_some(),
            "give --keys, or a size with --memory or --bits, as in: maybeset size --keys 1M --fp 1%"
        );

        let advice = advise(request)?;
        let skipped = advice.skipped().map(|(kind, reason)| Skipped {
            contender: Contender::Native(kind),
            reason: reason.to_string(),
        });
        let sizes = Sizes {
            request,
            rows: if is_sweep {
                sweep_hash_counts(sweep_kind, &request)?
            } else {
                advice.candidates().collect()
            },
            is_sweep,
            skipped: skipped.collect(),
            advice: &advice,
        };
        output::print(&if self.json {
            sizes.render_json()
        } else {
            sizes.render_text(output::get_width())
        })?;
        Ok(Outcome::Done)
    }
}

/// Returns the advice for `request`. If only a static kind meets it, the error suggests
/// `--fixed-set`.
fn advise(request: Request<'_>) -> Result<Advice> {
    let if_fixed = Request {
        fixed_set: true,
        ..request
    };
    request.advise().map_err(|error| match if_fixed.advise() {
        Ok(advice) => anyhow!(
            "{error}; or, if no key is added after the build, give --fixed-set to use {}",
            advice.recommended().kind()
        ),
        Err(_) => error.into(),
    })
}

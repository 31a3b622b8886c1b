//! Shows each user the best ad that they have not seen, with one small filter per user.
//!
//! `cargo run --release --example ad_placement` keeps the filters in memory. With
//! `-- redis://127.0.0.1` after it, they are kept in Redis, where they expire in ten minutes.

use std::{collections::HashSet, env, error::Error, process::ExitCode, time::Duration};

use maybeset::{
    Bloom, DEFAULT_SEED, Filter, Spec,
    sizing::{BloomGeometry, Model},
};
use maybeset_redis::{Connection, Expiry, RedisFilters};

const ADS_PER_USER: u64 = 200;
const RATE: f64 = 0.01;
const CANDIDATE_COUNT: usize = 50;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Returns a user's first unseen candidate, and records it.
type AdSelector = Box<dyn FnMut(usize, &[u64]) -> Result<Option<u64>>>;

fn create_local_selector(geometry: BloomGeometry, user_count: usize) -> Result<AdSelector> {
    let mut shown = vec![Bloom::<u64>::with_geometry(geometry, DEFAULT_SEED)?; user_count];
    Ok(Box::new(move |user, candidates| {
        for &ad in candidates {
            if shown[user].insert(ad)? {
                return Ok(Some(ad));
            }
        }
        Ok(None)
    }))
}

fn create_redis_selector(geometry: BloomGeometry, url: &str) -> Result<AdSelector> {
    let mut redis = Connection::open(url)?;
    let shown = RedisFilters::<u64>::with_geometry(geometry, DEFAULT_SEED)?
        .with_expiry(Expiry::AfterLastWrite(Duration::from_secs(600)))?;
    let run_id = fastrand::u64(..);
    Ok(Box::new(move |user, candidates| {
        let name = format!("ad_placement:{run_id:x}:{user}");
        let claim = shown.at(&mut redis, &name).claim_first(candidates)?;
        Ok(claim.claimed().copied())
    }))
}

/// Simulates a ranking model: the user's favourites, which recur, among ads from a long tail.
fn rank_candidates(user: usize, random: &mut fastrand::Rng) -> Vec<u64> {
    let ad = |_| match random.bool() {
        true => 100 * user as u64 + random.u64(..100),
        false => random.u64(..),
    };
    (0..CANDIDATE_COUNT).map(ad).collect()
}

/// Exact records, which a real service would not keep, to verify the filters against.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Audit {
    shown: u64,
    repeats: u64,
    /// Ads that reached the top of a user's ranking for the first time.
    considered: u64,
    withheld: u64,
    withheld_predicted: f64,
}

impl Audit {
    pub(crate) fn is_passing(&self) -> bool {
        let deviation = (self.withheld as f64 - self.withheld_predicted).abs();
        self.repeats == 0 && deviation <= 4.0 * self.withheld_predicted.sqrt()
    }
}

pub(crate) fn run_simulation(url: Option<&str>, user_count: usize) -> Result<Audit> {
    let geometry = BloomGeometry::for_rate(Spec::new(ADS_PER_USER, RATE)?)?;
    let mut select_ad = match url {
        Some(url) => create_redis_selector(geometry, url)?,
        None => create_local_selector(geometry, user_count)?,
    };
    let (mut audit, mut random) = (Audit::default(), fastrand::Rng::with_seed(0));
    let mut records = vec![(HashSet::new(), HashSet::new()); user_count];
    for shown_count in 0..ADS_PER_USER {
        let rate = geometry.rate_at(shown_count);
        for (user, (shown, considered)) in records.iter_mut().enumerate() {
            let candidates = rank_candidates(user, &mut random);
            let chosen = select_ad(user, &candidates)?.ok_or("every candidate was seen")?;
            let skipped = candidates.into_iter().take_while(|&ad| ad != chosen);
            // A false positive stays one, so only an ad's first query is an independent trial.
            for ad in skipped.chain([chosen]) {
                if considered.insert(ad) {
                    audit.considered += 1;
                    audit.withheld += u64::from(ad != chosen);
                    audit.withheld_predicted += rate;
                }
            }
            audit.shown += 1;
            audit.repeats += u64::from(!shown.insert(chosen));
        }
    }
    Ok(audit)
}

fn main() -> ExitCode {
    let user_count = 500;
    let audit = match run_simulation(env::args().nth(1).as_deref(), user_count) {
        Ok(audit) => audit,
        Err(error) => {
            eprintln!("error: {error}");
            return ExitCode::from(2);
        }
    };
    let percent = |count: f64| 100.0 * count / audit.considered as f64;
    println!("{} ads shown to {user_count} users", audit.shown);
    println!("repeats: {}", audit.repeats);
    println!(
        "wrongly withheld: {} of {} ({:.3}%); predicted: {:.0} ({:.3}%)",
        audit.withheld,
        audit.considered,
        percent(audit.withheld as f64),
        audit.withheld_predicted,
        percent(audit.withheld_predicted),
    );
    ExitCode::from(u8::from(!audit.is_passing()))
}

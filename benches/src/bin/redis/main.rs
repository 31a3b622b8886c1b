//! Filters in Redis, compared with the RedisBloom module on the same server.

#[allow(dead_code)]
#[path = "../../../../tests/redis/server.rs"]
mod server;

use std::{env, fmt::Write};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use maybeset::{AnyFilter, Filter, Kind, Spec};
use maybeset_benches::{measure::timed, page};
use maybeset_foreign::{ForeignFilter, Format};
use maybeset_redis::{
    Connection, PushOptions, RedisFilters, push,
    redis::{self, ConnectionLike, cmd},
    redisbloom,
};

use crate::server::{MODULE_VARIABLE, Server};

const RATE: f64 = 0.01;
const ADS_PER_USER: u64 = 1_000;
const CANDIDATE_COUNT: usize = 1_000;
const ROUND_COUNT: usize = 5;

/// Time filters in Redis beside RedisBloom, whose path MAYBESET_REDISBLOOM gives
#[derive(Parser)]
struct Options {
    /// Use a tenth of the users and keys, and leave the manual as it is
    #[arg(long)]
    quick: bool,
}

struct Measurement {
    job: String,
    unit: &'static str,
    maybeset: f64,
    redisbloom: f64,
}

fn main() -> Result<()> {
    let quick = Options::parse().quick;
    env::var_os(MODULE_VARIABLE)
        .with_context(|| format!("set {MODULE_VARIABLE} to the path of redisbloom.so"))?;
    let (server, scale) = (Server::start_with_module(), if quick { 1 } else { 10 });
    let mut rows = Vec::from(measure_claims(&server, 200 * scale)?);
    rows.extend(measure_loading(&server, 1_000_000 * scale)?);

    let version = get_info_field(&server, "redis_version")?;
    let mut table = format!("{}; Redis {version}.\n\n", page::describe_machine());
    table += "| Job | maybeset | RedisBloom | Ratio |\n|---|--:|--:|--:|\n";
    for row in rows {
        let (maybeset, redisbloom, unit) = (row.maybeset, row.redisbloom, row.unit);
        let (job, ratio) = (row.job, redisbloom / maybeset);
        let figures = format!("{maybeset:.0} {unit} | {redisbloom:.0} {unit} | {ratio:.2}x");
        writeln!(table, "| {job} | {figures} |")?;
    }
    print!("{table}");
    if !quick {
        page::replace_section("docs/redis.md", "benchmark", &table)?;
    }
    Ok(())
}

/// Measures memory and claim time for `user_count` users who have seen the same ads.
fn measure_claims(server: &Server, user_count: u64) -> Result<[Measurement; 2]> {
    let redis = &mut server.connect();
    let shown = RedisFilters::<u64>::new(Spec::new(ADS_PER_USER, RATE)?)?;
    let mut random = fastrand::Rng::with_seed(0);
    let seen = Vec::from_iter((0..ADS_PER_USER).map(|_| random.u64(..1_000_000_000)));
    let [maybeset_names, redisbloom_names] =
        ["a", "b"].map(|side| Vec::from_iter((0..user_count).map(|user| format!("{side}:{user}"))));

    let maybeset_bytes = measure_memory_growth(server, || {
        (maybeset_names.iter()).try_for_each(|name| Ok(shown.at(redis, name).insert_many(&seen)?))
    })?;
    // A filter that cannot scale is RedisBloom's smallest and fastest. It rejects keys beyond its
    // capacity, so capacity is reserved for the claims.
    let redisbloom_bytes = measure_memory_growth(server, || {
        redisbloom_names.iter().try_for_each(|name| {
            reserve_filter(redis, name, ADS_PER_USER)?;
            Ok(cmd("BF.MADD")
                .arg((name, &seen[ROUND_COUNT..]))
                .exec(redis)?)
        })
    })?;

    let mut times = [(); 2].map(|()| Vec::new());
    for _ in 0..ROUND_COUNT {
        let candidate = |_| match random.bool() {
            true => seen[random.usize(..seen.len())],
            false => random.u64(..1_000_000_000),
        };
        let candidates = Vec::from_iter((0..CANDIDATE_COUNT).map(candidate));
        times[0].push(measure_seconds(|| {
            maybeset_names.iter().try_for_each(|name| {
                let claim = shown.at(redis, name).claim_first(&candidates)?;
                claim.claimed().map(drop).context("no ad was claimed")
            })
        })?);
        times[1].push(measure_seconds(|| {
            redisbloom_names.iter().try_for_each(|name| {
                let hits: Vec<bool> = cmd("BF.MEXISTS").arg((name, &candidates)).query(redis)?;
                let first = hits.iter().position(|hit| !hit).context("all were seen")?;
                Ok(cmd("BF.ADD").arg((name, candidates[first])).exec(redis)?)
            })
        })?);
    }
    let [maybeset, redisbloom] = times.map(|times| 1e6 * compute_median(times) / user_count as f64);
    Ok([
        Measurement {
            job: "Claim one of 1,000 candidates for a user with 1,000 recorded ads".into(),
            unit: "µs",
            maybeset,
            redisbloom,
        },
        Measurement {
            job: "Server memory for that user".into(),
            unit: "bytes",
            maybeset: maybeset_bytes / user_count as f64,
            redisbloom: redisbloom_bytes / user_count as f64,
        },
    ])
}

fn measure_loading(server: &Server, count: u64) -> Result<[Measurement; 2]> {
    let (redis, spec) = (&mut server.connect(), Spec::new(count, RATE)?);
    let text = Vec::from_iter((0..count).map(|number| format!("user-{number}")));
    let keys = Vec::from_iter(text.iter().map(String::as_str));
    // Encoding the commands is left out of the peer's time.
    let pipelines = Vec::from_iter(keys.chunks(100_000).map(|keys| {
        let mut pipeline = redis::pipe();
        for keys in keys.chunks(1_000) {
            pipeline.cmd("BF.MADD").arg(("f", keys));
        }
        (pipeline.get_packed_pipeline(), pipeline.len())
    }));

    let mut times = [(); 3].map(|()| Vec::new());
    for method in (0..3).cycle().take(3 * ROUND_COUNT) {
        server.query::<()>("DEL f");
        times[method].push(measure_seconds(|| match method {
            0 => {
                let mut filter = AnyFilter::<str>::new(Kind::Blocked, spec)?;
                filter.as_filter()?.insert_many(&keys)?;
                Ok(push(redis, "f", &filter, PushOptions::default())?)
            }
            1 => {
                let mut filter = ForeignFilter::<str>::new(Format::RedisBloom, spec)?;
                filter.insert_many(&keys)?;
                Ok(redisbloom::push(
                    redis,
                    "f",
                    &filter,
                    PushOptions::default(),
                )?)
            }
            _ => {
                reserve_filter(redis, "f", count)?;
                (pipelines.iter()).try_for_each(|(bytes, commands)| {
                    Ok(redis.req_packed_commands(bytes, 0, *commands).map(drop)?)
                })
            }
        })?);
    }
    ensure!(
        server.query::<f64>("BF.CARD f") > 0.99 * count as f64,
        "BF.MADD failed"
    );
    let [plain, for_module, redisbloom] = times.map(|times| 1e3 * compute_median(times));
    let jobs = [
        ("a `blocked` filter", plain),
        ("a `redisbloom` filter", for_module),
    ];
    Ok(jobs.map(|(description, maybeset)| Measurement {
        job: format!(
            "Build and push {}M keys as {description}",
            count / 1_000_000
        ),
        unit: "ms",
        maybeset,
        redisbloom,
    }))
}

fn reserve_filter(redis: &mut Connection, name: &str, capacity: u64) -> Result<()> {
    let arguments = (name, RATE, capacity, "NONSCALING");
    Ok(cmd("BF.RESERVE").arg(arguments).exec(redis)?)
}

fn get_info_field(server: &Server, field: &str) -> Result<String> {
    let fields: redis::InfoDict = server.query("INFO");
    fields
        .get(field)
        .with_context(|| format!("INFO has no {field}"))
}

/// Returns the bytes that the server allocates for the keys that `work` stores.
fn measure_memory_growth(server: &Server, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    // The first pass allocates scripts, buffers and the table of keys.
    let list_keys = || server.query::<std::collections::HashSet<String>>("KEYS *");
    let earlier = list_keys();
    work()?;
    let created = Vec::from_iter(list_keys().difference(&earlier).cloned());
    cmd("DEL").arg(created).exec(&mut server.connect())?;
    let get_used_memory =
        || anyhow::Ok(get_info_field(server, "used_memory_dataset")?.parse::<f64>()?);
    let before = get_used_memory()?;
    work()?;
    Ok(get_used_memory()? - before)
}

fn measure_seconds(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let (time, outcome) = timed(work);
    outcome.map(|()| time.as_secs_f64())
}

fn compute_median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

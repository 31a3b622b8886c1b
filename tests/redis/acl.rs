//! Users who have only the ACL rules that the manual lists, or fewer.

use std::{slice, time::Duration};

use maybeset::Kind;
use maybeset_redis::{Connection, Error, Expiry, PushOptions, RedisFilters, pull, push, redis};

use crate::{server::Server, support::*};

const HOUR: Duration = Duration::from_secs(3_600);

/// Returns the rules in the rows of the manual's table that start with one of `uses`.
fn read_documented_rules(uses: &[&str]) -> String {
    let (_, section) = include_str!("../../docs/redis.md")
        .split_once("## ACL rules")
        .unwrap();
    let rows = uses.iter().map(|label| {
        let row = section
            .lines()
            .find(|line| line.starts_with(&format!("| {label}")));
        row.unwrap().rsplit('`').nth(1).unwrap().replace('\\', "")
    });
    Vec::from_iter(rows).join(" ")
}

fn has_eval_ro(server: &Server) -> bool {
    server.query::<Vec<redis::Value>>("COMMAND INFO eval_ro") != [redis::Value::Nil]
}

/// Creates a user on all `nodes` with the documented rules for `uses`, followed by `extra_rules`,
/// and connects to the first node as that user.
pub(super) fn connect_as_user(nodes: &[Server], uses: &[&str], extra_rules: &str) -> Connection {
    let user = format!("user{}", fastrand::u64(..));
    let mut rules = format!("~f* ~{{a}}* {} {extra_rules}", read_documented_rules(uses));
    if !has_eval_ro(&nodes[0]) {
        rules = rules
            .replace("+eval_ro", "+eval")
            .replace(" -eval_ro", "")
            .replace("%R~", "~");
    }
    for node in nodes {
        node.query::<()>(format!("ACL SETUSER {user} on >password {rules}").trim_end());
    }
    let url = format!("redis://{user}:password@127.0.0.1:{}", nodes[0].port);
    Connection::open_with_timeout(&url, Duration::from_secs(60)).unwrap()
}

#[test]
fn a_read_only_user_can_make_every_read_call() {
    let server = Server::start(&[]);
    for capacity in CAPACITIES {
        let stored = build_local_filter(Kind::Blocked, create_spec(capacity), [1]);
        push(&mut server.connect(), "f", &stored, REPLACE).unwrap();
        for extra_rules in ["resetkeys %R~f", "-eval_ro +eval"] {
            let reader = &mut connect_as_user(slice::from_ref(&server), &["Read"], extra_rules);
            let filters = RedisFilters::<u64>::existing(reader, "f").unwrap();
            let mut filter = filters.at(reader, "f");
            assert_eq!(filter.contains_many(&[1, 2]).unwrap(), [true, false]);
            assert_eq!(filter.stats().unwrap().filter.keys.get(), Some(1));
            let message = filter.insert(2).unwrap_err().to_string();
            assert!(message.contains("ACL rules"), "{message}");
            pull::<u64>(reader, "f").unwrap();
        }
    }
}

type Write = fn(&mut Connection, &RedisFilters<u64>) -> Result<(), Error>;

fn replace_filter(
    connection: &mut Connection,
    time_to_live: Option<Duration>,
) -> Result<(), Error> {
    let options = PushOptions {
        time_to_live,
        ..REPLACE
    };
    push(
        connection,
        "f",
        &build_local_filter(Kind::Bloom, create_spec(10), [1]),
        options,
    )
}

const WRITES: [Write; 5] = [
    |connection, filters| filters.at(connection, "f").insert(1).map(drop),
    |connection, filters| filters.at(connection, "f").insert_many(&[1; 1_000]),
    |connection, filters| {
        filters
            .at(connection, "f")
            .claim_first(0..100_u64)
            .map(drop)
    },
    |connection, _| replace_filter(connection, None),
    |connection, _| replace_filter(connection, Some(HOUR)),
];

/// Runs every write with each expiry on a missing key, a key without a TTL and a key with one.
/// Checks that each failure changes nothing, and returns the error messages.
fn collect_write_errors(server: &Server, extra_rules: &str) -> Vec<String> {
    let uses = ["Read", "Write", "Push"];
    let user = &mut connect_as_user(slice::from_ref(server), &uses, extra_rules);
    let read_state = || {
        let has_ttl = server.query::<i64>("TTL f") > 0;
        (
            server.query::<Option<Vec<u8>>>("GET f"),
            has_ttl,
            server.query::<u64>("DBSIZE"),
        )
    };
    let (mut messages, admin, base_filters) =
        (Vec::new(), &mut server.connect(), create_filters(1_000));
    for expiry in [
        Expiry::Never,
        Expiry::AfterCreation(HOUR),
        Expiry::AfterLastWrite(HOUR),
    ] {
        let timed_filters = base_filters.clone().with_expiry(expiry).unwrap();
        for setup in ["DEL f", "PERSIST f", "EXPIRE f 600"] {
            for write in WRITES {
                server.query::<()>("FLUSHALL");
                base_filters.at(admin, "f").insert(0).unwrap();
                server.query::<()>(setup);
                let before = read_state();
                if let Err(error) = write(user, &timed_filters) {
                    assert!(
                        before == read_state(),
                        "{extra_rules} {expiry:?} {setup}: {error}"
                    );
                    messages.push(error.to_string());
                }
            }
        }
    }
    messages
}

#[test]
fn the_documented_rules_allow_every_write() {
    assert_eq!(collect_write_errors(&Server::start(&[]), ""), [""; 0]);
}

#[test]
fn a_denied_command_changes_nothing() {
    let server = Server::start(&[]);
    let commands = "eval exists pttl bitcount setbit setrange bitop del pexpire rename persist";
    for command in commands.split(' ') {
        let messages = collect_write_errors(&server, &format!("-{command}"));
        assert!(!messages.is_empty(), "{command} is not needed");
        for message in messages {
            assert!(message.contains("ACL rules"), "{message}");
        }
    }
}

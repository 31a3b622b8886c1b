//! `maybeset redis push` and `pull`.

use std::fs;

use maybeset::Pair;
use maybeset_redis::RedisFilters;

use crate::{
    command_line::{TestDirectory, assert_contains, list_users},
    server::Server,
    support::create_spec,
};

fn create_member_files() -> TestDirectory {
    let directory = TestDirectory::new();
    directory.write("members.txt", list_users(0..1_000));
    directory.write("ids.txt", "1\n2\n-3\n");
    directory
}

#[track_caller]
fn assert_succeeds(directory: &TestDirectory, arguments: &str) -> String {
    let run = directory.run(arguments);
    assert_eq!(run.code, Some(0), "{run:?}");
    run.stderr
}

fn read_bytes(directory: &TestDirectory, name: &str) -> Vec<u8> {
    fs::read(directory.path(name)).unwrap()
}

#[test]
fn the_commands_of_the_manual_round_trip_a_file() {
    let (server, directory) = (Server::start(&[]), create_member_files());
    let manual = include_str!("../../docs/redis.md").replace("redis://127.0.0.1", &server.url());
    for arguments in manual
        .lines()
        .filter_map(|line| line.strip_prefix("maybeset "))
    {
        assert_succeeds(&directory, arguments);
    }
    assert!(read_bytes(&directory, "members.mbs") == read_bytes(&directory, "copy.mbs"));
    assert!(server.query::<i64>("TTL members") > 6 * 86_400);

    assert_succeeds(
        &directory,
        &format!("redis push copy.mbs {} members --replace", server.url()),
    );
    assert!(server.query::<i64>("TTL members") > 6 * 86_400);
}

#[test]
fn a_key_that_a_client_adds_in_redis_is_in_the_pulled_file() {
    let (nodes, directory) = (Server::start_default_cluster(), create_member_files());
    let (url, connection) = (nodes[0].url(), &mut nodes[1].connect());
    assert_succeeds(&directory, "build members.txt -o text --capacity 2K");
    assert_succeeds(
        &directory,
        "build ids.txt -o int --key-type int --kind bloom --capacity 100",
    );
    for name in ["text", "int"] {
        let summary = assert_succeeds(&directory, &format!("redis push {name} {url} {name}"));
        assert_contains(&summary, &["pushed to", "capacity"]);
    }

    let text = RedisFilters::<str>::existing(connection, "text").unwrap();
    assert!(!text.at(connection, "text").insert("user-7").unwrap());
    assert!(text.at(connection, "text").insert("late").unwrap());
    let int = RedisFilters::<i32>::existing(connection, "int").unwrap();
    assert!(!int.at(connection, "int").insert(-3).unwrap());
    assert!(int.at(connection, "int").insert(99).unwrap());

    directory
        .write("text.txt", "user-7\nlate\n")
        .write("int.txt", "-3\n99\n");
    for name in ["text", "int"] {
        assert_succeeds(&directory, &format!("redis pull {url} {name} -o pulled"));
        let passed = directory.run(&format!("filter pulled {name}.txt")).stdout;
        assert_eq!(passed, directory.read(&format!("{name}.txt")));
    }
}

#[test]
fn each_error_names_its_cause_and_changes_nothing() {
    let (server, directory) = (Server::start(&[]), create_member_files());
    assert_succeeds(&directory, "build members.txt -o own");
    assert_succeeds(&directory, "build members.txt -o cuckoo --kind cuckoo");
    assert_succeeds(&directory, "build members.txt -o guava --format guava");
    assert_succeeds(&directory, "build members.txt -o dump --format redisbloom");
    server.query::<()>("SET taken mine");
    let pairs = RedisFilters::<Pair<u8, u8>>::new(create_spec(10)).unwrap();
    pairs
        .at(&mut server.connect(), "pairs")
        .insert((1, 2))
        .unwrap();

    let before = read_bytes(&directory, "own");
    for (arguments, message) in [
        ("push own URL taken", "give --replace"),
        ("push cuckoo URL f", "a cuckoo filter cannot"),
        ("push guava URL f", "not guava"),
        ("push dump URL f", "does not have the RedisBloom module"),
        ("push members.txt URL f", "not a maybeset filter"),
        ("push own URL f --ttl 0s", "from 1 millisecond"),
        ("push own URL f --ttl 60", "unit"),
        ("pull URL f -o own", "does not exist"),
        ("pull URL taken -o own", "something other than"),
        ("pull URL pairs -o own", "(int, int) keys"),
    ] {
        let arguments = format!("redis {}", arguments.replace("URL", &server.url()));
        directory.run(&arguments).assert_error(&[message]);
    }
    assert!(before == read_bytes(&directory, "own"));
    assert_eq!(server.query::<u64>("DBSIZE"), 2);
    assert_eq!(server.query::<String>("GET taken"), "mine");
}

#[test]
fn a_password_is_not_shown_in_any_argument_position() {
    let (server, directory) = (
        Server::start(&["--requirepass", "other"]),
        create_member_files(),
    );
    assert_succeeds(&directory, "build members.txt -o own");
    let url = format!("redis://:s3cret@127.0.0.1:{}", server.port);
    for arguments in [
        "push own URL f",
        "push URL own f",
        "push own f URL",
        "push own f g URL",
        "push own URL f --ttl=URL",
        "pull f URL -o copy",
        "URL",
    ] {
        let run = directory.run(&format!("redis {}", arguments.replace("URL", &url)));
        assert!(!run.stderr.contains("s3cret"), "{run:?}");
        run.assert_error(&[]);
    }
}

#[test]
#[ignore = "needs MAYBESET_REDISBLOOM"]
fn a_redisbloom_file_round_trips_through_the_module() {
    let (server, directory) = (Server::start_with_module(), create_member_files());
    assert_succeeds(&directory, "build members.txt -o dump --format redisbloom");
    assert_succeeds(&directory, &format!("redis push dump {} f", server.url()));
    assert!(server.query::<bool>("BF.EXISTS f user-7"));
    assert_succeeds(
        &directory,
        &format!("redis pull {} f -o copy", server.url()),
    );
    assert!(read_bytes(&directory, "dump") == read_bytes(&directory, "copy"));
}

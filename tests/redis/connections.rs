//! Lost connections, timeouts and passwords.

use std::{assert_matches, time::Duration};

use maybeset_redis::{Connection, Error};

use crate::{server::Server, support::*};

#[test]
fn a_lost_connection_is_an_error_and_the_next_call_reconnects() {
    let mut server = Server::start(&["--appendonly", "yes", "--appendfsync", "always"]);
    let (mut connection, filters) = (server.connect(), create_filters(1_000));
    let mut filter = filters.at(&mut connection, "f");
    filter.insert(1).unwrap();
    server.kill();
    assert_matches!(filter.contains(1), Err(Error::Redis(_)));
    assert_matches!(filter.insert(2), Err(Error::Redis(_)));
    assert_matches!(filter.claim_first([3_u64]), Err(Error::Redis(_)));
    server.restart();
    assert_eq!(filter.contains_many(&[1, 2]).unwrap(), [true, false]);
}

#[test]
fn a_late_reply_is_not_read_by_the_next_call() {
    let server = Server::start(&[]);
    let filters = create_filters(5_000_000);
    let connection = Connection::open_with_timeout(&server.url(), Duration::from_secs(1));
    let mut connection = connection.unwrap();
    let mut filter = filters.at(&mut connection, "f");
    filter.insert(1).unwrap();
    server.query::<()>("CLIENT PAUSE 600000 WRITE");
    let error = filter.insert(1).unwrap_err();
    assert_eq!(error.to_string(), "Redis did not answer in time");
    server.query::<()>("CLIENT UNPAUSE");
    assert!(filter.contains(1).unwrap());
}

#[test]
fn no_message_shows_a_password() {
    let protected = Server::start(&["--requirepass", "1337/s3cret"]);
    let without_auth = Server::start(&[
        "--rename-command",
        "AUTH",
        "",
        "--rename-command",
        "HELLO",
        "",
    ]);
    let mut stopped = Server::start(&[]);
    stopped.kill();
    let format_address = |server: &Server| format!("127.0.0.1:{}", server.port);

    let authenticated = Connection::open(&format!(
        "redis://:1337%2Fs3cret@{}",
        format_address(&protected)
    ));
    assert_eq!(
        format!("{:?}", authenticated.unwrap()),
        format!("Connection({})", format_address(&protected))
    );

    for (url, message) in [
        (
            format!("redis://:s3cret@{}", format_address(&protected)),
            "did not accept",
        ),
        (
            format!("redis://:s3cret@{}", format_address(&without_auth)),
            "did not accept",
        ),
        (
            format!(
                "redis://:s3cret@{}?protocol=3",
                format_address(&without_auth)
            ),
            "did not accept",
        ),
        (
            format!("redis://:s3cret@{}", format_address(&stopped)),
            "refused",
        ),
        (
            format!("redis://{0}/s3cret@{0}", format_address(&protected)),
            "%2F",
        ),
        (
            format!("redis://:s3cret#1337@{}", format_address(&protected)),
            "%23",
        ),
        (
            format!("redis://:s3cret@{}/db", format_address(&protected)),
            "not valid",
        ),
        (
            format!("http://:s3cret@{}", format_address(&protected)),
            "not valid",
        ),
        (
            format!(":s3cret@{}", format_address(&protected)),
            "redis://HOST:PORT",
        ),
    ] {
        let error = Connection::open(&url).unwrap_err();
        let shown = format!("{error} {error:?}");
        assert!(shown.contains(message), "{url}: {shown}");
        assert!(!shown.contains("s3cret"), "{shown}");
    }
}

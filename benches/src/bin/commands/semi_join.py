"""Prints the rows of EVENTS whose user is a line of MEMBERS, in order, with Polars."""

import sys

import polars as pl


def main(members: str, events: str) -> None:
    keys = pl.scan_csv(members, has_header=False, schema={"user": pl.String})
    is_json = events.endswith(".jsonl")
    # As text, the other columns need not be parsed and formatted again.
    rows = pl.scan_ndjson(events) if is_json else pl.scan_csv(events, infer_schema=False)
    kept = rows.join(keys, on="user", how="semi", maintain_order="left")
    if is_json:
        kept.sink_ndjson("/dev/stdout")
    else:
        kept.sink_csv("/dev/stdout")


if __name__ == "__main__":
    main(*sys.argv[1:])

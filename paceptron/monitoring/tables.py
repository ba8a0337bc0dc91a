"""The database's tables, in SQL that SQLite and PostgreSQL both take. A change here needs a new `VERSION`."""

VERSION = 1

TABLES = (
    # A model's feedback as a whole. Writers take turns by this row. `revision` rises with every change, and
    # `edits` with those that do more than add cases. `positions` and `blocks` count cases and requests ever taken.
    """CREATE TABLE paceptron_feeds (
        model TEXT PRIMARY KEY, revision BIGINT NOT NULL DEFAULT 0, edits BIGINT NOT NULL DEFAULT 0,
        cases BIGINT NOT NULL DEFAULT 0, positions BIGINT NOT NULL DEFAULT 0, blocks BIGINT NOT NULL DEFAULT 0,
        page BIGINT NOT NULL DEFAULT 0, room BIGINT NOT NULL DEFAULT 0)""",
    # `record` is a JSON list of the label and then the values, whose names are those of its `layout`.
    # No index starts with the model, or PostgreSQL would go through all of a new model's cases to find a few.
    """CREATE TABLE paceptron_cases (
        model TEXT, id TEXT, page BIGINT NOT NULL, position BIGINT NOT NULL, block BIGINT NOT NULL,
        layout TEXT NOT NULL, record BYTEA NOT NULL, PRIMARY KEY (id, model))""",
    "CREATE INDEX paceptron_cases_in_order ON paceptron_cases (page, model, position)",
    "CREATE TABLE paceptron_layouts (layout TEXT PRIMARY KEY, names BYTEA NOT NULL)",
    # Cases are scored a page at a time. A page holds whole blocks, or a part of one that may be `continued`.
    """CREATE TABLE paceptron_pages (
        model TEXT, page BIGINT, revision BIGINT NOT NULL, cases BIGINT NOT NULL, continued INTEGER NOT NULL,
        PRIMARY KEY (model, page))""",
    # How a version did on a page at that revision. It can always be worked out again.
    """CREATE TABLE paceptron_outcomes (
        model TEXT, version TEXT, page BIGINT, revision BIGINT NOT NULL, scored_at DOUBLE PRECISION NOT NULL,
        outcomes BYTEA NOT NULL, PRIMARY KEY (model, version, page))""",
    # What the blocks after `reset_at` said of a version at that revision, for every worker to read.
    """CREATE TABLE paceptron_standings (
        model TEXT, version TEXT, reset_at BIGINT NOT NULL DEFAULT 0, revision BIGINT NOT NULL DEFAULT 0,
        standing BYTEA, PRIMARY KEY (model, version))""",
    # A version's `Drift`, whose size does not depend on the traffic. `drifted` counts the groups that it names.
    """CREATE TABLE paceptron_traffic (
        model TEXT, version TEXT, counted_at DOUBLE PRECISION NOT NULL, drifted INTEGER NOT NULL DEFAULT 0,
        state BYTEA, PRIMARY KEY (model, version))""",
)

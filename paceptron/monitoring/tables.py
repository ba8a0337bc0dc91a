"""The database's tables: those of schema 1, and the migrations that bring any database from there to `VERSION`."""

VERSION = 2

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

_TO_SCHEMA_2 = (
    # Outcomes have more fields. Their column has a new name, so that a replica of release 1.1 cannot misread them.
    "DROP TABLE paceptron_outcomes",
    """CREATE TABLE paceptron_outcomes (
        model TEXT, version TEXT, page BIGINT, revision BIGINT NOT NULL, scored_at DOUBLE PRECISION NOT NULL,
        scored BYTEA NOT NULL, PRIMARY KEY (model, version, page))""",
    # A case's `Context`. Of the cases that share a `subject`, which is their group, all but one are `spare`.
    *(
        f"ALTER TABLE paceptron_cases ADD COLUMN {column}"
        for column in (
            "time TEXT",
            "subject TEXT",
            "version TEXT",
            "by_answer INTEGER NOT NULL DEFAULT 0",
            "came_on INTEGER NOT NULL DEFAULT 0",
            "spare INTEGER NOT NULL DEFAULT 0",
        )
    ),
    "CREATE INDEX paceptron_cases_by_subject ON paceptron_cases (subject, model, spare) WHERE subject IS NOT NULL",
    # What a model's owner has said of its labels.
    """CREATE TABLE paceptron_labelling (
        model TEXT PRIMARY KEY, delay DOUBLE PRECISION NOT NULL DEFAULT 0, time_column TEXT, group_column TEXT)""",
    # The record. `features` is a JSON list of values, whose names are those of its `layout`.
    """CREATE TABLE paceptron_predictions (
        number {row_number} PRIMARY KEY, model TEXT NOT NULL, id TEXT NOT NULL, time DOUBLE PRECISION NOT NULL,
        version TEXT NOT NULL, subject TEXT, layout TEXT NOT NULL, features BYTEA NOT NULL, answer BYTEA NOT NULL)""",
    "CREATE INDEX paceptron_predictions_by_id ON paceptron_predictions (id, model, number)",
    "CREATE INDEX paceptron_predictions_by_subject ON paceptron_predictions (subject) WHERE subject IS NOT NULL",
    # One row, by which the record's writers take turns: the last number given, and the days that a row is kept.
    "CREATE TABLE paceptron_record (last BIGINT NOT NULL, days DOUBLE PRECISION NOT NULL)",
    "INSERT INTO paceptron_record VALUES (0, 0)",
    # A version's `Day` of traffic.
    """CREATE TABLE paceptron_days (
        model TEXT, day INTEGER, version TEXT, mix BYTEA NOT NULL, moved BYTEA NOT NULL, bins BYTEA NOT NULL,
        PRIMARY KEY (model, day, version))""",
    # How far a model's candidate has been replayed on the record, and what that found.
    "CREATE TABLE paceptron_replays (model TEXT PRIMARY KEY, state BYTEA)",
    # The last status that was announced of a version, and the announcements that the webhook has yet to take.
    """CREATE TABLE paceptron_statuses (
        model TEXT, version TEXT, status TEXT NOT NULL, PRIMARY KEY (model, version))""",
    """CREATE TABLE paceptron_alarms (
        model TEXT, raised_at DOUBLE PRECISION, message BYTEA NOT NULL, due DOUBLE PRECISION NOT NULL,
        tries INTEGER NOT NULL DEFAULT 0, holder TEXT, PRIMARY KEY (model, raised_at))""",
)

MIGRATIONS = {1: _TO_SCHEMA_2}  # by the schema that each starts from

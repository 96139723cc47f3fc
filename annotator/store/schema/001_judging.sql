-- A judge made in the product, for one task. Its labels stand under `rater`.
create table judge_versions (
    key integer primary key,
    name text not null collate nocase,
    task text not null,
    number integer not null,
    rater integer not null references raters,
    rubric text not null,
    left_out text not null, -- JSON: the cases that its prompt quotes
    tuned_on text, -- JSON: the cases whose mistakes its author could read; null if none had been opened
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ')),
    unique (name, task, number)
);
create trigger judge_versions_are_not_changed before update on judge_versions
begin select raise(abort, 'a judge version never changes'); end;

create table judge_runs (
    key integer primary key,
    version integer not null references judge_versions,
    scope text not null,
    server text not null,
    concurrency integer not null,
    total integer not null,
    state text not null default 'running' check (state in ('running', 'done', 'cancelled', 'stopped')),
    message text not null default '',
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);

-- Every request as it was sent, and its reply as it came.
create table judge_exchanges (
    key integer primary key,
    run integer not null references judge_runs,
    fingerprint text not null,
    status integer, -- null where no reply came
    model text, -- as the server reported it
    tokens_in integer not null,
    tokens_out integer not null,
    request text not null,
    reply text not null
);
create index judge_exchanges_by_fingerprint on judge_exchanges (fingerprint);
create index judge_exchanges_by_run on judge_exchanges (run, model, tokens_in, tokens_out);

-- What a run made of each item. A repeat leaves these and no labels.
create table judge_outcomes (
    key integer primary key,
    run integer not null references judge_runs,
    item text not null,
    exchange integer references judge_exchanges,
    value text, -- null is no verdict
    earlier text, -- in a repeat, what the judge said the first time
    reason text not null,
    unique (run, item)
);
create index judge_outcomes_by_exchange on judge_outcomes (exchange);

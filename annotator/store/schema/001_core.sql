create table settings (name text primary key, value text not null) without rowid;

-- A project's own tasks, and what it has changed of the built-in ones.
create table tasks (name text primary key, fields text not null);

create table guidelines (
    task text not null,
    version integer not null,
    text text not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ')),
    primary key (task, version)
);

create table raters (
    key integer primary key,
    name text not null unique collate nocase,
    kind text not null check (kind in ('person', 'judge', 'file')),
    lead integer not null default 0
);

-- Only a hash of each sign-in link is kept.
create table links (hash text primary key, rater integer not null references raters) without rowid;

create table specialists (
    rater integer not null references raters,
    slice text not null,
    primary key (rater, slice)
);

-- Where a judge's score passes.
create table thresholds (
    rater integer not null references raters,
    task text not null,
    threshold real not null,
    lower_is_better integer not null,
    primary key (rater, task)
);

create table cases (
    key integer primary key,
    id text not null unique,
    question text not null,
    slices text not null,
    source text,
    asker text,
    metadata text not null,
    priority integer not null default 0
);
create index cases_in_turn on cases (priority desc, key);

create table corpora (key integer primary key, version text not null unique);
insert into corpora (version) values ('default');

create table chunks (
    key integer primary key,
    corpus integer not null references corpora,
    id text not null,
    hash text,
    doc_id text,
    title text,
    location text,
    url text,
    start integer,
    listed integer not null default 0, -- it came in a corpus file, where ids are unique
    metadata text,
    text text
);
create index chunks_by_id on chunks (id);
create index chunks_by_hash on chunks (hash);
create index chunks_by_doc on chunks (doc_id, start) where doc_id is not null;

create virtual table search using fts5 (text, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
create table unindexed (chunk integer primary key references chunks);

-- Every chunk and doc that a case refers to. People grade those that are `asked`.
create table pool (
    key integer primary key,
    case_key integer not null references cases,
    chunk integer references chunks,
    doc text,
    asked integer not null,
    check ((chunk is null) != (doc is null))
);
create unique index pool_by_case on pool (case_key, coalesce(chunk, doc));

create table runs (key integer primary key, name text not null unique, corpus integer not null references corpora);

create table answers (
    key integer primary key,
    case_key integer not null references cases,
    run integer not null references runs,
    text text,
    stages text not null, -- JSON: [retrieved, reranked, context, citations]
    trace text not null,
    unique (case_key, run)
);

create table claims (
    key integer primary key,
    answer integer not null references answers,
    text text not null,
    start integer,
    end integer,
    citations text not null,
    position integer,
    rank integer -- its place in reading order; null once it has been replaced
);
create index claims_by_answer on claims (answer, rank);

create table point_lists (
    key integer primary key,
    case_key integer not null references cases,
    rater integer not null references raters,
    state text not null,
    points text not null,
    expected_answer text not null,
    must_terms text not null,
    reason text not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
create index point_lists_by_case on point_lists (case_key);

create table labels (
    key integer primary key,
    task text not null,
    case_key integer not null references cases,
    answer integer references answers,
    claim integer references claims,
    chunk integer references chunks,
    doc text,
    point text,
    rater integer not null references raters,
    value text,
    origin text not null,
    blind integer not null,
    reason text not null,
    guideline integer not null,
    score real,
    confidence real,
    detail text,
    at text not null
);
create index labels_by_case on labels (case_key);

create table decisions (
    key integer primary key,
    task text not null,
    case_key integer not null references cases,
    answer integer references answers,
    claim integer references claims,
    chunk integer references chunks,
    doc text,
    point text,
    lead integer not null references raters,
    value text,
    queue text not null,
    blind integer not null,
    reason text not null,
    cause text,
    at text not null
);
create index decisions_by_case on decisions (case_key);

create table submissions (
    key integer primary key,
    case_key integer not null references cases,
    answer integer references answers,
    rater integer not null references raters,
    last_label integer not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
create index submissions_by_case on submissions (case_key);

create table reveals (
    case_key integer not null references cases,
    answer integer references answers,
    rater integer references raters, -- null is everyone, those invited later too
    judge integer not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);
create unique index reveals_by_case on reveals (case_key, coalesce(rater, 0), coalesce(answer, 0), judge);

-- Ids of the changes that pages have sent, so that one sent twice is saved once.
create table changes (id text primary key) without rowid;

-- Who works on which case. `done` only spares the search for open work: what brings new work clears it.
create table seats (
    case_key integer not null references cases,
    rater integer not null references raters,
    done integer not null default 0,
    taken_at integer not null default (strftime('%s')),
    primary key (case_key, rater)
) without rowid;
create index seats_by_rater on seats (rater, done, taken_at);

-- Evidence that did not follow its text into a new corpus version. It waits until a person decides.
create table evidence_reviews (
    key integer primary key,
    case_key integer not null references cases,
    chunk integer not null references chunks,
    detail text not null default '{}',
    decided_by integer references raters,
    decided_at text
);
create index evidence_reviews_by_case on evidence_reviews (case_key);

create trigger labels_are_not_changed before update on labels
begin select raise(abort, 'labels are append-only'); end;
create trigger labels_are_not_deleted before delete on labels
begin select raise(abort, 'labels are append-only'); end;
create trigger decisions_are_not_changed before update on decisions
begin select raise(abort, 'decisions are append-only'); end;
create trigger decisions_are_not_deleted before delete on decisions
begin select raise(abort, 'decisions are append-only'); end;

-- One row for each import that changed something. An undone one keeps only its number.
create table journal (
    key integer primary key,
    name text not null, -- of its file
    undone integer not null default 0,
    last_label integer not null, -- the keys of the newest label, judge's outcome and release before it
    last_outcome integer not null,
    last_release integer not null,
    at text not null default (strftime('%Y-%m-%dT%H:%M:%SZ'))
);

-- The keys that an import added to a table.
create table journal_ranges (
    import integer references journal, -- null where it was undone, and other imports still use these rows
    name text not null,
    first integer not null,
    last integer not null
);

-- Every other row that an import added, changed or deleted. Each blob is a MessagePack map by column.
create table journal_changes (
    import integer not null references journal,
    name text not null,
    id blob not null,
    old blob not null, -- nil where the row was added
    new blob not null -- nil where it was deleted
);
create index journal_changes_by_import on journal_changes (import);

-- Exposures on steps that an undo removed. They hold again if the same text is imported again.
create table former_exposures (
    digest text not null, -- of the question and the answer
    viewer integer not null,
    judge integer not null,
    primary key (digest, viewer, judge)
) without rowid;

-- Cases that do not speak for a judge. It was imported after a look at judges' mistakes, or an undo took
-- away an error of its that had been seen.
-- Names are kept in place of keys, so that importing the judge or the cases again changes nothing.
create table tuned_cases (
    judge text not null collate nocase,
    task text not null,
    case_digest text not null, -- of the case's id
    primary key (judge, task, case_digest)
) without rowid;

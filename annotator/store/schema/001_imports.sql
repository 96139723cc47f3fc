-- A digest of each import's content and options, so that a repeat changes nothing.
create table imports (digest text primary key) without rowid;

-- The slices that files have given, so that importing again does not undo a person's edit.
create table imported_slices (
    case_key integer not null references cases,
    name text not null,
    by_case_file integer not null, -- a later file of cases may take it back
    primary key (case_key, name)
) without rowid;

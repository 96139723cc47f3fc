-- Gold that was frozen under a name, as the very bytes of its JSONL.
create table releases (
    key integer primary key,
    name text not null unique collate nocase,
    hash text not null,
    cases integer not null,
    at text not null,
    card text not null,
    content blob not null
);

create trigger releases_are_not_changed before update on releases
begin select raise(abort, 'releases are frozen'); end;

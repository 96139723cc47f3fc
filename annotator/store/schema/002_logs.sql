-- What a log has beyond its row in `runs`.
create table logs (
    run integer primary key references runs,
    size integer not null,
    digest text not null,
    fields text not null, -- JSON: each field's name, with its values if it has few
    citation_pattern text,
    citation_numbers text
);

-- What browsing and picking need of a trace. It stays small, so that a whole log can be scanned.
create table traces (
    key integer primary key,
    log integer not null references logs,
    fold integer not null, -- repeats and near repeats in one log share it
    wording integer not null, -- how many traces have these very words
    feedback text, -- 'liked' or 'disliked'
    day text,
    case_key integer, -- the hidden case, once the trace is unpacked; 0 if it could not be
    id text not null,
    gist text not null, -- the words that decide whether two questions are the same
    source text, -- names its first passage
    slices text not null,
    question text not null,
    fields text not null,
    answer text
);
create index traces_packed on traces (log) where case_key is null;
create index traces_by_fold on traces (log, fold);

-- The whole trace as it was read. A log retrieves the same passages again and again, so their texts stand apart.
create table trace_records (trace integer primary key references traces, record text not null);
create table trace_passages (key integer primary key, log integer not null references logs, text text not null);

-- The cases of the gold set that were made of traces. It says so even after a case is reworded.
create table picked_traces (
    trace integer not null references traces,
    case_key integer not null references cases,
    primary key (trace, case_key)
) without rowid;

-- Passages that only logs have brought. They stay out of the search until a case of the gold set has them.
create table log_chunks (chunk integer primary key references chunks on delete cascade);
create trigger log_chunk_joins_a_case after insert on pool
when new.chunk in (select chunk from log_chunks) and (select log from cases where key = new.case_key) is null
begin
    delete from log_chunks where chunk = new.chunk;
    insert or ignore into unindexed select key from chunks where key = new.chunk and text is not null
    and not exists (select 1 from search_docsize where id = new.chunk);
end;
